/* The threads of a pass.
 *
 * Each thread takes whichever job is due: merging the next processed bundle, filling a bundle and processing
 * it, or cutting and decoding a batch. Filling and merging happen one at a time and in an order that does not
 * depend on timing, so the result has the same bits for any number of threads.
 */
#ifndef ET_SCAN_PIPELINE_H
#define ET_SCAN_PIPELINE_H

#include "scan/consumer.h"
#include "scan/feed.h"

typedef struct et_pipeline et_pipeline;

typedef enum et_fill_status {
    /* The first four are as for the stage of a consumer. */
    ET_FILL_FAILED = ET_READ_FAILED,
    ET_FILL_DONE = ET_READ_OK,
    ET_FILL_STOPPED = ET_READ_STOPPED,
    ET_FILL_RESTARTS = ET_READ_RESTARTS,
    ET_FILL_WAITS, /* et_pipeline_take has given NULL */
    ET_FILL_ENDED
} et_fill_status;

/* Makes the bundle for a slot, and hands it over. */
typedef et_fill_status et_filler(void *self, et_pipeline *pipeline, size_t slot, et_error *error);

static inline et_fill_status et_hand_over(const et_consumer *consumer, size_t slot, const et_bundle *bundle,
                                          et_error *error)
{
    return (et_fill_status)consumer->receive(consumer->self, slot, bundle, error);
}

/* Runs to the end, or to the first bundle at which a stage does not go on. Closes the feeds. */
et_read_status et_pipeline_run(et_feed *feeds, size_t count, et_filler *fill, void *filler,
                               const et_consumer *consumer, const et_scan_settings *settings,
                               et_error *error);

/* For fill: the feed's next parcel, or NULL if it is not ready. */
et_parcel *et_pipeline_take(et_pipeline *pipeline, et_feed *feed);

/* For fill: the parcel may be reused once the bundle being filled, or else the next, has been merged. */
void et_pipeline_retire(et_pipeline *pipeline, et_parcel *parcel);
bool et_pipeline_has_retired(const et_pipeline *pipeline);

#endif
