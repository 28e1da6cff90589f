#include "result/gate_checks.h"

#include "base/text.h"
#include "result/common_text.h"
#include "result/measure.h"
#include "result/terms.h"

enum { MOST_NAMED_BINS = 6 };

const char *et_check_name(et_check_kind kind)
{
    static const char *const names[] = {[ET_MAX_INCREASE] = "max-increase",
                                        [ET_MAX_BIN_INCREASE] = "max-bin-increase",
                                        [ET_MAX_DECREASE] = "max-decrease",
                                        [ET_MIN_LONG_RANGE] = "min-long-range",
                                        [ET_MAX_EARLY_SHARE] = "max-early-share",
                                        [ET_MAX_KL] = "max-kl",
                                        [ET_MAX_BIN_KL] = "max-bin-kl",
                                        [ET_MIN_AGREEMENT] = "min-agreement",
                                        [ET_MIN_BIN_AGREEMENT] = "min-bin-agreement",
                                        [ET_COVERAGE] = "coverage"};
    return names[kind];
}

const char *et_outcome_name(et_outcome outcome)
{
    if (outcome == ET_LACKS_EVIDENCE)
        return "lacks evidence";
    return outcome == ET_PASSED ? "pass" : "fail";
}

static void say_percentage(et_phrase *words, const char *before, double change)
{
    bool has_plus = !signbit(change) && !isinf(100 * change);
    et_add_words(words, "%s%s%s%%", before, has_plus ? "+" : "", et_number_phrase(100 * change, 2).text);
}

static void say_change(et_phrase *words, const char *before, et_estimate change)
{
    say_percentage(words, before, change.value);
    if (isnan(change.low)) {
        et_add_words(words, ", on too little text for an interval");
        return;
    }
    say_percentage(words, " (", change.low);
    say_percentage(words, " to ", change.high);
    et_add_words(words, ")");
}

static void explain_overall(et_phrase *words, const et_gate_check *check, const et_judgement *judgement)
{
    if (!judgement->tokens) {
        et_add_words(words, "the runs share no token");
        return;
    }
    say_change(words,
               judgement->unit == ET_BITS_PER_BYTE ? "bits per byte change by " : "perplexity changes by ",
               check->estimate);
    et_add_words(words, "; the limit is %+g%%", 100 * check->limit);
    if (check->kind == ET_MAX_DECREASE && check->outcome == ET_FAILED)
        et_add_words(words, ". Look for a leak of future tokens");
}

/* Of the bins with that outcome that end after a context, the one that starts first; or NULL. */
static const et_change_bin *next_bin(const et_change *change, et_outcome outcome, int64_t after)
{
    const et_change_bin *first = NULL;
    for (const et_change_bin *bin = change->bins.at; bin < change->bins.at + change->bins.count; bin++)
        if (bin->outcome == outcome && bin->to > after && (!first || bin->from < first->from))
            first = bin;
    return first;
}

/* Bins and quarter doublings that overlap are named as one range. */
static void name_deciding_bins(et_phrase *words, const et_gate_check *check, const et_change *change)
{
    const char *failing =
        check->kind == ET_MIN_BIN_AGREEMENT ? "under the limit at context " : "over the limit at context ";
    const char *before = check->outcome == ET_FAILED ? failing : "undecided at context ";
    size_t count = 0;
    for (const et_change_bin *bin = next_bin(change, check->outcome, 0); bin;) {
        et_change_bin range = *bin;
        while ((bin = next_bin(change, check->outcome, range.to)) && bin->from <= range.to) {
            range.to = bin->to;
            range.tokens += bin->tokens;
        }
        if (++count > MOST_NAMED_BINS)
            continue;
        et_add_words(words, "%s%s%s", before, et_range_phrase(range.from, "-", range.to).text,
                     range.tokens ? "" : " (empty)");
        before = ", ";
    }
    if (count > MOST_NAMED_BINS)
        et_add_words(words, " and %zu more", count - MOST_NAMED_BINS);
    if (count)
        et_add_words(words, "; ");
}

static void explain_bins(et_phrase *words, const et_gate_check *check, const et_judgement *judgement)
{
    const et_change_bin *worst = check->worst_bin;
    if (check->outcome != ET_PASSED)
        name_deciding_bins(words, check, judgement->change);
    if (worst) {
        et_add_words(words, "the worst bin is %s", et_range_phrase(worst->from, "-", worst->to).text);
        say_change(words, ", with ", check->estimate);
        et_add_words(words, "; ");
    }
    et_add_words(words, "the limit is %+g%%", 100 * check->limit);
}

static void explain_no_measure(et_phrase *words, et_field field, const et_judgement *judgement)
{
    if (judgement->text)
        et_add_words(
            words,
            "the candidate has another tokenizer than the baseline, so their predictions do not compare");
    else
        et_add_words(
            words,
            "the candidate has no %s; name its column with %s=NAME, or record it with earlytok score %s",
            et_field_name(field), et_field_name(field), et_option_that_records(field));
}

