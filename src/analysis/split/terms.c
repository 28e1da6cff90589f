/* From the sums of a split's pass to its terms, their intervals and their standing. */
#include "analysis/split/pass.h"

#include "api/options.h"
#include "base/kernels.h"

#include <stdlib.h>

/* An estimate whose interval is wider than both this and twice the total says nothing. */
#define USEFUL_WIDTH_NATS 0.1
/* A rise smaller than this can come from the mix of tokens in a bin. */
#define TURN_NATS 0.25
enum { FIRST_TURN = 9 }; /* before that context, a rise is a document's stock opening coming to an end */

/* The statistics, after the terms. */
enum { SHARES = ET_TERMS, TOTAL = 2 * ET_TERMS, REMAINDER, STATISTICS };

typedef struct splitter {
    const et_split_pass *pass;
    size_t first;          /* the horizon's columns */
    unsigned fitted;       /* a bit for each term */
    unsigned unidentified; /* likewise */
    const double *whole;
    et_fit fit;
} splitter;

/* The fitted term that is whatever the others leave: early if it can be. */
static et_term rest_term(unsigned fitted)
{
    return fitted >> ET_EARLY & 1 ? ET_EARLY : (et_term)__builtin_ctz(fitted);
}

/* The weights of the coefficients in the total of some terms' parts. */
static void part_weights(const splitter *self, unsigned terms, double *weights)
{
    memset(weights, 0, self->pass->design.size * sizeof *weights);
    for (et_term term = 0; term < ET_TERMS; term++) {
        const et_part *part = &self->pass->design.parts[self->pass->part_of[term]];
        if (terms >> term & 1)
            memcpy(weights + part->first, et_fit_totals(&self->fit) + part->first,
                   part->spline.size * sizeof *weights);
    }
}

static void find_terms(void *user, const double *sums, double *values)
{
    splitter *self = user;
    const et_split_pass *pass = self->pass;
    double tokens = sums[ET_SHARED], total = (sums[ET_SHARED_LOSS] - sums[ET_SHARED_LOSS + 1]) / tokens,
           rest = total;
    if (self->fitted)
        et_fit_solve(&self->fit, &pass->design, sums + pass->first_fit, self->whole + pass->first_fit);
    for (et_term term = 0; term < ET_TERMS; term++) {
        values[term] = sums[self->first + term] / tokens;
        if (self->fitted >> term & 1) {
            double weights[ET_MOST_COEFFICIENTS];
            part_weights(self, 1U << term, weights);
            values[term] = et_dot(weights, self->fit.coefficients, pass->design.size) / tokens;
        }
        rest -= values[term];
    }
    if (self->fitted)
        values[rest_term(self->fitted)] += rest;
    values[TOTAL] = values[REMAINDER] = total;
    for (et_term term = 0; term < ET_TERMS; term++) {
        values[SHARES + term] = values[term] / total;
        values[REMAINDER] -= self->unidentified >> term & 1 ? 0 : values[term];
    }
}

static unsigned undetermined_terms(splitter *self)
{
    const et_split_pass *pass = self->pass;
    unsigned undetermined = 0;
    et_fit_solve(&self->fit, &pass->design, self->whole + pass->first_fit, self->whole + pass->first_fit);
    for (et_term term = 0; term < ET_TERMS; term++) {
        double weights[ET_MOST_COEFFICIENTS];
        unsigned bit = 1U << term;
        part_weights(self, term == rest_term(self->fitted) ? self->fitted & ~bit : self->fitted & bit,
                     weights);
        undetermined |= et_fit_determines(&self->fit, weights) ? 0 : bit;
    }
    return undetermined;
}

/* What a stand-in is predicted to add to a loss of the chain, from 0 to ET_TERMS: its shortfall times the
 * slope just below it. A shortfall counts half a token more, which makes a stride of K/8 half of that slope's
 * run. */
