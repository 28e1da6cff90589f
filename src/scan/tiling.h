/* How a dump's windows lie over its documents, which tells a sample of windows from a whole run. */
#ifndef ET_SCAN_TILING_H
#define ET_SCAN_TILING_H

#include "scan/frame.h"
#include "scan/run.h"

/* Starts zeroed. */
typedef struct et_tiling {
    int64_t start; /* of the last segment's window */
    int64_t end;   /* of the document's scores so far; 0 if it has none */
    int64_t least_advance;
    bool has_gap, has_adjacent_windows;
    /* Stretches with no scores. Those that end where a window opens come before a document's first window
     * or between two. Those that end inside a window are masks. */
    uint64_t late_openings, skips, masks;
    int64_t latest_opening; /* the largest start of a document's first window */
} et_tiling;

static inline void et_tile_document(et_tiling *self)
{
    self->end = 0;
}

/* Takes the next frame's scores of the document. */
void et_tile(et_tiling *tiling, et_segments scores, int64_t shift);

/* Completes facts that already have their largest context. */
void et_tiling_finish(const et_tiling *self, et_facts *facts);

#endif
