/* How the candidate's loss differs from the baseline's at equal context: overall, by bin and by document. */
#ifndef ET_ANALYSIS_GATE_CHANGE_H
#define ET_ANALYSIS_GATE_CHANGE_H

#include "analysis/bridge.h"
#include "analysis/common/bins.h"
#include "analysis/gate/extremes.h"

typedef struct et_change_bin {
    int64_t from, to;
    double tokens, baseline_loss, candidate_loss;
    et_estimate rise; /* in nats; it has no value if the bin is empty */
} et_change_bin;

/* Starts zeroed, but for bins. */
typedef struct et_change {
    et_bins bins;
    et_change_bin whole;
    /* Ascending, and merged until each has enough groups. Their intervals hold all together. */
    ET_VECTOR(et_change_bin) by_bin;
    et_extremes documents;
} et_change;

/* Refuses runs that give any token different contexts. The caller frees by_bin.at. */
int et_measure_change(et_change *change, et_paired *paired, et_error *error);

#endif