static double stand_in_bias(const double *sums, size_t place, double tokens)
{
    if (place == 0 || place == ET_TERMS || !(sums[ET_SHORTFALLS + place - 1] > 0) ||
        isinf(sums[ET_SHORTFALLS + place - 1]))
        return 0;
    const double *own = sums + ET_SLOPES + (place > 1 ? 2 : 0),
                 *other = sums + ET_SLOPES + (place > 1 ? 0 : 2);
    const double *slope = own[1] ? own : other;
    return (sums[ET_SHORTFALLS + place - 1] + sums[ET_BEYOND + (place == ET_TERMS - 1)] / 2) / tokens *
           slope[0] / slope[1];
}

static void widen(et_estimate *estimate, double bias)
{
    estimate->low -= bias > 0 ? bias : 0;
    estimate->high -= bias < 0 ? bias : 0;
}

static bool jackknife(splitter *self, et_estimate estimates[STATISTICS])
{
    const et_paired *paired = &self->pass->split->paired;
    return et_jackknife(et_scan_groups(paired->scan), self->pass->first_distance, ET_SHARED, find_terms, self,
                        et_option_confidence(paired->options), estimates, STATISTICS);
}

static bool find_standings(splitter *self, et_estimate estimates[STATISTICS])
{
    self->unidentified = self->fitted ? undetermined_terms(self) : 0;
    for (et_term term = 0; term < ET_TERMS && !self->fitted; term++)
        self->unidentified |= (unsigned)isnan(self->whole[self->first + term]) << term;
    unsigned before = self->unidentified;
    if (!jackknife(self, estimates))
        return false;
    for (et_term term = 0; term < ET_TERMS; term++) {
        double width = estimates[term].high - estimates[term].low;
        if (!(width <= fmax(2 * fabs(estimates[TOTAL].value), USEFUL_WIDTH_NATS)))
            self->unidentified |= self->fitted & 1U << term;
    }
    return self->unidentified == before || jackknife(self, estimates);
}

static et_terms make_terms(const splitter *self, int64_t horizon, const et_estimate estimates[STATISTICS])
{
    const double *sums = self->whole + self->first;
    double tokens = self->whole[ET_SHARED];
    et_terms terms = {.horizon = horizon};
    for (et_term term = 0; term < ET_TERMS; term++) {
        et_standing standing = self->unidentified >> term & 1 ? ET_UNIDENTIFIED
                               : self->fitted >> term & 1     ? ET_ESTIMATED
                                                              : ET_MEASURED;
        terms.standings[term] = term == ET_LONG_RANGE && !sums[ET_BEYOND + 1] ? ET_UNTESTED : standing;
        terms.nats[term] = standing == ET_UNIDENTIFIED ? ET_NO_ESTIMATE : estimates[term];
        bool has_share = terms.standings[term] <= ET_ESTIMATED && et_excludes_zero(estimates[TOTAL]);
        terms.shares[term] = has_share ? estimates[SHARES + term] : ET_NO_ESTIMATE;
        double bias = stand_in_bias(sums, term, tokens) - stand_in_bias(sums, term + 1, tokens);
        widen(&terms.nats[term], bias);
        widen(&terms.shares[term], bias / estimates[TOTAL].value);
    }
    if (terms.standings[ET_LONG_RANGE] == ET_UNTESTED)
        terms.nats[ET_LONG_RANGE] = (et_estimate){0, NAN, NAN, NAN, 0};
    return terms;
}

static bool conclude_terms(splitter *self)
{
    const et_split_plan *plan = &self->pass->plan;
    et_split *split = self->pass->split;
    for (size_t i = 0; i < plan->horizon_count; i++) {
        et_estimate estimates[STATISTICS];
        self->first = et_horizon_column(i);
        self->fitted = i ? 0 : plan->fitted;
        if (!find_standings(self, estimates))
            return false;
        et_terms terms = make_terms(self, plan->horizons[i], estimates);
        if (i == 0) {
            split->terms = terms;
            split->total = estimates[TOTAL];
            split->unidentified = self->unidentified ? estimates[REMAINDER] : ET_NO_ESTIMATE;
        } else if (!self->unidentified) {
            split->others[split->other_count++] = terms;
        }
    }
    const double *sums = self->whole + et_horizon_column(0);
    for (size_t place = 1; place < ET_TERMS; place++)
        split->has_stand_in |= stand_in_bias(sums, place, 1) != 0;
    split->stand_in_bias = stand_in_bias(sums, ET_LONG_RANGE, split->tokens);
    return true;
}

