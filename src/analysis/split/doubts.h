/* What may be wrong with a term's losses, beyond what the choice of text explains. */
#ifndef ET_ANALYSIS_SPLIT_DOUBTS_H
#define ET_ANALYSIS_SPLIT_DOUBTS_H

#include "analysis/split/sums.h"

typedef struct et_doubt {
    double bias;   /* what stand-ins for the horizon are predicted to add; NaN if nothing shows it */
    double offset; /* how far a further run's losses, or fitted ones, may lie from the model's, either way */
} et_doubt;

typedef struct et_doubts {
    et_doubt terms[ET_TERMS];
    bool has_stand_in; /* some context that stood for the horizon fell short of it */
} et_doubts;

/* Sets the offset in each further run's role. */
void et_find_offsets(et_splitting *self);

et_doubts et_doubts_of(const et_splitting *self, const et_chain_columns *chain, const et_filling *filling);

/* These give the doubt of a term with its sign turned, and that of the sum of two terms. */
static inline et_doubt et_turned(et_doubt doubt)
{
    return (et_doubt){-doubt.bias, doubt.offset};
}

static inline et_doubt et_both_doubts(et_doubt first, et_doubt second)
{
    return (et_doubt){first.bias + second.bias, fmax(first.offset, second.offset)};
}

/* Widens the interval of a term that has been divided by divisor. */
void et_widen_for(et_estimate *estimate, et_doubt doubt, double divisor);

#endif
