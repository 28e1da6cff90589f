#include "result/plan.h"

#include "base/vector.h"

static void add_run(et_table *table, const char *role, const char *model, const et_planned_run *run)
{
    et_add_row(table, ET_T(role), ET_T(model), ET_N(run->window), ET_N(run->stride),
               ET_N(run->stride < run->window), ET_N(run->windows), ET_N(run->positions), ET_N(run->cost));
}

et_result *et_present_plan(const et_study_plan *plan)
{
    static const et_column columns[] = {{"role", "run", ET_TEXT},
                                        {"model", "model", ET_TEXT},
                                        {"window", "window", ET_INDEX},
                                        {"stride", "stride", ET_INDEX},
                                        {"all_positions", "keep all positions", ET_FLAG},
                                        {"windows", "forward passes", ET_COUNT},
                                        {"positions", "positions", ET_COUNT},
                                        {"cost", "cost", ET_REAL}};
    et_result *result = et_result_new("plan", "Runs for a measured split");
    et_table *table =
        et_add_table(result, "runs", "Runs for a measured split", "runs[]", columns, ET_LENGTH(columns));
    add_run(table, "baseline", "baseline", &plan->baseline);
    add_run(table, "candidate", "candidate", &plan->candidate);
    add_run(table, "extra", "candidate", &plan->extra);
    et_say(result, ET_VERDICT,
           "Score the baseline at window %lld and the candidate at window %lld, both nonoverlapping. Then "
           "score the candidate at window %lld and stride %lld with all positions kept, and go on starting "
           "windows up to each document's end. That costs %.3g passes over the text in all. Give the three "
           "dumps to compare in that order.",
           (long long)plan->baseline.window, (long long)plan->candidate.window, (long long)plan->extra.window,
           (long long)plan->extra.stride, plan->cost);
    et_say(result, ET_NOTE,
           "Cost is the positions computed, as a multiple of the text's length. It takes the text as one "
           "document, and leaves out that attention costs more in a longer window.");
    if (plan->cheaper_horizon)
        et_say(result, ET_NOTE,
               "The stride must divide the horizon and be at most an eighth of it, so a multiple of 8, such "
               "as %lld, would cost less.",
               (long long)plan->cheaper_horizon);
    return result;
}
