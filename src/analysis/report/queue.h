/* Spreading a report's splits over passes. Each split in a pass holds its sums for a thousand groups, so
 * those beyond a budget of memory wait for another. */
#ifndef ET_ANALYSIS_REPORT_QUEUE_H
#define ET_ANALYSIS_REPORT_QUEUE_H

#include "analysis/split/comparison.h"

typedef struct et_split_queue {
    et_scan *scan;
    size_t spent;                         /* of the budget of the pass that is being filled */
    const et_accumulator *in_this_pass;   /* one that is done when that pass is */
    const et_accumulator *in_pass_before; /* likewise; NULL while the first is being filled */
} et_split_queue;

/* in_first_pass is any accumulator that the first pass will finish. */
et_split_queue et_start_queue(et_scan *scan, const et_accumulator *in_first_pass);

/* Counts a comparison that was added without waiting. is_long says that some context passes its horizon. */
void et_charge_queue(et_split_queue *queue, const et_comparison *comparison, bool is_long);

/* Adds a comparison to the first pass that has room for it. */
const et_comparison *et_queue_comparison(et_split_queue *queue, et_dump_list dumps,
                                         const et_split_options *options, bool is_long, et_error *error);

#endif
