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
    bool is_only_surveyed; /* no pass will follow, so even small dumps get the longest survey */
    size_t memory;         /* the bytes that a read keeps within, or 0 for ET_USUAL_MEMORY */
} et_scan_settings;

enum { ET_USUAL_MEMORY = 256 << 20, ET_MOST_DUMPS_READ = 256 };

/* Each use of memory is given a fixed share of the whole. */
static inline size_t et_memory_share(const et_scan_settings *settings, size_t divisor)
{
    return (settings->memory ? settings->memory : ET_USUAL_MEMORY) / divisor;
}

#endif
