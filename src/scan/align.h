/* The aligner: merges lanes of ordered segments into bundles of frames. */
#ifndef ET_SCAN_ALIGN_H
#define ET_SCAN_ALIGN_H

#include "scan/order.h"
#include "scan/stream.h"

typedef struct et_lane {
    et_stream stream; /* its output is the lane's queue, with ranks in place of documents */
    size_t dump;
    int64_t shift;
    et_order_key floor; /* before the shift */
    size_t head;        /* the queue's first entry that is not yet wholly in a frame */
} et_lane;

/* The members from live on start zeroed. */
typedef struct et_aligner {
    et_lane *lanes; /* in the order of their dumps */
    size_t lane_count, dump_count;
    const et_catalog *catalog;
    const uint32_t *rank_of, *doc_of; /* NULL to take documents as they come */
    size_t ranked;

    ET_VECTOR(et_lane *) live;
    const et_lane *disordered; /* the cause of ET_FILL_RESTARTS, if a route can mend it */
} et_aligner;

et_fill_status et_fill_bundle(et_aligner *aligner, et_pipeline *pipeline, et_bundle *bundle, et_error *error);

void et_aligner_free(et_aligner *aligner);

#endif
