/* The threads of a pass.
 *
 * Each thread takes whichever job is due: merging the next processed bundle, filling a bundle and processing
 * it, or cutting and decoding a batch and then hashing what was read. Filling and merging happen one at a
 * time and in an order that does not depend on timing, so the result has the same bits for any number of
 * threads.
 *
 * Where cores share no cache, moving scores between them costs more than summing them. So a thread prefers to
 * fill from the buffers that it decoded, and to use the buffers and the slot that it used last.
 */
#ifndef ET_SCAN_PIPELINE_H
#define ET_SCAN_PIPELINE_H

#include "scan/dump_reader.h"

typedef struct et_pipeline et_pipeline;

typedef enum et_fill_status {
    /* The first four are as for the stage of a consumer. */
    ET_FILL_FAILED = ET_READ_FAILED,
    ET_FILL_DONE = ET_READ_OK,
    ET_FILL_STOPPED = ET_READ_STOPPED,
    ET_FILL_RESTARTS = ET_READ_RESTARTS,
    /* No bundle is ready yet. Nothing may point into the buffers that have been released since the last. */
    ET_FILL_WAITS,
    ET_FILL_ENDED
} et_fill_status;

/* Makes the bundle for a slot, and hands it over. After ET_FILL_WAITS, the next call may be for another slot.
 */
typedef et_fill_status et_filler(void *self, et_pipeline *pipeline, size_t slot, et_error *error);

static inline et_fill_status et_hand_over(const et_consumer *consumer, size_t slot, const et_bundle *bundle,
                                          et_error *error)
{
    return (et_fill_status)consumer->receive(consumer->self, slot, bundle, error);
}

/* Runs to the end, or to the first bundle at which a stage does not go on. Closes the readers. */
et_read_status et_pipeline_run(et_dump_reader *readers, size_t count, et_filler *fill, void *filler,
                               const et_consumer *consumer, const et_scan_settings *settings,
                               et_error *error);

/* The rest are for fill. */

/* The buffer that the reader will receive next, or NULL if that is not decoded yet. Fill must then wait. */
const et_buffer *et_pipeline_peek(et_pipeline *pipeline, et_dump_reader *reader);

/* Has the reader receive that buffer, or says to wait. */
et_fill_status et_pipeline_advance(et_pipeline *pipeline, et_dump_reader *reader, et_error *error);

/* Where to release buffers to. They are used again once the bundle being filled has been merged. */
et_buffer_list *et_pipeline_released(et_pipeline *pipeline);

#endif
