/* The terms that a gain is split into. docs/methods.md defines them. */
#ifndef ET_ANALYSIS_SPLIT_TERMS_H
#define ET_ANALYSIS_SPLIT_TERMS_H

#include "analysis/common/horizon.h"
#include "analysis/common/loss_unit.h"
#include "stats/jackknife.h"

/* In the order of the chain (split/chain.h). */
typedef enum et_term { ET_BASELINE_BEYOND, ET_MODEL, ET_EARLY, ET_LONG_RANGE, ET_TERMS } et_term;

/* From the firmest. */
typedef enum et_standing { ET_MEASURED, ET_SAMPLED, ET_ESTIMATED, ET_UNIDENTIFIED, ET_UNTESTED } et_standing;

/* Whether a term rests on the losses that it is defined by, and not on a fit. */
static inline bool et_is_observed(et_standing standing)
{
    return standing <= ET_SAMPLED;
}

static inline et_standing et_weakest_standing(const et_standing standings[ET_TERMS])
{
    et_standing weakest = ET_MEASURED;
    for (et_term term = 0; term < ET_TERMS; term++)
        weakest = ET_MAX(weakest, standings[term]);
    return weakest;
}

typedef struct et_terms {
    int64_t horizon;
    et_loss_unit unit;       /* of the total and the terms, even where they are called nats */
    double horizon_bytes[2]; /* in bits per byte: what that many of the baseline's and the candidate's tokens
                                hold */
    et_estimate total;
    et_standing total_standing; /* measured, unless it rests on a table's sampled figure */
    et_estimate nats[ET_TERMS]; /* with no value where unidentified */
    et_estimate shares[ET_TERMS];
    et_standing standings[ET_TERMS];
    et_estimate unidentified; /* the sum of any unidentified terms; else it has no value */
} et_terms;

/* With no context beyond the horizon the long-range term is 0, but nothing was learned of it. */
static inline void et_mark_untested(et_terms *terms)
{
    terms->standings[ET_LONG_RANGE] = ET_UNTESTED;
    terms->nats[ET_LONG_RANGE] = (et_estimate){0, NAN, NAN, NAN, 0};
    terms->shares[ET_LONG_RANGE] = ET_NO_ESTIMATE;
}

#endif
