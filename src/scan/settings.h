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
    bool is_only_surveyed;    /* no pass will follow, so even small dumps get the longest survey */
    size_t memory;            /* the bytes that a read keeps within, or 0 for ET_USUAL_MEMORY */
    struct et_hasher *hasher; /* optional: threads work off its queue after they decode */
} et_scan_settings;

/* The work so far, with the reads that had to start again. */
typedef struct et_scan_counts {
    size_t surveys, trials;
    size_t passes, passes_over_files; /* the rest were over a survey that held everything */
} et_scan_counts;

enum { ET_USUAL_MEMORY = 256 << 20, ET_MOST_DUMPS_READ = 256 };

/* From this many, the dumps themselves take much of the memory. */
enum { ET_MANY_DUMPS = 64 };

/* Each use of memory is given a fixed share of the whole. */
static inline size_t et_memory_share(const et_scan_settings *settings, size_t divisor)
{
    return (settings->memory ? settings->memory : ET_USUAL_MEMORY) / divisor;
}

#endif
