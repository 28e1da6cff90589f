#include "result/split_limits.h"

#include "analysis/common/models.h"
#include "analysis/common/nearest.h"
#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "analysis/split/advice.h"
#include "base/text.h"
#include "result/common_text.h"
#include "result/unit.h"

static void say_untested(et_result *result, const et_split *split, const et_terms *terms,
                         const et_name *names)
{
    long long horizon = terms->horizon;
    if (split->base.runs[0].facts.selected_largest > horizon) {
        et_say(result, ET_VERDICT,
               "The candidate's long-range use is untested, since none of its contexts exceeds the horizon "
               "of %lld.",
               horizon);
        return;
    }
    et_say(result, ET_VERDICT,
           "The split was not tested: no context of the candidate's exceeds the horizon of %lld. Score it at "
           "a longer window or, if either model was trained at a shorter length, give train_length= or "
           "--horizon, since a baseline that breaks would pass for a better candidate.",
           horizon);
    for (size_t side = 0; side < 2; side++)
        if (split->turns[side])
            et_say(result, ET_VERDICT, "The loss of %s turns upward at context %lld.",
                   et_run_name(names, &split->base.runs[side]), (long long)split->turns[side]);
}

static void say_stand_in(et_result *result, const et_split *split)
{
    long long horizon = split->terms.horizon, least = et_least_stand_in(horizon);
    et_phrase cost = {""};
    if (isnan(split->stand_in_biases[ET_LONG_RANGE]))
        et_add_words(&cost, " That moves a little from early to long_range, which the intervals leave out.");
    else if (split->stand_in_biases[ET_LONG_RANGE] != 0)
        et_add_words(&cost,
                     " That moves an estimated %.4f %s to long_range, and the intervals are widened by it.",
                     split->stand_in_biases[ET_LONG_RANGE], et_words_for(split->options.unit)->name);
    et_say(result, ET_NOTE, "Contexts from %lld to %lld stand for the horizon.%s", least, horizon, cost.text);
    et_say(result, ET_METHOD,
           "A token's loss at the horizon was taken at its largest available context from %lld to %lld.",
           least, horizon);
}

static bool has_standing(const et_terms *terms, et_standing standing)
{
    for (et_term term = 0; term < ET_TERMS; term++)
        if (terms->standings[term] == standing)
            return true;
    return false;
}

static void say_samples(et_result *result, const et_split *split, const et_name *names)
{
    et_say(result, ET_NOTE,
           "Sampled terms come from some of the windows of a sliding run, and their intervals take in the "
           "noise of that.");
    et_say(result, ET_METHOD,
           "Terms marked as sampled come from a sample of windows at the horizon, as means within strata of "
           "context weighted by all tokens.");
    for (size_t i = 2; i < split->base.run_count; i++) {
        const et_run *run = &split->base.runs[i];
        if (split->roles[i].is_sample && (double)run->facts.documents < split->documents)
            et_say(result, ET_VERDICT,
                   "The sample (%s) has %llu of the %.0f documents, and stands for the rest.",
                   et_run_name(names, run), (unsigned long long)run->facts.documents, split->documents);
    }
}

static void say_offsets(et_result *result, const et_split *split, const et_name *names)
{
    for (size_t i = 2; i < split->base.run_count; i++) {
        et_estimate offset = split->roles[i].offset;
        if (fmax(-offset.low, offset.high) >= 0.00005)
            et_say(result, ET_NOTE,
                   "The losses of %s are offset from its model's by %s, and the intervals of the terms that "
                   "use them are widened by that.",
                   et_run_name(names, &split->base.runs[i]), et_estimate_phrase(offset, 4, "nats").text);
    }
}

static bool keeps_last_positions(const et_run *run)
{
    return et_is_sliding(et_protocol_of(run)) && run->facts.scores == run->facts.tokens;
}

/* Why the further runs did not do. */
static void say_what_lacks(et_result *result, const et_split *split, et_advised_run needed,
                           const et_name *names)
{
    for (size_t i = 2; i < split->base.run_count; i++) {
        const et_role *role = &split->roles[i];
        const char *name = et_run_name(names, &split->base.runs[i]);
        bool is_of_baseline = needed.model == ET_OF_BASELINE;
        double distance = role->distances[!is_of_baseline];
        if (role->supplies & needed.model && role->is_sample)
            et_say(result, ET_VERDICT, "%s reaches too few documents or contexts to serve as a sample.",
                   name);
        else if (role->supplies & needed.model && keeps_last_positions(&split->base.runs[i]))
            et_say(result, ET_VERDICT,
                   "%s keeps one score for each token, and so lacks the early positions of its windows.",
                   name);
        else if (role->supplies & needed.model)
            et_say(result, ET_VERDICT,
                   "%s lacks some of the losses, and its windows do not start all over the horizon as a "
                   "sample's must.",
                   name);
        else if (role->model & needed.model)
            et_say(result, ET_VERDICT, "%s has prefixes=no, so it cannot give losses at a shorter window.",
                   name);
        else if (isfinite(distance) && et_may_be_one_model(distance))
            et_say(result, ET_VERDICT,
                   "%s is taken for the other model. If the two differ only by rounding, give it model=%s.",
                   name, is_of_baseline ? "baseline" : "candidate");
    }
}

