/* Passing or failing candidates against a baseline, as a step in a pipeline. */
#ifndef ET_ANALYSIS_GATE_GATE_H
#define ET_ANALYSIS_GATE_GATE_H

#include "analysis/gate/checks.h"

typedef struct et_gate_options {
    /* NaN for a check that was not asked for; at least one was. A measure with any limit has one for bins. */
    double limits[ET_LIMITS];
    et_split_options split; /* its bins, confidence and unit serve every check */
} et_gate_options;

typedef struct et_judgements {
    et_judgement *at; /* one for each candidate, in the order given, and the same as if it were alone */
    size_t count;
    et_outcome outcome; /* the worst */
} et_judgements;

/* Judges every dump after the first, but for the extra runs that checks of the split take (gate/cast.h). A
 * lone dump is judged by its measures. The judgements last as long as the scan and the arena. */
int et_run_gate(et_scan *scan, const et_gate_options *options, et_arena *arena, et_judgements *judgements,
                et_error *error);

#endif