/* Each of two means is a sum and a count. */
static void difference_of_means(void *columns, const double *sums, double *value)
{
    const size_t *at = columns;
    *value = sums[at[0]] / sums[at[1]] - sums[at[2]] / sums[at[3]];
}

static bool conclude_bins(const et_split_pass *pass, const et_groups *groups, double confidence)
{
    et_split *split = pass->split;
    int64_t largest = et_scan_facts(split->paired.scan, 1)->selected_largest;
    for (size_t bin = 0, first = pass->first_bin; first < groups->width; bin++, first += ET_BIN_SUMS) {
        double tokens = et_total(groups, first + ET_BIN_TOKENS);
        et_gain_bin row = {et_bin_first(&pass->bins, bin),
                           et_bin_shown_last(&pass->bins, bin, largest),
                           tokens,
                           et_total(groups, first + ET_BIN_LOSS) / tokens,
                           et_total(groups, first + ET_BIN_LOSS + 1) / tokens,
                           et_ratio_difference(groups, first + ET_BIN_LOSS, first + ET_BIN_LOSS + 1,
                                               first + ET_BIN_TOKENS, confidence)};
        if (tokens && !et_push(&split->bins, row))
            return false;
    }
    return true;
}

/* The first context whose bin is reliably and materially worse than the one before. A sliding run has short
 * contexts only at its documents' openings, which are often easy, so it shows no turn. */
static int64_t find_turn(const et_split_pass *pass, size_t side, size_t sum, size_t count, double confidence)
{
    const et_paired *paired = &pass->split->paired;
    const et_groups *groups = et_scan_groups(paired->scan);
    et_run_protocol protocol = et_protocol_of(paired->dumps[side], et_scan_facts(paired->scan, side));
    size_t bin = et_bin_of(&pass->bins, FIRST_TURN - 1) + 1;
    for (size_t first = pass->first_bin + bin * ET_BIN_SUMS; first < groups->width;
         bin++, first += ET_BIN_SUMS) {
        size_t columns[] = {first + sum, first + count, first - ET_BIN_SUMS + sum,
                            first - ET_BIN_SUMS + count};
        et_estimate rise;
        difference_of_means(columns, groups->total, &rise.value);
        if (protocol.stride >= protocol.window && rise.value > TURN_NATS &&
            et_jackknife(groups, first + ET_BIN_SUMS, ET_SHARED, difference_of_means, columns, confidence,
                         &rise, 1) &&
            rise.low > TURN_NATS)
            return et_bin_first(&pass->bins, bin);
    }
    return 0;
}

int et_split_conclude(const et_split_pass *pass, et_error *error)
{
    et_split *split = pass->split;
    const et_groups *groups = et_scan_groups(split->paired.scan);
    double confidence = et_option_confidence(split->paired.options);
    split->tokens = et_total(groups, ET_SHARED);
    split->documents = (double)groups->documents;
    for (size_t side = 0; side < 2; side++) {
        double shared = et_total(groups, ET_SHARED_LOSS + side);
        split->shared_loss[side] = shared / split->tokens;
        split->own_loss[side] = (shared + et_grand_total(groups, ET_UNSHARED_LOSS + side)) /
                                (double)et_scan_facts(split->paired.scan, side)->selected;
    }
    if (pass->plan.is_untested) {
        split->turns[0] = find_turn(pass, 0, ET_BIN_OWN_LOSS, ET_BIN_OWN_TOKENS, confidence);
        split->turns[1] = find_turn(pass, 1, ET_BIN_LOSS + 1, ET_BIN_TOKENS, confidence);
    }
    splitter *self = malloc(sizeof *self);
    if (self) {
        self->pass = pass;
        self->whole = groups->total;
    }
    bool has_memory = self && conclude_terms(self) && conclude_bins(pass, groups, confidence);
    free(self);
    return has_memory ? 0 : et_fail_memory(error);
}
