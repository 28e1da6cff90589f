/* The five losses of each paired token whose differences are the terms of the split.
 *
 * With A and B the two models, a and b their contexts, and a' and b' those capped at the horizon, the chain
 * is A(a), A(a'), B(a'), B(b'), B(b). Each term is one loss less the next.
 */
#ifndef ET_ANALYSIS_SPLIT_CHAIN_H
#define ET_ANALYSIS_SPLIT_CHAIN_H

#include "analysis/common/nearest.h"
#include "analysis/split/roles.h"
#include "analysis/split/terms.h"

/* Tokens over which neither context crosses the horizon. */
typedef struct et_link {
    et_pair pair;
    /* NaN where no dump has the loss. Two equal pointers mean a term that is 0 whatever the losses. */
    const double *losses[ET_TERMS + 1];
    /* For a loss that was taken near the horizon, the contexts that stood for it; else NULL. */
    const double *contexts[ET_TERMS + 1];
} et_link;

/* How a model's loss falls just below the horizon, which says what it costs to fall short of that. */
typedef struct et_slope_sums {
    double fall, distance;
} et_slope_sums;

typedef struct et_chain {
    const et_link *links;
    size_t count;
    et_slope_sums slopes[2]; /* of the baseline and the candidate */
} et_chain;

/* What does not depend on the horizon. The first two runs are the baseline and the candidate. */
typedef struct et_lookup {
    const et_frame *frame;
    size_t run_count;
    const et_role *roles;
    et_pairs pairs;                      /* of the baseline's and the candidate's selected scores */
    const et_pairs *at_baseline;         /* for each run, its scores that coincide with the baseline's */
    const double *candidate_at_baseline; /* B(a), from the frame's pos; NULL for one model */
} et_lookup;

/* These allocate from the arena, and return false when memory is short. */
bool et_look_up(et_arena *arena, const et_frame *frame, const et_role *roles, size_t run_count,
                et_lookup *lookup);
/* The lookup with the baseline and the candidate exchanged. Its chain is B(b), B(b'), A(b'), A(a'), A(a): the
 * split in the other order, backwards. */
bool et_mirror(et_arena *arena, const et_lookup *lookup, et_lookup *mirrored);
bool et_make_chain(et_arena *arena, const et_lookup *lookup, int64_t horizon, et_chain *chain);

#endif
