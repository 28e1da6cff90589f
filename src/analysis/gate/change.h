/* How a candidate's loss differs from the baseline's at equal context: overall, by bin and by document. */
#ifndef ET_ANALYSIS_GATE_CHANGE_H
#define ET_ANALYSIS_GATE_CHANGE_H

#include "analysis/common/bins.h"
#include "analysis/common/common_parts.h"
#include "analysis/common/loss_unit.h"
#include "analysis/gate/outcome.h"
#include "scan/scan.h"

enum { ET_MOST_EXTREMES = 10, ET_RANKED_LENGTH = 32 };

typedef struct et_change_options {
    et_bins bins;
    double confidence;
    double bin_limit;  /* of the change in each bin, or NaN */
    et_loss_unit unit; /* only in bits per byte may the tokenizers differ */
} et_change_options;

/* Losses are in the change's unit. A change is a fraction: of perplexity, or of bits per byte. Across
 * tokenizers, tokens are the candidate's, and a bin has each run's tokens at its own contexts, which are not
 * the same text. */
typedef struct et_change_bin {
    int64_t from, to;
    double tokens, baseline_loss, candidate_loss;
    et_estimate change; /* it has no value if the bin is empty */
    et_outcome outcome; /* against the limit for bins, if there is one */
    bool is_quarter;
} et_change_bin;

typedef struct et_changed_document {
    uint64_t key;
    double tokens, baseline_loss, candidate_loss, change;
    double rise; /* that it is ranked by */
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
    et_common_parts parts; /* whose text is NULL if the runs pair by token */
    et_bins cells;         /* the stretches of context that sums are kept for */
    et_change_bin whole;
    /* The bins in ascending order, and then any quarter doublings likewise. Thin ones are merged. Their
     * intervals hold all together. */
    ET_VECTOR(et_change_bin) bins;
    et_extremes rises, falls;
} et_change;

#endif
