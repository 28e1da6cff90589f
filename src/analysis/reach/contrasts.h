/* Contrasts: the loss in one range of context less that in another, its reference, within documents. Only
 * long documents reach late contexts, so plain means would compare one mix of documents with another. */
#ifndef ET_ANALYSIS_REACH_CONTRASTS_H
#define ET_ANALYSIS_REACH_CONTRASTS_H

#include "analysis/reach/usable.h"
#include "stats/jackknife.h"

typedef struct et_context_range {
    int64_t least, most;
    size_t reference; /* the place of another range, or its own if it is only a reference */
} et_context_range;

/* The sums of each range, in a group's columns from first and in a document's from 0. A cell comes first. */
enum { ET_RANGE_SQUARES = ET_CELL, ET_RANGE_LATER, ET_RANGE_SUMS };

/* Starts zeroed, but for first. */
typedef struct et_contrasts {
    size_t first;
    ET_VECTOR(et_context_range) ranges;
    /* For each hash of a document, a cell of matched differences for each range. Above ET_MOST_GROUPS
     * documents a jackknife group mixes several, which could not be matched afterwards. */
    et_doubles matched[ET_MOST_GROUPS];
} et_contrasts;

static inline size_t et_contrasts_end(const et_contrasts *contrasts)
{
    return contrasts->first + contrasts->ranges.count * ET_RANGE_SUMS;
}

/* How many ranges come up to the last that the scores reach. */
size_t et_ranges_reached(const et_contrasts *contrasts, const et_usable *usable);

/* These two return false when memory is short. */
bool et_contrasts_add(const et_contrasts *contrasts, const et_usable *usable, et_work *work);
bool et_contrasts_end_document(et_contrasts *contrasts, const et_document_total *document);

/* Frees the sums, and keeps the ranges. */
void et_contrasts_forget(et_contrasts *contrasts);

/* What a pass found in one range. */
typedef struct et_range_totals {
    double scores, mean;
    /* These are kept for references only. */
    double variance;     /* of one score's loss */
    double later_scores; /* those outside their document's first window */
} et_range_totals;

et_range_totals et_totals_of_range(const et_contrasts *contrasts, const et_groups *groups, size_t range);

typedef struct et_contrast {
    et_estimate nats; /* with no interval and no groups, if the groups are few */
    double weight;    /* the count of independent scores that would give as firm a mean */
} et_contrast;

et_contrast et_contrast_of(const et_contrasts *contrasts, const et_groups *groups, size_t range,
                           et_ratio_rule *rule, double confidence);

#endif
