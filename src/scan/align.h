/* The aligner: merges the dumps' queues of entries into bundles of frames.
 *
 * Each dump has a frontier, before which it has no more scores to come. Everything before the earliest
 * frontier can be made into frames. To move that on, the aligner reads more of the dump that it belongs to.
 */
#ifndef ET_SCAN_ALIGN_H
#define ET_SCAN_ALIGN_H

#include "scan/frontier.h"
#include "scan/pipeline.h"

/* What the aligner keeps for one dump. The caller sets the first two members, and zeroes the rest. */
typedef struct et_queue {
    et_dump_reader *reader;
    int64_t shift;
    et_token_place frontier; /* before the shift */
    size_t head;             /* the reader's first entry that is not yet wholly in a frame */

    /* Why the aligner gave up, with ET_FILL_RESTARTS. */
    bool is_out_of_order, overlaps_deeply;
} et_queue;

typedef struct et_aligner {
    et_queue *queues;
    size_t count;
    const et_catalog *catalog;
    size_t most_backlog;  /* of all the readers together; see et_backlog */
    size_t advances_left; /* before more frames are made; starts at 0 */
} et_aligner;

et_fill_status et_fill_bundle(et_aligner *aligner, et_pipeline *pipeline, et_bundle *bundle, et_error *error);

#endif
