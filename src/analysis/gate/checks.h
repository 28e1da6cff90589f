/* A gate's checks: each one's outcome, and a sentence that says why. */
#ifndef ET_ANALYSIS_GATE_CHECKS_H
#define ET_ANALYSIS_GATE_CHECKS_H

#include "analysis/gate/change.h"
#include "analysis/gate/rules.h"
#include "analysis/split/split.h"
#include "result/terms.h"

typedef struct et_finished_check {
    const char *name;
    et_outcome outcome;
    et_estimate estimate; /* in the limit's unit: a fraction, or nats */
    double limit;
    char detail[512];
} et_finished_check;

/* change and split need only be filled for the kinds that use them. */
et_finished_check et_run_check(et_check_kind kind, double limit, const et_change *change,
                               const et_split *split);

/* Whether the candidate scored nearly all of the baseline's tokens. */
et_finished_check et_check_coverage(double shared, double baseline);

#endif
