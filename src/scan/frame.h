/* A frame: a stretch of one document, with each dump's scores for it. */
#ifndef ET_SCAN_FRAME_H
#define ET_SCAN_FRAME_H

#include "scores/segment.h"

enum { ET_FRAME_LENGTH = 4096 };

/* One dump's part of a frame. */
typedef struct et_scores {
    et_segments all;      /* every score, repeats removed */
    et_segments largest;  /* each token once, at its largest context */
    et_segments selected; /* what the dump means: disjoint and ascending, unless it has at=all */
    int64_t shift;        /* how far its positions were moved to pair with the others' */
} et_scores;

/* Narrows them to the tokens from pos up to end. False when memory is short. */
bool et_crop_scores(et_arena *arena, et_scores *scores, int64_t pos, int64_t end);

typedef struct et_frame {
    uint32_t doc;    /* the same number in each of a document's frames, which follow one another */
    uint32_t length; /* tokens from pos, at most ET_FRAME_LENGTH; some may have no score */
    int64_t pos;
    const char *doc_text; /* the document's id, or NULL if that is doc_number; see et_frame_doc_name */
    int64_t doc_number;
    uint64_t doc_key; /* the same for the same id, whatever the order */

    /* These are set in the copy that an accumulator gets. */
    uint32_t unit;          /* what its sums are filed under (stats/groups.h) */
    uint32_t original;      /* the frame of the bundle that it is a part of */
    const et_scores *dumps; /* in the accumulator's order, and valid only while the frame is added */
} et_frame;

/* Writes the document's id into the buffer, and returns that. */
const char *et_frame_doc_name(const et_frame *frame, char *buffer, size_t size);

/* A bundle: consecutive frames, which one thread works on together. Starts zeroed. */
typedef struct et_bundle {
    ET_VECTOR(et_frame) frames;
    ET_VECTOR(et_segment) segments;
    ET_VECTOR(uint32_t) ends; /* for each frame and dump, where its segments end */
} et_bundle;

/* A dump's scores in a frame, as they were read. */
static inline et_segments et_bundle_segments(const et_bundle *bundle, size_t dump_count, size_t frame,
                                             size_t dump)
{
    size_t index = frame * dump_count + dump, first = index ? bundle->ends.at[index - 1] : 0;
    return (et_segments){bundle->segments.at + first, bundle->ends.at[index] - first};
}

void et_bundle_free(et_bundle *bundle);

#endif
