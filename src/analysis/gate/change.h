/* How a candidate differs from the baseline at equal context: overall, by bin and by document. That is told
 * by their losses, or by a measure that the candidate carries. */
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
    et_field measure;  /* kl or agree, whose mean over the shared tokens is then the change; or 0 */
} et_change_options;

/* Losses are in the change's unit. A change is a measure's mean, or else a fraction of perplexity or of bits
 * per byte. Across tokenizers, tokens are the candidate's, and a bin has each run's tokens at its own
 * contexts, which are not the same text. */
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
    et_extremes rises, falls; /* of the loss */
} et_change;

/* Agreement is the one change that is worse the lower it is. */
static inline bool et_is_worse(const et_change *change, double value, double other)
{
    return change->options.measure == ET_FIELD_AGREE ? value < other : value > other;
}

static inline et_outcome et_judge_change(const et_change *change, et_estimate found, double limit)
{
    return change->options.measure == ET_FIELD_AGREE ? et_judge_at_least(found, limit)
                                                     : et_judge_at_most(found, limit);
}

#endif
