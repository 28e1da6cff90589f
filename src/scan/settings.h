/* How a scan works, as opposed to what it finds: no figure depends on these. */
#ifndef ET_SCAN_SETTINGS_H
#define ET_SCAN_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct et_scan_settings {
    size_t threads; /* at least 1 */
    /* Optional. Called on the caller's thread with the share of a read that is done; not 0 cancels. */
    int (*progress)(void *user, double fraction);
    void *progress_user;
    bool surveys_start_only; /* even of small dumps, as no whole pass is likely to follow */
} et_scan_settings;

#endif
