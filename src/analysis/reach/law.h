/* The power law of loss by context, with jackknife intervals and a check of its residuals. */
#ifndef ET_ANALYSIS_REACH_LAW_H
#define ET_ANALYSIS_REACH_LAW_H

#include "analysis/common/levels.h"
#include "analysis/reach/usable.h"
#include "stats/jackknife.h"
#include "stats/power_law.h"

typedef struct et_reach_law {
    et_estimate a, b, p; /* with no value if the levels are too few */
    size_t count;
    et_law_point points[ET_LEVELS];
    int64_t last;          /* context */
    et_estimate residual;  /* the one that is furthest from 0, by intervals that hold together */
    size_t residual_level; /* and where it is */
    bool lacks_fit;
} et_reach_law;

/* It takes this many columns, from 0: a count of all scores, and four sums for each level. */
enum { ET_LAW_SUMS = 1 + 4 * ET_LEVELS };

/* These return false when memory is short. */

bool et_law_add(const et_usable *usable, et_work *work);

/* Fits the levels that end at or before last. */
bool et_law_conclude(et_reach_law *law, const et_groups *groups, int64_t last, double confidence);

#endif
