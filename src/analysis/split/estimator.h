/* A split's terms as statistics of its sums, measured, filled in or fitted, and which of them the data fix.
 */
#ifndef ET_ANALYSIS_SPLIT_ESTIMATOR_H
#define ET_ANALYSIS_SPLIT_ESTIMATOR_H

#include "analysis/split/sums.h"

/* The statistics, after the terms. */
enum {
    ET_TOTAL_GAIN = ET_TERMS,
    ET_REMAINDER,
    ET_OWN_GAIN,
    ET_OTHER_MODEL,
    ET_OTHER_EARLY,
    ET_INTERACTION,
    ET_SPLIT_STATISTICS
};

/* What it takes to work out the terms at one horizon, from any row of sums. */
typedef struct et_estimator {
    const et_splitting *splitting;
    const double *whole;                      /* the sums of all the groups */
    const et_chain_columns *chain, *mirrored; /* the second is NULL if there is no other order */
    et_filling filling, mirrored_filling;
    et_term_set fitted, unidentified;
    et_chain_columns other_chain; /* of a horizon that is not the split's own */
    et_fit fit;
    et_resampling resampling; /* in the split's unit */
    double nat;               /* what a nat a token is in the split's unit */
} et_estimator;

/* Sets `unidentified` and the resampling, from the members before them. False when memory is short. */
bool et_find_standings(et_estimator *self);

/* The rest follow that. */

et_standing et_standing_of(const et_estimator *self, et_term term);

/* How far a fitted term may be off beyond its interval, in the split's unit. */
double et_doubt_of_fit(const et_estimator *self, et_term term);

#endif
