/* Passing or failing a candidate, as a step in a pipeline. */
#ifndef ET_ANALYSIS_GATE_GATE_H
#define ET_ANALYSIS_GATE_GATE_H

#include "analysis/gate/checks.h"

typedef struct et_gate_options {
    double limits[ET_LIMITS]; /* NaN for a check that was not asked for; at least one was */
    et_split_options split;   /* its bins and confidence serve every check */
} et_gate_options;

/* The scan's dumps are the baseline, the candidate and any extra runs. */
int et_run_gate(et_scan *scan, const et_gate_options *options, et_judgement *judgement, et_error *error);

#endif