static void explain_measure(et_phrase *words, const et_gate_check *check, const et_judgement *judgement)
{
    const et_change *change = et_change_of_check(judgement, check->kind);
    et_field field = et_measure_of_check(check->kind);
    if (!change) {
        explain_no_measure(words, field, judgement);
        return;
    }
    if (!judgement->tokens) {
        et_add_words(words, "the runs share no token");
        return;
    }
    bool is_by_bin = check->kind == ET_MAX_BIN_KL || check->kind == ET_MIN_BIN_AGREEMENT;
    const et_change_bin *worst = check->worst_bin;
    et_phrase mean = et_mean_measure_phrase(field, check->estimate);
    if (is_by_bin && check->outcome != ET_PASSED)
        name_deciding_bins(words, check, change);
    if (worst)
        et_add_words(words, "the worst bin is %s, with %s; ",
                     et_range_phrase(worst->from, "-", worst->to).text, mean.text);
    if (!is_by_bin)
        et_add_words(words, "%s is %s; ", et_words_for_measure(&(et_measure){.field = field}).noun,
                     mean.text);
    et_add_words(words, "the limit is %s", et_measure_phrase(field, check->limit).text);
}

static void explain_term(et_phrase *words, const et_gate_check *check, const et_terms *terms, et_term term)
{
    et_estimate found = check->estimate;
    if (!et_is_observed(terms->standings[term]))
        et_add_words(words, "%s is %s, and only a measured or sampled term can decide", et_term_name(term),
                     et_standing_name(terms->standings[term]));
    else if (term == ET_LONG_RANGE)
        et_add_words(words, "context beyond %lld gains %s; the limit is %g", (long long)terms->horizon,
                     et_estimate_phrase(found, 4, et_words_for(terms->unit)->name).text, check->limit);
    else if (isnan(found.value))
        et_add_words(words, "the candidate is not reliably better, so there is no gain to take a share of");
    else
        et_add_words(words,
                     "early-token avoidance is %.1f%% of the gain (%.1f%% to %.1f%%); the limit is %g%%",
                     100 * found.value, 100 * found.low, 100 * found.high, 100 * check->limit);
}

static void explain_pattern(et_phrase *words, const et_missing *pattern)
{
    if (!pattern->context_count) {
        et_add_words(words, "they are %.1f nats harder than the rest", pattern->excess_loss);
        return;
    }
    et_phrase range = et_range_phrase(pattern->from, "-", pattern->to);
    if ((int64_t)pattern->context_count == pattern->to - pattern->from + 1)
        et_add_words(words, "they gather at context %s", range.text);
    else
        et_add_words(words, "they gather at %zu contexts within %s", pattern->context_count, range.text);
}

static void explain_common_text(et_phrase *words, const et_gate_check *check, const et_common_text *text)
{
    if (!check->estimate.value) {
        et_add_words(words, "both runs have all %.0f bytes", text->bytes);
        return;
    }
    et_add_words(
        words,
        "%.3g%% of the baseline's bytes and %.3g%% of the candidate's are left out, since %s; the limit is "
        "%g%%",
        100 * et_share_left_out(text, 0), 100 * et_share_left_out(text, 1), et_left_out_phrase(text).text,
        100 * check->limit);
    if (check->outcome != ET_PASSED && text->cut_documents)
        et_add_words(words, ". Cut both at the same byte, as --max-bytes does");
}

static void explain_coverage(et_phrase *words, const et_gate_check *check, const et_judgement *judgement)
{
    static const char *const sides[] = {"baseline", "candidate"};
    if (!check->estimate.value) {
        et_add_words(words, "the candidate has all %.0f of the baseline's tokens", judgement->tokens);
        return;
    }
    for (size_t side = 0; side < 2; side++) {
        double scored = (double)judgement->pair->runs[side].facts.selected,
               missing = scored - judgement->tokens;
        if (missing)
            et_add_words(words, "the %s lacks %.0f of the %s's %.0f tokens (%.3g%%); ", sides[!side], missing,
                         sides[side], scored, 100 * missing / scored);
    }
    if (judgement->pattern) {
        explain_pattern(words, judgement->pattern);
        et_add_words(words, ", and no pattern passes");
    } else {
        et_add_words(words, "the limit is %g%%", 100 * check->limit);
    }
}

et_phrase et_explain_check(const et_gate_check *check, const et_judgement *judgement)
{
    et_phrase words = {""};
    switch (check->kind) {
    case ET_MAX_INCREASE:
    case ET_MAX_DECREASE:
        explain_overall(&words, check, judgement);
        break;
    case ET_MAX_BIN_INCREASE:
        explain_bins(&words, check, judgement);
        break;
    case ET_MIN_LONG_RANGE:
        explain_term(&words, check, &judgement->split->terms, ET_LONG_RANGE);
        break;
    case ET_MAX_EARLY_SHARE:
        explain_term(&words, check, &judgement->split->terms, ET_EARLY);
        break;
    case ET_MAX_KL:
    case ET_MAX_BIN_KL:
    case ET_MIN_AGREEMENT:
    case ET_MIN_BIN_AGREEMENT:
        explain_measure(&words, check, judgement);
        break;
    case ET_COVERAGE:
        if (!et_has_baseline(judgement))
            et_add_words(&words, "%.3g%% of its scores were dropped; give a baseline to judge that by",
                         100 * check->estimate.value);
        else if (judgement->text)
            explain_common_text(&words, check, judgement->text);
        else
            explain_coverage(&words, check, judgement);
        break;
    }
    return words;
}
