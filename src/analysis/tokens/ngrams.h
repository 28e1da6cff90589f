/* How far back the n-gram that a token ends last stood.
 *
 * A document's recent n-grams lie in a ring, by position. As in zlib, each is linked to the one before it
 * that fell in the same bucket, so nothing has to be removed and a search stops where the context does.
 */
#ifndef ET_ANALYSIS_TOKENS_NGRAMS_H
#define ET_ANALYSIS_TOKENS_NGRAMS_H

#include "scan/frame.h"

enum {
    ET_NGRAM_LENGTH = 3,
    ET_LOOK_BACK_RING = 1 << 21,
    ET_MOST_LOOK_BACK = 2000000 /* tokens; the rest of a ring is room for the frame in hand */
};

/* Merges move from core to core, so much of a table lies in another's cache. Loops over a frame's tokens ask
 * for the entry that they will need so many tokens later. */
enum { ET_TOKENS_AHEAD = 64 };

/* Starts zeroed. */
typedef struct et_ngrams {
    uint64_t *keys;
    uint32_t *links;  /* the distance to the one before */
    uint32_t *latest; /* for each bucket, the place of its last n-gram */
    unsigned bucket_bits;

    uint32_t doc;
    uint32_t origin; /* a place is this plus a position, so that it counts on through the documents */
    int64_t end;     /* of the last frame */
    uint32_t recent[ET_NGRAM_LENGTH - 1]; /* the codes before that, from the nearest */
} et_ngrams;

/* Forgets all. A longer context than the one expected only takes more time. False when memory is short. */
bool et_start_ngrams(et_ngrams *ngrams, int64_t expected_context);
void et_ngrams_free(et_ngrams *ngrams);

/* Takes the next frame, with a code or ET_MISSING for each of its tokens. */
void et_add_ngrams(et_ngrams *ngrams, const et_frame *frame, const uint32_t *codes);

/* For a token of the last frame: the least context that holds the whole of an earlier copy of its n-gram, or
 * UINT64_MAX if its own context does not. */
static inline uint64_t et_context_for_ngram(const et_ngrams *ngrams, uint64_t pos, uint64_t context)
{
    enum { MASK = ET_LOOK_BACK_RING - 1, BEFORE = ET_NGRAM_LENGTH - 1 };
    uint64_t reach = ET_MIN(ET_MIN(context, pos), ET_MOST_LOOK_BACK);
    for (uint64_t back = ngrams->links[pos & MASK]; back + BEFORE <= reach;
         back += ngrams->links[(pos - back) & MASK])
        if (ngrams->keys[(pos - back) & MASK] == ngrams->keys[pos & MASK])
            return back + BEFORE;
    return UINT64_MAX;
}

#endif
