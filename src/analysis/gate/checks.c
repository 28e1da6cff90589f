#include "analysis/gate/checks.h"

#include "base/text.h"

#define MOST_MISSING 0.01
#define ADD_DETAIL(check, ...) et_append((check)->detail, sizeof(check)->detail, __VA_ARGS__)

enum { MOST_NAMED_BINS = 6 };

static void add_percentage(et_finished_check *check, double change, const char *after)
{
    bool has_plus = !signbit(change) && !isinf(100 * change);
    ADD_DETAIL(check, "%s%s%%%s", has_plus ? "+" : "", et_number_phrase(100 * change, 2).text, after);
}

static void add_percentages(et_finished_check *check)
{
    et_estimate change = check->estimate;
    add_percentage(check, change.value, isnan(change.low) ? ", on too little text for an interval" : " (");
    if (isnan(change.low))
        return;
    add_percentage(check, change.low, " to ");
    add_percentage(check, change.high, ")");
}

static void check_overall(et_finished_check *check, const et_change *change, bool is_increase)
{
    check->estimate = et_relative_change(change->whole.rise);
    check->limit *= is_increase ? 1 : -1;
    check->outcome = (is_increase ? et_judge_at_most : et_judge_at_least)(check->estimate, check->limit);
    ADD_DETAIL(check, "perplexity changes by ");
    add_percentages(check);
    ADD_DETAIL(check, "; the limit is %+g%%", 100 * check->limit);
    if (!is_increase && check->outcome == ET_FAILED)
        ADD_DETAIL(check, ". Look for a leak of future tokens");
}

static void add_range(et_finished_check *check, const et_change_bin *bin)
{
    ADD_DETAIL(check, "%s", et_range_phrase(bin->from, "-", bin->to).text);
}

static et_outcome judge_bin(const et_change_bin *bin, double limit)
{
    return et_judge_at_most(et_relative_change(bin->rise), limit);
}

/* Names the bins that decide the outcome. Returns the worst of them. */
static const et_change_bin *name_bins(et_finished_check *check, const et_change *change)
{
    const et_change_bin *worst = NULL;
    size_t count = 0;
    for (const et_change_bin *bin = change->by_bin.at; bin < change->by_bin.at + change->by_bin.count;
         bin++) {
        if (judge_bin(bin, check->limit) != check->outcome)
            continue;
        if (!worst || !worst->tokens || bin->rise.value > worst->rise.value)
            worst = bin;
        if (check->outcome == ET_PASSED || ++count > MOST_NAMED_BINS)
            continue;
        ADD_DETAIL(check, "%s",
                   count > 1                     ? ", "
                   : check->outcome == ET_FAILED ? "over the limit at context "
                                                 : "undecided at context ");
        add_range(check, bin);
        ADD_DETAIL(check, "%s", bin->tokens ? "" : " (empty)");
    }
    if (count > MOST_NAMED_BINS)
        ADD_DETAIL(check, " and %zu more", count - MOST_NAMED_BINS);
    return worst;
}

static void check_bins(et_finished_check *check, const et_change *change)
{
    check->outcome = change->whole.tokens ? ET_PASSED : ET_LACKS_EVIDENCE;
    for (size_t i = 0; i < change->by_bin.count; i++)
        check->outcome = et_worse_outcome(check->outcome, judge_bin(&change->by_bin.at[i], check->limit));
    const et_change_bin *worst = name_bins(check, change);
    if (worst && worst->tokens) {
        check->estimate = et_relative_change(worst->rise);
        ADD_DETAIL(check, "%sthe worst bin is ", *check->detail ? "; " : "");
        add_range(check, worst);
        ADD_DETAIL(check, ", with ");
        add_percentages(check);
    }
    ADD_DETAIL(check, "; the limit is %+g%%", 100 * check->limit);
}

static bool is_measured(et_finished_check *check, const et_split *split, et_term term)
{
    et_standing standing = split->terms.standings[term];
    if (standing > ET_SAMPLED)
        ADD_DETAIL(check, "%s is %s, and only a measured term can decide", et_term_name(term),
                   et_standing_name(standing));
    return standing <= ET_SAMPLED;
}

static void check_long_range(et_finished_check *check, const et_split *split)
{
    if (!is_measured(check, split, ET_LONG_RANGE))
        return;
    et_estimate nats = check->estimate = split->terms.nats[ET_LONG_RANGE];
    check->outcome = et_judge_at_least(nats, check->limit);
    ADD_DETAIL(check, "context beyond %lld gains %s; the limit is %g", (long long)split->terms.horizon,
               et_estimate_phrase(nats, 4, "nats").text, check->limit);
}

static void check_early_share(et_finished_check *check, const et_split *split)
{
    if (!is_measured(check, split, ET_EARLY))
        return;
    /* As a share of a loss, early-token avoidance would be negative and pass. */
    if (!(split->terms.total.low > 0)) {
        ADD_DETAIL(check, "the candidate is not reliably better, so there is no gain to take a share of");
        return;
    }
    et_estimate share = check->estimate = split->terms.shares[ET_EARLY];
    check->outcome = et_judge_at_most(share, check->limit);
    ADD_DETAIL(check, "early-token avoidance is %.1f%% of the gain (%.1f%% to %.1f%%); the limit is %g%%",
               100 * share.value, 100 * share.low, 100 * share.high, 100 * check->limit);
}

et_finished_check et_run_check(et_check_kind kind, double limit, const et_change *change,
                               const et_split *split)
{
    et_finished_check check = {et_check_name(kind), ET_LACKS_EVIDENCE, ET_NO_ESTIMATE, limit, ""};
    if (kind == ET_MIN_LONG_RANGE)
        check_long_range(&check, split);
    else if (kind == ET_MAX_EARLY_SHARE)
        check_early_share(&check, split);
    else if (kind == ET_MAX_BIN_INCREASE)
        check_bins(&check, change);
    else if (change->whole.tokens)
        check_overall(&check, change, kind == ET_MAX_INCREASE);
    else
        ADD_DETAIL(&check, "the runs share no token");
    return check;
}

et_finished_check et_check_coverage(double shared, double baseline)
{
    double missing = (baseline - shared) / baseline;
    et_finished_check check = {"coverage", missing <= MOST_MISSING ? ET_PASSED : ET_LACKS_EVIDENCE,
                               ET_NO_ESTIMATE, MOST_MISSING, ""};
    check.estimate.value = missing;
    if (missing > 0)
        ADD_DETAIL(&check,
                   "the candidate lacks %.0f of the baseline's %.0f tokens (%.3g%%); the limit is %g%%",
                   baseline - shared, baseline, 100 * missing, 100 * MOST_MISSING);
    else
        ADD_DETAIL(&check, "the candidate has all %.0f of the baseline's tokens", baseline);
    return check;
}
