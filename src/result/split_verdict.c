#include "result/split_verdict.h"

#include "analysis/common/nearest.h"
#include "analysis/split/advice.h"
#include "base/text.h"
#include "result/runs.h"
#include "result/terms.h"

enum { SENTENCE_SIZE = 1024 };

/* As in 0.154 and 0.0061. A reliable gain must not read as 0.0000, so a tiny one gets two digits. */
static int decimals(double value)
{
    double size = fabs(value);
    if (size > 1e-9 && size < 0.00005)
        return 1 - (int)floor(log10(size));
    return size < 0.01 ? 4 : 3;
}

static et_phrase size_of(et_estimate nats)
{
    return et_estimate_phrase(nats, decimals(nats.value), "nats");
}

static void append_cause(char *text, et_term term, const et_terms *terms)
{
    bool is_gain = !(terms->nats[term].value < 0);
    static const char *const phrases[ET_TERMS][2] = {
        [ET_MODEL] = {"a worse model at equal context", "a better model at equal context"},
        [ET_EARLY] = {"more early tokens", "early-token avoidance"},
        [ET_LONG_RANGE] = {"harm from context", "use of context"},
        [ET_BASELINE_BEYOND] = {"the baseline's use of context", "the baseline breaking"}};
    et_append(text, SENTENCE_SIZE, "%s", phrases[term][is_gain]);
    if (term == ET_LONG_RANGE || term == ET_BASELINE_BEYOND)
        et_append(text, SENTENCE_SIZE, " beyond %lld tokens", (long long)terms->horizon);
}

/* The terms that have a value other than 0, largest first. */
static size_t notable_terms(const et_terms *terms, et_term list[ET_TERMS])
{
    size_t count = 0;
    for (et_term term = 0; term < ET_TERMS; term++) {
        double size = fabs(terms->nats[term].value);
        if (!(size > 1e-6))
            continue;
        size_t place = count++;
        for (; place && fabs(terms->nats[list[place - 1]].value) < size; place--)
            list[place] = list[place - 1];
        list[place] = term;
    }
    return count;
}

static void say_shares(et_result *result, const et_terms *terms)
{
    et_estimate total = terms->total;
    et_term list[ET_TERMS];
    size_t count = notable_terms(terms, list);
    char text[SENTENCE_SIZE] = "";
    for (size_t i = 0; i < count; i++) {
        bool is_estimate = terms->standings[list[i]] == ET_ESTIMATED;
        double share = 100 * terms->shares[list[i]].value;
        et_append(text, sizeof text, ", %s%.*f%% %s", is_estimate ? "an estimated " : "", fabs(share) < 1,
                  share, i ? "" : "is ");
        append_cause(text, list[i], terms);
    }
    if (count)
        et_say(result, ET_VERDICT, "Of the %.*f nats %s%s.", decimals(total.value), fabs(total.value),
               total.value > 0 ? "gained" : "lost", text);
}

/* Names each term whose interval does, or does not, hold 0. */
static void say_terms_apart(et_result *result, const et_terms *terms, bool clear_of_zero)
{
    et_term list[ET_TERMS];
    for (size_t i = 0, count = notable_terms(terms, list); i < count; i++) {
        if (et_excludes_zero(terms->nats[list[i]]) != clear_of_zero)
            continue;
        char cause[SENTENCE_SIZE] = "";
        append_cause(cause, list[i], terms);
        et_phrase size = size_of(terms->nats[list[i]]);
        const char *how = terms->standings[list[i]] == ET_ESTIMATED ? "an estimated " : "";
        if (clear_of_zero)
            et_say(result, ET_VERDICT, "There is evidence for %s: %s%s.", cause, how, size.text);
        else
            et_say(result, ET_VERDICT, "The evidence for %s is inconclusive: %s%s.", cause, how, size.text);
    }
}

static void say_unidentified(et_result *result, const et_terms *terms)
{
    char names[SENTENCE_SIZE] = "";
    size_t count = 0;
    for (size_t i = 0; i < ET_TERMS; i++)
        if (terms->standings[et_shown_terms[i]] == ET_UNIDENTIFIED)
            et_append(names, sizeof names, "%s%s", count++ ? " and " : "", et_term_name(et_shown_terms[i]));
    if (count)
        et_say(result, ET_VERDICT,
               count > 1 ? "These runs cannot separate %s, which together come to %s."
                         : "These runs cannot pin down %s, which leaves %s unexplained.",
               names, size_of(terms->unidentified).text);
}

