/* The chain (split/chain.h) across tokenizers, where no token has both models' losses.
 *
 * The chain falls into two halves. A(a) and A(a') are losses on the baseline's tokens. B(a'), B(b') and B(b)
 * are losses on the candidate's, with a the context that the baseline's protocol would give each of those. A
 * half is made as a whole chain whose other losses are 0. The terms are linear in the losses, so over the
 * same bytes the two halves add up to the split.
 */
#ifndef ET_ANALYSIS_SPLIT_HALVES_H
#define ET_ANALYSIS_SPLIT_HALVES_H

#include "analysis/split/chain.h"

typedef struct et_half {
    size_t side; /* whose tokens it is on: 0 for the baseline and 1 for the candidate */
    /* Of the baseline. A window of 0 says that it is the candidate's too, whatever that is like. */
    et_protocol protocol;
} et_half;

/* A run's protocol, as the other run's tokens would be scored under it. */
et_protocol et_protocol_lent(const et_run *lender, const et_run *other);

/* These allocate from the arena, and return false when memory is short. */

/* The same tokens, with losses of 0 and the contexts that a protocol gives them, up to most. */
bool et_blank_scores(et_arena *arena, const et_frame *frame, const et_scores *scores,
                     const et_protocol *protocol, int64_t most, et_segments *blank);

/* Of sides, only the frame and the roles are used. */
bool et_look_up_half(et_arena *arena, const et_lookup *sides, const et_half *half, int64_t horizon,
                     et_lookup *lookup);

#endif
