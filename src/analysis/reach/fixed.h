/* Loss against context on fixed tokens: those that are scored at every one of some levels. */
#ifndef ET_ANALYSIS_REACH_FIXED_H
#define ET_ANALYSIS_REACH_FIXED_H

#include "analysis/reach/census.h"
#include "analysis/reach/usable.h"
#include "stats/jackknife.h"

typedef struct et_fixed_level {
    int64_t from, to; /* contexts */
    double context;   /* the mean */
    et_estimate loss;
    et_estimate excess; /* over the best level */
    et_estimate worth;  /* of a doubling, from the last level at about half the context or less */
} et_fixed_level;

typedef struct et_fixed_curve {
    et_level_set chosen;
    size_t count; /* 0 if no token has two contexts */
    et_fixed_level levels[ET_LEVELS];
    double tokens;
    bool is_sampled; /* see analysis/reach/sampled.h */
} et_fixed_curve;

/* Returns whether the levels differ from those that it had. */
bool et_fixed_choose(et_fixed_curve *curve, et_level_set levels);

/* Adds a frame to the census, and to the sums from the column first on. False when memory is short. */
bool et_fixed_add(const et_fixed_curve *curve, const et_usable *usable, et_census *census, et_work *work,
                  size_t first);

void et_fixed_conclude(et_fixed_curve *curve, const et_groups *groups, size_t first, double confidence);

/* The least context within 1% of the best. low is the least that may be, and high that surely is. */
et_estimate et_effective_context(const et_fixed_curve *curve);

#endif
