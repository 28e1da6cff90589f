/* The threads of a pass.
 *
 * Each thread takes whichever job is due: folding the next reduced block, filling a block and reducing it, or
 * cutting and decoding a batch. Filling and folding happen one at a time and in an order that does not depend
 * on timing, so the result has the same bits for any number of threads.
 */
#ifndef ET_SCAN_PIPELINE_H
#define ET_SCAN_PIPELINE_H

#include "scan/feed.h"

#include <earlytok/analysis.h>

typedef struct et_pipeline et_pipeline;

typedef enum { ET_FILL_FAILED = -1, ET_FILL_WAITS, ET_FILL_BLOCK, ET_FILL_ENDED } et_fill_status;

/* Blocks are numbered slots, from 0 up to et_pipeline_slots; the stages keep what is in them. */
typedef struct et_stages {
    void *self;
    /* Returns ET_FILL_WAITS when et_pipeline_take has given NULL. */
    et_fill_status (*fill)(void *self, et_pipeline *pipeline, size_t slot, et_error *error);
    int (*reduce)(void *self, size_t slot, et_error *error); /* optional */
    int (*fold)(void *self, size_t slot, et_error *error);   /* optional */
} et_stages;

size_t et_pipeline_slots(const et_options *options);

/* Runs to the end, and closes the feeds. */
int et_pipeline_run(et_feed *feeds, size_t count, const et_stages *stages, const et_options *options,
                    et_error *error);

/* For fill: the feed's next parcel, or NULL if it is not ready. */
et_parcel *et_pipeline_take(et_pipeline *pipeline, et_feed *feed);

/* For fill: the parcel may be reused once the block being filled, or else the next, has been folded. */
void et_pipeline_retire(et_pipeline *pipeline, et_parcel *parcel);
bool et_pipeline_has_retired(const et_pipeline *pipeline);

#endif
