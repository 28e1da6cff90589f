#include "analysis/report/queue.h"

/* The unit is a split with no context beyond its horizon, which takes up to 1.5 MB. Any other may need a fit
 * or a sample's strata. The first pass reads every dump, which takes memory too. */
enum { BUDGET_A_PASS = 64, LONG_SPLIT_COST = 5, DUMPS_A_UNIT = 4 };

et_split_queue et_start_queue(et_scan *scan, const et_accumulator *in_first_pass)
{
    return (et_split_queue){scan, .spent = et_every_dump(scan).count / DUMPS_A_UNIT,
                            .in_this_pass = in_first_pass};
}

void et_charge_queue(et_split_queue *queue, const et_comparison *comparison, bool is_long)
{
    queue->spent += comparison->split_count * (is_long ? LONG_SPLIT_COST : 1);
}

const et_comparison *et_queue_comparison(et_split_queue *queue, et_dump_list dumps,
                                         const et_split_options *options, bool is_long, et_error *error)
{
    if (queue->spent >= BUDGET_A_PASS) {
        queue->in_pass_before = queue->in_this_pass;
        queue->spent = 0;
    }
    const et_comparison *comparison = et_add_comparison(queue->scan, dumps, options, error);
    if (!comparison)
        return NULL;
    for (size_t i = 0; queue->in_pass_before && i < comparison->split_count; i++)
        if (et_scan_wait_for(&comparison->splits[i]->base, queue->in_pass_before, error))
            return NULL;
    queue->in_this_pass = &comparison->base;
    et_charge_queue(queue, comparison, is_long);
    return comparison;
}
