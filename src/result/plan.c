#include "result/plan.h"

#include "base/vector.h"

static void add_run(et_table *table, const char *role, const char *model, const et_planned_run *run)
{
    et_add_row(table, ET_T(role), ET_T(model), ET_N(run->window), ET_N(run->stride),
               ET_N(run->stride != run->window), ET_N(run->windows), ET_N(run->positions), ET_N(run->cost));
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
    et_table *table = et_add_table(result, "runs", "Runs for a measured split", "runs[]", columns);
    add_run(table, "baseline", "baseline", &plan->baseline);
    add_run(table, "candidate", "candidate", &plan->candidate);
    add_run(table, "extra", "candidate", &plan->extra);
    add_run(et_add_table(result, "sample", "A sample in place of the extra run", "sample", columns), "sample",
            "candidate", &plan->sample);
    long long horizon = plan->baseline.window;
    et_say(
        result, ET_VERDICT,
        "Score the baseline at window %lld and the candidate at window %lld, both nonoverlapping. Then add "
        "a sample of the candidate: earlytok-score MODEL TEXT --window %lld --sample -o sample.h5. That "
        "costs %.3g passes over the text in all. Give the three dumps to compare in that order.",
        horizon, (long long)plan->candidate.window, horizon, plan->sampled_cost);
    et_say(result, ET_VERDICT,
           "For narrower intervals, or with two to four documents, score the candidate at window %lld and "
           "stride %lld in the sample's place, with all positions kept and windows starting up to each "
           "document's end. That costs %.3g passes in all.",
           horizon, (long long)plan->extra.stride, plan->cost);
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

void et_add_needs(et_result *result, const et_named_need *needs, size_t count, double width)
{
    static const et_column columns[] = {{"term", "term", ET_TEXT},
                                        {"pilot_width", "pilot's width", ET_NATS},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"documents", "documents", ET_COUNT},
                                        {"sample_windows", "windows in the sample", ET_COUNT}};
    et_table *table =
        et_add_table(result, "needs", "Estimated text for the wanted width", "needs{}", columns);
    const et_named_need *most = NULL;
    for (const et_named_need *row = needs; row < needs + count; row++) {
        const et_need *need = &row->need;
        et_add_row(table, ET_T(row->name), ET_N(need->pilot.high - need->pilot.low), ET_N(need->tokens),
                   ET_N(need->documents), ET_N(need->sample_windows));
        if (isinf(need->tokens))
            et_say(result, ET_VERDICT,
                   "No amount of text gives %s that width, because contexts short of the horizon stand for "
                   "it. A stride of 1 would.",
                   row->name);
        else if (need->tokens > (most ? most->need.tokens : 0))
            most = row;
    }
    if (most)
        et_say(result, ET_VERDICT,
               "By the pilot, intervals %g nats wide need an estimated %.0f tokens of such text and a sample "
               "of %.0f windows. It is %s that needs the most.",
               width, most->need.tokens, most->need.sample_windows, most->name);
    else
        et_say(result, ET_VERDICT, "The pilot is too small to say how much text is needed.");
}
