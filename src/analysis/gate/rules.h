/* A gate's limits, and the rule that judges an interval against one. */
#ifndef ET_ANALYSIS_GATE_RULES_H
#define ET_ANALYSIS_GATE_RULES_H

#include "stats/jackknife.h"

#include <earlytok/analysis.h>

/* Those before ET_MIN_LONG_RANGE limit the change in perplexity; the rest limit the split. */
typedef enum et_check_kind {
    ET_MAX_INCREASE,
    ET_MAX_BIN_INCREASE,
    ET_MAX_DECREASE,
    ET_MIN_LONG_RANGE,
    ET_MAX_EARLY_SHARE,
    ET_CHECK_KINDS
} et_check_kind;

/* Its option. */
const char *et_check_name(et_check_kind kind);

/* A limit is NaN if its check was not asked for. Refuses unknown options, and a gate with no check. */
int et_read_limits(const et_options *options, double limits[ET_CHECK_KINDS], et_error *error);

/* An interval that is not known lacks evidence. */
et_outcome et_judge_at_most(et_estimate estimate, double limit);
et_outcome et_judge_at_least(et_estimate estimate, double limit);

/* Failure outranks a lack of evidence. */
et_outcome et_worse_outcome(et_outcome a, et_outcome b);
const char *et_outcome_name(et_outcome outcome);

#endif
