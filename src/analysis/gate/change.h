/* How a candidate's loss differs from the baseline's at equal context: overall, by bin and by document. */
#ifndef ET_ANALYSIS_GATE_CHANGE_H
#define ET_ANALYSIS_GATE_CHANGE_H

#include "analysis/common/bins.h"
#include "analysis/gate/outcome.h"
#include "scan/scan.h"

enum { ET_MOST_EXTREMES = 10, ET_RANKED_LENGTH = 32 };

typedef struct et_change_options {
    et_bins bins;
    double confidence;
    double bin_limit; /* of the change in each bin, or NaN */
} et_change_options;

typedef struct et_change_bin {
    int64_t from, to;
    double tokens, baseline_loss, candidate_loss;
    et_estimate change; /* in perplexity, as a fraction; it has no value if the bin is empty */
    et_outcome outcome; /* against the limit for bins, if there is one */
    bool is_quarter;
} et_change_bin;

typedef struct et_changed_document {
    uint64_t key;
    double tokens, baseline_sum, candidate_sum;
    char name[ET_NAME_SIZE];
} et_changed_document;

/* The most extreme first. One shorter than ET_RANKED_LENGTH is ranked as if unchanged tokens made it that
 * long. */
typedef struct et_extremes {
    et_changed_document at[ET_MOST_EXTREMES];
    size_t count;
} et_extremes;

typedef struct et_change {
    et_accumulator base;
    et_change_options options;
    et_bins cells; /* the stretches of context that sums are kept for */
    et_change_bin whole;
    /* The bins in ascending order, and then any quarter doublings likewise. Thin ones are merged. Their
     * intervals hold all together. */
    ET_VECTOR(et_change_bin) bins;
    et_extremes rises, falls;
} et_change;

#endif
