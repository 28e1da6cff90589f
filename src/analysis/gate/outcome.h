/* The gate's rule: an interval decides only when all of it lies on one side of the limit. */
#ifndef ET_ANALYSIS_GATE_OUTCOME_H
#define ET_ANALYSIS_GATE_OUTCOME_H

#include "stats/jackknife.h"

#include <earlytok/result.h>

/* An interval that is not known lacks evidence. */
static inline et_outcome et_judge_at_most(et_estimate estimate, double limit)
{
    if (estimate.high <= limit)
        return ET_PASSED;
    return estimate.low > limit ? ET_FAILED : ET_LACKS_EVIDENCE;
}

static inline et_outcome et_judge_at_least(et_estimate estimate, double limit)
{
    return et_judge_at_most((et_estimate){.low = -estimate.high, .high = -estimate.low}, -limit);
}

/* Failure outranks a lack of evidence. */
static inline et_outcome et_worse_outcome(et_outcome a, et_outcome b)
{
    return a == ET_FAILED || b == ET_PASSED ? a : b;
}

#endif
