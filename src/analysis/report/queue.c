#include "analysis/report/queue.h"

/* The first pass reads every dump, which takes memory too. */
enum { BUDGET_A_PASS = 96, DUMPS_A_UNIT = 2 };

/* From the length of the first ones. Even compressed, a loss takes two bytes, and so does a token's id. */
static double guess_documents(const et_run *run)
{
    double least_bytes_a_score = run->dump->info.has[ET_FIELD_TOKEN] ? 4 : 2;
    double scores = (double)et_dump_size(run->dump) / least_bytes_a_score;
    return scores * (double)run->facts.documents / (double)run->facts.scores;
}

/* Few documents make few groups, and so leave room for more sections. Their number is only a guess, so it is
 * trusted only so far, and not at all where the dumps themselves take much of the memory. */
static size_t choose_budget(const et_run *run, size_t dump_count)
{
    enum { MOST_GROWTH = 4 };
    double growth = dump_count < ET_MANY_DUMPS ? ET_MOST_GROUPS / guess_documents(run) : 1;
    return (size_t)(BUDGET_A_PASS * fmin(fmax(growth, 1), MOST_GROWTH));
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

void et_queue_accumulator(et_pass_queue *queue, const et_accumulator *accumulator, et_memory_cost cost)
{
    if (queue->spent + cost > queue->budget) {
        queue->in_pass_before = queue->in_this_pass;
        queue->spent = 0;
    }
    queue->in_this_pass = accumulator;
    queue->spent += cost;
    if (queue->in_pass_before)
        et_scan_queue_behind(accumulator, queue->in_pass_before);
}

const et_comparison *et_queue_comparison(et_pass_queue *queue, et_dump_list dumps,
                                         const et_split_options *options, et_memory_cost cost,
                                         et_error *error)
{
    const et_comparison *comparison = et_add_comparison(queue->scan, dumps, options, error);
    for (size_t i = 0; comparison && i < comparison->split_count; i++)
        et_queue_accumulator(queue, &comparison->splits[i]->base, cost);
    return comparison;
}
