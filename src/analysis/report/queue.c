#include "analysis/report/queue.h"

/* The first pass reads every dump, which takes memory too. */
enum { BUDGET_A_PASS = 96, DUMPS_A_UNIT = 2 };

/* Few documents make few groups, and so leave room for more sections. Their number is only a guess from the
 * length of the first, so it counts for little, and for nothing where the dumps themselves take much of the
 * memory. */
static size_t choose_budget(const et_run *run, size_t dump_count)
{
    enum { LEAST_BYTES_A_SCORE = 2, FEW_GROUPS = ET_MOST_GROUPS / 4, FEW_DUMPS = 64 };
    double scores = (double)et_dump_size(run->dump) / LEAST_BYTES_A_SCORE;
    double documents = scores * (double)run->facts.documents / (double)run->facts.scores;
    return documents <= FEW_GROUPS && dump_count < FEW_DUMPS ? 4 * BUDGET_A_PASS : BUDGET_A_PASS;
}

et_pass_queue et_start_queue(const et_accumulator *in_first_pass, const et_run *run)
{
    size_t dump_count = et_every_dump(in_first_pass->scan).count;
    return (et_pass_queue){in_first_pass->scan, choose_budget(run, dump_count),
                           .spent = dump_count / DUMPS_A_UNIT, .in_this_pass = in_first_pass};
}

void et_charge_queue(et_pass_queue *queue, const et_comparison *comparison, et_memory_cost cost)
{
    queue->spent += comparison->split_count * cost;
}

int et_queue_accumulator(et_pass_queue *queue, const et_accumulator *accumulator, et_memory_cost cost,
                         et_error *error)
{
    if (queue->spent + cost > queue->budget) {
        queue->in_pass_before = queue->in_this_pass;
        queue->spent = 0;
    }
    queue->in_this_pass = accumulator;
    queue->spent += cost;
    return queue->in_pass_before ? et_scan_wait_for(accumulator, queue->in_pass_before, error) : 0;
}

const et_comparison *et_queue_comparison(et_pass_queue *queue, et_dump_list dumps,
                                         const et_split_options *options, et_memory_cost cost,
                                         et_error *error)
{
    const et_comparison *comparison = et_add_comparison(queue->scan, dumps, options, error);
    for (size_t i = 0; comparison && i < comparison->split_count; i++)
        if (et_queue_accumulator(queue, &comparison->splits[i]->base, cost, error))
            return NULL;
    return comparison;
}
