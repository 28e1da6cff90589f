#include "result/split_verdict.h"

#include "base/text.h"
#include "result/terms.h"

/* The width of a share's interval that goes without saying. */
#define NARROW_SHARE 0.1
/* Upper limits of long-range use that are worth quoting, as a share of the gain and in the split's unit. */
#define TIGHT_SHARE 0.25
#define TIGHT_NATS 0.01
/* By how much the other order must move a share to belong in the verdict. */
#define NOTABLE_SHIFT 0.1

/* As in 0.154 and 0.0061. A reliable gain must not read as 0.0000, so a tiny one gets two digits. */
static int decimals(double value)
{
    double size = fabs(value);
    if (size > 1e-9 && size < 0.00005)
        return 1 - (int)floor(log10(size));
    return size < 0.01 ? 4 : 3;
}

static et_phrase size_of(et_estimate nats, et_loss_unit unit)
{
    return et_estimate_phrase(nats, decimals(nats.value), et_words_for(unit)->name);
}

static void append_cause(et_phrase *causes, et_term term, const et_terms *terms)
{
    bool is_gain = !(terms->nats[term].value < 0);
    static const char *const phrases[ET_TERMS][2] = {
        [ET_MODEL] = {"a worse model at equal context", "a better model at equal context"},
        [ET_EARLY] = {"more early tokens", "early-token avoidance"},
        [ET_LONG_RANGE] = {"harm from context", "use of context"},
        [ET_BASELINE_BEYOND] = {"the baseline's use of context", "the baseline breaking"}};
    et_add_words(causes, "%s", phrases[term][is_gain]);
    if (term == ET_LONG_RANGE || term == ET_BASELINE_BEYOND)
        et_add_words(causes, " beyond %lld tokens", (long long)terms->horizon);
}

static bool is_notable(et_estimate nats)
{
    return fabs(nats.value) > 1e-6;
}

/* The terms that have a value other than 0, largest first. */
static size_t notable_terms(const et_terms *terms, et_term list[ET_TERMS])
{
    size_t count = 0;
    for (et_term term = 0; term < ET_TERMS; term++) {
        double size = fabs(terms->nats[term].value);
        if (!is_notable(terms->nats[term]))
            continue;
        size_t place = count++;
        for (; place && fabs(terms->nats[list[place - 1]].value) < size; place--)
            list[place] = list[place - 1];
        list[place] = term;
    }
    return count;
}

static const char *qualifier(et_standing standing)
{
    return standing == ET_ESTIMATED ? "an estimated " : "";
}

/* A share under 1% keeps a decimal, so that it does not read as none. */
static int percent_decimals(double share)
{
    return fabs(share) < 0.01;
}

/* "72%", with its interval unless it is measured and narrow. */
static et_phrase share_phrase(et_estimate share, et_standing standing)
{
    if (standing == ET_MEASURED && !(share.high - share.low > NARROW_SHARE))
        return et_phrase_of("%.*f%%", percent_decimals(share.value), 100 * share.value);
    int least = et_decimals_apart(100 * share.low, 100 * share.high, 0);
    return et_phrase_of("%s%.*f%% (%.*f to %.*f%%)", qualifier(standing),
                        ET_MAX(least, percent_decimals(share.value)), 100 * share.value,
                        ET_MAX(least, percent_decimals(share.low)), 100 * share.low,
                        ET_MAX(least, percent_decimals(share.high)), 100 * share.high);
}

/* A term whose interval holds 0 is left to say_long_range, if it is that one. */
static bool is_told_apart(const et_terms *terms, et_term term)
{
    return term == ET_LONG_RANGE && !et_excludes_zero(terms->nats[term]);
}

/* Percentages of a gain mean little when its parts pull both ways. */
static bool have_one_sign(const et_terms *terms)
{
    for (et_term term = 0; term < ET_TERMS; term++)
        if (is_notable(terms->nats[term]) && terms->nats[term].value * terms->total.value < 0)
            return false;
    return !(terms->unidentified.value * terms->total.value < 0);
}

/* A total that only just differs from 0 leaves a share's interval without an end. */
static bool have_bounded_shares(const et_terms *terms)
{
    for (et_term term = 0; term < ET_TERMS; term++)
        if (isinf(terms->shares[term].low) || isinf(terms->shares[term].high))
            return false;
    return et_excludes_zero(terms->total);
}

static void say_parts(et_result *result, const et_terms *terms)
{
    et_estimate total = terms->total;
    bool has_shares = have_bounded_shares(terms) && have_one_sign(terms);
    et_term list[ET_TERMS];
    et_phrase causes = {""};
    for (size_t i = 0, count = notable_terms(terms, list); i < count; i++) {
        et_term term = list[i];
        if (is_told_apart(terms, term))
            continue;
        if (has_shares) {
            et_add_words(&causes, ", %s %s", share_phrase(terms->shares[term], terms->standings[term]).text,
                         *causes.text ? "" : "is ");
        } else {
            et_add_words(&causes, "%s%s%s from ", *causes.text ? "; " : "", qualifier(terms->standings[term]),
                         size_of(terms->nats[term], terms->unit).text);
        }
        append_cause(&causes, term, terms);
    }
    if (*causes.text && has_shares)
        et_say(result, ET_VERDICT, "Of the %.*f %s %s%s.", decimals(total.value), fabs(total.value),
               et_words_for(terms->unit)->name, total.value > 0 ? "gained" : "lost", causes.text);
    else if (*causes.text)
        et_say(result, ET_VERDICT, "Counted in the candidate's favour, that is %s.", causes.text);
}

