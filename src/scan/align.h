/* The aligner: merges lanes of ordered segments into blocks of frames. */
#ifndef ET_SCAN_ALIGN_H
#define ET_SCAN_ALIGN_H

#include "scan/order.h"
#include "scan/stream.h"

typedef struct et_lane {
    et_stream stream; /* its output is the lane's queue, with ranks in place of documents */
    size_t dump;
    int64_t shift;
    et_mark floor; /* before the shift */
    size_t head;   /* the queue's first entry that is not yet wholly in a frame */
} et_lane;

typedef struct et_block {
    ET_VECTOR(et_frame) frames;
    ET_VECTOR(et_segment) segments;
    ET_VECTOR(uint32_t) ends; /* for each frame and dump, where its segments end */
} et_block;

/* The members from units on start zeroed. */
typedef struct et_aligner {
    et_lane *lanes; /* in the order of their dumps */
    size_t lane_count, dump_count;
    const et_catalog *catalog;
    const uint32_t *rank_of, *doc_of; /* NULL to take documents as they come */
    size_t ranked;
    const et_pass *pass;
    et_facts *facts;

    et_units units;
    ET_VECTOR(et_lane *) live;
    ET_VECTOR(uint32_t) last_rank; /* plus 1, for each dump */
    uint64_t grouped_tokens;
    bool is_whole;
    const et_lane *disordered; /* the cause of a failure that a plan can mend */
} et_aligner;

et_fill_status et_fill_block(et_aligner *aligner, et_pipeline *pipeline, et_block *block, et_error *error);

void et_aligner_free(et_aligner *aligner);
void et_block_free(et_block *block);

#endif