static const char *model_of(et_advised_run run)
{
    return run.model == ET_OF_BASELINE ? "baseline" : "candidate";
}

static double cost_of(et_advised_run run)
{
    return (double)run.window / (double)run.stride;
}

static et_phrase whole_command(et_advised_run run)
{
    return et_phrase_of("earlytok-score MODEL TEXT --window %lld --stride %lld --all-positions -o extra.h5",
                        (long long)run.window, (long long)run.stride);
}

static et_phrase sample_command(int64_t horizon)
{
    return et_phrase_of("earlytok-score MODEL TEXT --window %lld --sample -o sample.h5", (long long)horizon);
}

static void say_advice(et_result *result, const et_split *split, const et_terms *terms, const et_name *names)
{
    et_advice advice = et_advise(split, terms);
    for (size_t i = 0; i < advice.count; i++) {
        et_advised_run run = advice.runs[i];
        et_say(result, ET_VERDICT, "The split needs more of the %s's losses at contexts up to %lld.",
               model_of(run), (long long)terms->horizon);
        say_what_lacks(result, split, run, names);
        if (advice.may_sample)
            et_say(result, ET_VERDICT, "A sample of the %s gives them for %.2g of a pass: %s.", model_of(run),
                   et_sample_cost(terms->horizon), sample_command(terms->horizon).text);
        else
            et_say(
                result, ET_VERDICT,
                "To measure every term, add a run of the %s at window %lld and stride %lld, keeping all "
                "positions and starting windows up to each document's end. Its cost in passes is %.3g: %s.",
                model_of(run), (long long)run.window, (long long)run.stride, cost_of(run),
                whole_command(run).text);
    }
}

static void say_tokenizers(et_result *result, const et_split *split, const et_terms *terms,
                           const et_name *names)
{
    const char *baseline = et_run_name(names, &split->base.runs[0]);
    et_say_common_text(result, split->text, names);
    et_say(result, ET_NOTE, "The horizon of %lld tokens is about %.0f bytes for %s and %.0f for %s.",
           (long long)terms->horizon, terms->horizon_bytes[0], baseline, terms->horizon_bytes[1],
           et_run_name(names, &split->base.runs[1]));
    if (terms->standings[ET_MODEL] != ET_UNIDENTIFIED)
        et_say(
            result, ET_NOTE,
            "The term model compares the baseline with the candidate under the baseline's window and stride, "
            "each in its own tokens. So it takes in any gain from fitting more text into as many tokens.");
    if (split->irregular_share > ET_MOST_UNPAIRED)
        et_say(result, ET_VERDICT,
               "%.0f%% of the tokens of %s have another context than its window and stride imply, and model "
               "takes in the effect of that.",
               100 * split->irregular_share, baseline);
}

void et_say_limits(et_result *result, const et_split *split, const et_terms *terms, const et_name *names)
{
    if (terms->standings[ET_LONG_RANGE] == ET_UNTESTED)
        say_untested(result, split, terms, names);
    if (split->text)
        say_tokenizers(result, split, terms, names);
    else
        et_say_unpaired(result, &split->base, split->tokens, names);
    if (split->has_stand_in)
        say_stand_in(result, split);
    if (has_standing(terms, ET_SAMPLED))
        say_samples(result, split, names);
    say_offsets(result, split, names);
    if (has_standing(terms, ET_ESTIMATED)) {
        et_say(result, ET_NOTE,
               "Estimated terms come from a spline fit, and their intervals assume that loss is smooth "
               "just below the horizon.");
        et_say(result, ET_METHOD,
               "Terms marked as estimated come from a least-squares fit of the per-token gain on "
               "B-splines in log context, which assumes that loss is smooth just below the horizon.");
    }
    say_advice(result, split, terms, names);
}

void et_add_advice(et_result *result, const et_split *split, const et_terms *terms)
{
    static const et_column columns[] = {{"model", "model", ET_TEXT},      {"window", "window", ET_INDEX},
                                        {"stride", "stride", ET_INDEX},   {"cost", "passes", ET_REAL},
                                        {"command", "command", ET_TEXT},  {"sample_cost", NULL, ET_REAL},
                                        {"sample_command", NULL, ET_TEXT}};
    et_table *table =
        et_add_table(result, "needed", "Whole runs that would measure every term", "needed[]", columns);
    et_fold_table(table);
    et_advice advice = et_advise(split, terms);
    et_phrase sample = sample_command(terms->horizon);
    for (size_t i = 0; i < advice.count; i++) {
        et_advised_run run = advice.runs[i];
        et_phrase whole = whole_command(run);
        et_add_row(table, ET_T(model_of(run)), ET_N(run.window), ET_N(run.stride), ET_N(cost_of(run)),
                   ET_T(whole.text), ET_N(advice.may_sample ? et_sample_cost(terms->horizon) : NAN),
                   ET_T(advice.may_sample ? sample.text : NULL));
    }
}