void et_say_split(et_result *result, const char *baseline, const char *candidate, const et_terms *terms)
{
    et_estimate total = terms->total;
    bool is_clear = et_excludes_zero(total), is_loss = is_clear && total.value < 0;
    et_phrase size = size_of(
        is_loss ? (et_estimate){-total.value, total.se, -total.high, -total.low, total.groups} : total);
    if (is_clear)
        et_say(result, ET_VERDICT, "%s is %s than %s by %s.", candidate, is_loss ? "worse" : "better",
               baseline, size.text);
    else if (isnan(total.low))
        et_say(result, ET_VERDICT, "There is too little text to tell %s from %s: the gain is %s.", candidate,
               baseline, size.text);
    else
        et_say(result, ET_VERDICT, "%s is not reliably better or worse than %s: the gain is %s.", candidate,
               baseline, size.text);
    if (terms->standings[ET_LONG_RANGE] != ET_UNTESTED) {
        if (is_clear)
            say_shares(result, terms);
        say_terms_apart(result, terms, !is_clear);
    }
    say_unidentified(result, terms);
}

static void say_untested(et_result *result, const et_split *split, const et_name *names)
{
    et_say(result, ET_VERDICT,
           "The split was not tested: no context of the candidate's exceeds the horizon of %lld. Score it at "
           "a longer window or, if either model was trained at a shorter length, give train_length= or "
           "--horizon, since a baseline that breaks would pass for a better candidate.",
           (long long)split->terms.horizon);
    for (size_t side = 0; side < 2; side++)
        if (split->turns[side])
            et_say(result, ET_VERDICT, "The loss of %s turns upward at context %lld.",
                   et_run_name(names, &split->base.runs[side]), (long long)split->turns[side]);
}

static void say_stand_in(et_result *result, const et_split *split)
{
    long long horizon = split->terms.horizon, least = et_least_stand_in(horizon);
    char cost[SENTENCE_SIZE] = "";
    if (isnan(split->stand_in_bias))
        et_append(cost, sizeof cost,
                  " That moves a little from early to long_range, which a run with all positions kept would "
                  "let the intervals allow for.");
    else if (split->stand_in_bias != 0)
        et_append(cost, sizeof cost,
                  " That moves an estimated %.4f nats to long_range, and the intervals are widened by it.",
                  split->stand_in_bias);
    et_say(result, ET_NOTE, "Contexts from %lld to %lld stand for the horizon.%s", least, horizon, cost);
    et_say(result, ET_METHOD,
           "A token's loss at the horizon was taken at its largest available context from %lld to %lld.",
           least, horizon);
}

void et_say_limits(et_result *result, const et_split *split, const et_terms *terms, const et_name *names)
{
    if (terms->standings[ET_LONG_RANGE] == ET_UNTESTED)
        say_untested(result, split, names);
    if (split->has_stand_in)
        say_stand_in(result, split);
    for (et_term term = 0; term < ET_TERMS; term++)
        if (terms->standings[term] == ET_ESTIMATED) {
            et_say(result, ET_NOTE,
                   "Estimated terms come from a spline fit, and their intervals assume that loss is smooth "
                   "just below the horizon.");
            et_say(result, ET_METHOD,
                   "Terms marked as estimated come from a least-squares fit of the per-token gain on "
                   "B-splines in log context, which assumes that loss is smooth just below the horizon.");
        }
    et_advice advice = et_advise(split, terms);
    for (size_t i = 0; i < advice.count; i++)
        et_say(result, ET_VERDICT,
               "%s add a run of the %s at window %lld and stride %lld, keeping all positions and starting "
               "windows up to each document's end.",
               i ? "Also" : "To measure every term,",
               advice.runs[i].model == ET_OF_BASELINE ? "baseline" : "candidate",
               (long long)advice.runs[i].window, (long long)advice.runs[i].stride);
}
