/* Spreading a report's largest sections over passes. Each holds its sums for up to a thousand groups, so
 * those beyond a budget of memory wait for another pass. */
#ifndef ET_ANALYSIS_REPORT_QUEUE_H
#define ET_ANALYSIS_REPORT_QUEUE_H

#include "analysis/split/comparison.h"

/* What sums for a thousand groups may take, in units of 0.7 MB. */
typedef enum et_memory_cost {
    ET_SHORT_SPLIT = 1, /* with no context beyond its horizon */
    ET_PLAIN_CURVE = 1,
    ET_LONG_SPLIT = 6, /* which may need a fit */
    ET_SAMPLED_SPLIT = 12,
    ET_PLAIN_REACH = 3, /* of a model with one score for each token */
    ET_FULL_REACH = 24
} et_memory_cost;

typedef struct et_pass_queue {
    et_scan *scan;
    size_t budget, spent;                 /* of the pass that is being filled */
    const et_accumulator *in_this_pass;   /* one that is done when that pass is */
    const et_accumulator *in_pass_before; /* likewise; NULL while the first is being filled */
} et_pass_queue;

/* in_first_pass is any accumulator that the first pass will finish. run has the facts of the survey, or
 * better. */
et_pass_queue et_start_queue(const et_accumulator *in_first_pass, const et_run *run);

/* Counts a comparison that has been added to the first pass. */
void et_charge_queue(et_pass_queue *queue, const et_comparison *comparison, et_memory_cost cost);

/* These put an accumulator, or a new comparison, in the first pass that has room for it. */
void et_queue_accumulator(et_pass_queue *queue, const et_accumulator *accumulator, et_memory_cost cost);
const et_comparison *et_queue_comparison(et_pass_queue *queue, et_dump_list dumps,
                                         const et_split_options *options, et_memory_cost cost,
                                         et_error *error);

#endif