/* An interval that holds 0 still answers the question, if it is tight. */
static void say_long_range(et_result *result, const et_terms *terms)
{
    et_estimate nats = terms->nats[ET_LONG_RANGE], total = terms->total;
    et_standing standing = terms->standings[ET_LONG_RANGE];
    long long horizon = terms->horizon;
    if (standing > ET_ESTIMATED || !is_told_apart(terms, ET_LONG_RANGE))
        return;
    double most = nats.high / total.value;
    if (total.low > 0 && most < TIGHT_SHARE)
        et_say(result, ET_VERDICT, "Use of context beyond %lld tokens is at most %.*f%% of the gain: %s%s.",
               horizon, percent_decimals(most), 100 * most, qualifier(standing),
               size_of(nats, terms->unit).text);
    else if (nats.high < TIGHT_NATS)
        et_say(result, ET_VERDICT, "Use of context beyond %lld tokens gives at most %.*f %s: %s%s.", horizon,
               decimals(nats.high), nats.high, et_words_for(terms->unit)->name, qualifier(standing),
               size_of(nats, terms->unit).text);
    else
        et_say(result, ET_VERDICT,
               "This text is too little to tell whether context beyond %lld tokens helps: it gives %s%s.",
               horizon, qualifier(standing), size_of(nats, terms->unit).text);
}

static void say_unidentified(et_result *result, const et_terms *terms)
{
    et_term list[ET_TERMS];
    size_t count = 0;
    for (size_t i = 0; i < ET_TERMS; i++)
        if (terms->standings[et_shown_terms[i]] == ET_UNIDENTIFIED)
            list[count++] = et_shown_terms[i];
    et_phrase names = {""};
    for (size_t i = 0; i < count; i++) {
        const char *joint = i + 1 == count ? " and " : ", ";
        et_add_words(&names, "%s%s", i ? joint : "", et_term_name(list[i]));
    }
    if (count)
        et_say(result, ET_VERDICT,
               count > 1 ? "These runs cannot separate the terms %s, which together come to %s."
                         : "These runs cannot pin down %s, which leaves %s unexplained.",
               names.text, size_of(terms->unidentified, terms->unit).text);
}

static void say_total(et_result *result, const char *baseline, const char *candidate, const et_terms *terms)
{
    et_estimate total = terms->total;
    bool is_clear = et_excludes_zero(total), is_loss = is_clear && total.value < 0;
    et_phrase size = size_of(
        is_loss ? (et_estimate){-total.value, total.se, -total.high, -total.low, total.groups} : total,
        terms->unit);
    if (is_clear)
        et_say(result, ET_VERDICT, "%s is %s than %s by %s.", candidate, is_loss ? "worse" : "better",
               baseline, size.text);
    else if (isnan(total.low))
        et_say(result, ET_VERDICT, "There is too little text to tell %s from %s: the gain is %s.", candidate,
               baseline, size.text);
    else
        et_say(result, ET_VERDICT, "%s is not reliably better or worse than %s: the gain is %s.", candidate,
               baseline, size.text);
}

static bool orders_disagree(const et_split *split)
{
    const et_other_order *other = &split->other_order;
    const et_estimate *nats = split->terms.nats;
    if (!et_is_observed(other->standing))
        return false;
    double rest = fmax(fabs(nats[ET_LONG_RANGE].value), fabs(nats[ET_BASELINE_BEYOND].value));
    bool model_leads = fabs(nats[ET_MODEL].value) > fmax(fabs(nats[ET_EARLY].value), rest);
    bool early_leads = fabs(nats[ET_EARLY].value) > fmax(fabs(nats[ET_MODEL].value), rest);
    double model = fabs(other->model.nats.value), early = fabs(other->early.nats.value);
    return model_leads != (model > fmax(early, rest)) || early_leads != (early > fmax(model, rest)) ||
           fabs(other->interaction.share.value) >= NOTABLE_SHIFT;
}

static void say_own_gain(et_result *result, const et_split *split, const char *candidate)
{
    const et_terms *terms = &split->terms;
    et_portion own = split->own_gain;
    if (isnan(own.nats.value))
        return;
    et_standing standing = ET_MAX(terms->standings[ET_EARLY], terms->standings[ET_LONG_RANGE]);
    bool has_share = own.share.value >= 0 && own.share.value <= 1;
    et_phrase part =
        has_share ? share_phrase(own.share, standing) : size_of(terms->nats[ET_EARLY], terms->unit);
    et_say(
        result, ET_VERDICT,
        "From its own window in place of the baseline's, %s gains %s, of which %s is early-token avoidance.",
        candidate, size_of(own.nats, terms->unit).text, part.text);
}

static void say_other_order(et_result *result, const et_split *split)
{
    const et_other_order *other = &split->other_order;
    const et_terms *terms = &split->terms;
    et_phrase early = size_of(other->early.nats, terms->unit),
              model = size_of(other->model.nats, terms->unit);
    double shares[] = {other->early.share.value, other->model.share.value};
    if (shares[0] >= 0 && shares[1] >= 0 && shares[0] + shares[1] <= 1) {
        early = share_phrase(other->early.share, other->standing);
        model = share_phrase(other->model.share, other->standing);
    }
    et_say(result, ET_VERDICT,
           "That changes the model first, and the order matters: with the context changed first, under the "
           "baseline's model, early-token avoidance is %s and the model %s.",
           early.text, model.text);
}

void et_say_split(et_result *result, const char *baseline, const char *candidate, const et_terms *terms,
                  const et_split *split)
{
    bool tells_orders = split && orders_disagree(split);
    say_total(result, baseline, candidate, terms);
    if (tells_orders)
        say_own_gain(result, split, candidate);
    say_parts(result, terms);
    if (tells_orders)
        say_other_order(result, split);
    say_long_range(result, terms);
    say_unidentified(result, terms);
}
