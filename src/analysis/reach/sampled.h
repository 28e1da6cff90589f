/* The curve on fixed tokens, as estimated from samples (analysis/common/sample.h).
 *
 * A sample scores a token at one context only, so no token has every level. The fixed tokens are instead
 * those in the top doubling of context of the longest whole run. Each lower row adds to their mean loss the
 * mean change in those of them that the samples scored at its level.
 */
#ifndef ET_ANALYSIS_REACH_SAMPLED_H
#define ET_ANALYSIS_REACH_SAMPLED_H

#include "analysis/reach/fixed.h"

typedef struct et_sampled_curve_plan {
    size_t whole_run;
    int64_t largest;  /* that run's context; 0 if the model has no whole run or no sample */
    uint64_t samples; /* a bit for each of the model's first 64 runs */
} et_sampled_curve_plan;

/* How many columns it takes. */
enum { ET_SAMPLED_CURVE_SUMS = 3 * 34 };

/* From the runs' facts. Returns whether the plan differs from the one that it had. */
bool et_plan_sampled_curve(et_sampled_curve_plan *plan, const et_accumulator *model);

/* These return false when memory is short. */

bool et_sampled_curve_add(const et_sampled_curve_plan *plan, const et_usable *usable, et_work *work,
                          size_t first);

/* Replaces the curve, if the samples give more rows than it has. */
bool et_sampled_curve_conclude(const et_sampled_curve_plan *plan, const et_groups *groups, size_t first,
                               double confidence, et_fixed_curve *curve);

#endif
