#include "analysis/split/figures.h"

#include "analysis/common/protocol.h"

#include <stdlib.h>

/* An estimate whose interval is wider than both this and twice the total says nothing. */
#define USEFUL_WIDTH_NATS 0.1
/* A rise smaller than this can come from the mix of tokens in a bin. */
#define TURN_NATS 0.25
enum { FIRST_TURN = 9 }; /* before that context, a rise is a document's stock opening coming to an end */

/* The statistics, after the terms. */
enum { TOTAL = ET_TERMS, REMAINDER, SHARES, STATISTICS = SHARES + ET_TERMS };

/* What it takes to work out the terms at one horizon, from any row of sums. */
typedef struct estimator {
    const et_splitting *splitting;
    const double *whole; /* the sums of all the groups */
    size_t first;        /* the horizon's columns */
    et_filling filling;
    et_term_set fitted, unidentified;
    et_fit fit;
} estimator;

/* The fitted term that is whatever the others leave: early if it can be. */
static et_term rest_term(et_term_set fitted)
{
    return fitted & ET_TERM_BIT(ET_EARLY) ? ET_EARLY : (et_term)__builtin_ctz(fitted);
}

/* The weights of the coefficients in the total of some terms' parts. */
static void part_weights(const estimator *self, et_term_set terms, double *weights)
{
    memset(weights, 0, self->splitting->design.size * sizeof *weights);
    for (et_term term = 0; term < ET_TERMS; term++) {
        const et_part *part = &self->splitting->design.parts[self->splitting->part_of[term]];
        if (terms & ET_TERM_BIT(term))
            memcpy(weights + part->first, et_fit_totals(&self->fit) + part->first,
                   part->spline.size * sizeof *weights);
    }
}

static void find_terms(void *user, const double *sums, double *values)
{
    estimator *self = user;
    const et_splitting *splitting = self->splitting;
    double tokens = sums[ET_SHARED], total = (sums[ET_SHARED_LOSS] - sums[ET_SHARED_LOSS + 1]) / tokens,
           rest = total;
    if (self->fitted)
        et_fit_solve(&self->fit, &splitting->design, sums + splitting->first_fit,
                     self->whole + splitting->first_fit);
    memcpy(values, sums + self->first, ET_TERMS * sizeof *values);
    et_fill_terms(&splitting->gaps, &self->filling, sums, total * tokens, values);
    for (et_term term = 0; term < ET_TERMS; term++) {
        values[term] /= tokens;
        if (self->fitted & ET_TERM_BIT(term)) {
            double weights[ET_MOST_COEFFICIENTS];
            part_weights(self, ET_TERM_BIT(term), weights);
            values[term] = et_dot(weights, self->fit.coefficients, splitting->design.size) / tokens;
        }
        rest -= values[term];
    }
    if (self->fitted)
        values[rest_term(self->fitted)] += rest;
    values[TOTAL] = values[REMAINDER] = total;
    for (et_term term = 0; term < ET_TERMS; term++)
        values[REMAINDER] -= self->unidentified & ET_TERM_BIT(term) ? 0 : values[term];
}

static et_term_set undetermined_terms(estimator *self)
{
    const et_splitting *splitting = self->splitting;
    et_term_set undetermined = 0;
    et_fit_solve(&self->fit, &splitting->design, self->whole + splitting->first_fit,
                 self->whole + splitting->first_fit);
    for (et_term term = 0; term < ET_TERMS; term++) {
        double weights[ET_MOST_COEFFICIENTS];
        et_term_set bit = ET_TERM_BIT(term);
        part_weights(self, term == rest_term(self->fitted) ? self->fitted & ~bit : self->fitted & bit,
                     weights);
        undetermined |= et_fit_determines(&self->fit, weights) ? 0 : bit;
    }
    return undetermined;
}

/* What stand-ins are predicted to add to the loss at a place in the chain: their shortfall from the horizon
 * times the slope just below it. A shortfall counts half a token more, which makes that of a stride of K/8
 * half of the slope's run. */
static double stand_in_bias(const double *sums, size_t place, double tokens)
{
    if (place == 0 || place == ET_TERMS || !(sums[ET_SHORTFALLS + place - 1] > 0))
        return 0;
    /* The second loss is the baseline's model, and the fourth is at the candidate's context. */
    size_t model = place > 1, context = place == ET_TERMS - 1;
    const double *own = sums + ET_SLOPES + 2 * model, *other = sums + ET_SLOPES + 2 * !model;
    const double *slope = own[1] ? own : other;
    return (sums[ET_SHORTFALLS + place - 1] + sums[ET_BEYOND + context] / 2) / tokens * slope[0] / slope[1];
}

/* A horizon's sums, with the shortfalls and slopes that gaps have spoiled taken from what filled them. */
static void mend_stand_ins(const estimator *self, double sums[ET_HORIZON_SUMS])
{
    const et_gap_layout *gaps = &self->splitting->gaps;
    memcpy(sums, self->whole + self->first, ET_HORIZON_SUMS * sizeof *sums);
    if (self->first != et_horizon_column(0) || !gaps->horizon)
        return;
    for (size_t place = 1; place < ET_TERMS; place++) {
        size_t model = place > 1, context = place == ET_TERMS - 1;
        if (isnan(sums[ET_SHORTFALLS + place - 1]) && self->filling.legs[model] != ET_UNIDENTIFIED)
            sums[ET_SHORTFALLS + place - 1] =
                sums[ET_BEYOND + context] * et_mean_shortfall(gaps, self->whole, model);
    }
    for (size_t side = 0; side < 2; side++)
        if (self->filling.legs[side] == ET_SAMPLED && !sums[ET_SLOPES + 2 * side + 1]) {
            et_slope_sums slope = et_sampled_slope(gaps, self->whole, side);
            sums[ET_SLOPES + 2 * side] = slope.fall;
            sums[ET_SLOPES + 2 * side + 1] = slope.run;
        }
}

static void widen(et_estimate *estimate, double bias)
{
    estimate->low -= bias > 0 ? bias : 0;
    estimate->high -= bias < 0 ? bias : 0;
}

static bool jackknife(estimator *self, et_estimate estimates[STATISTICS])
{
    const et_split *split = &self->splitting->split;
    et_statistics_of_sums terms = {find_terms, self, SHARES, self->splitting->first_distance, ET_SHARED};
    et_resampling resampling;
    if (!et_resample(&resampling, &split->base.groups, terms, split->options.confidence))
        return false;
    for (size_t i = 0; i < SHARES; i++)
        estimates[i] = et_estimate_of(&resampling, i);
    for (et_term term = 0; term < ET_TERMS; term++)
        estimates[SHARES + term] = et_share_of(&resampling, term, TOTAL);
    et_resampling_free(&resampling);
    return true;
}

static bool find_standings(estimator *self, et_estimate estimates[STATISTICS])
{
    self->unidentified = self->fitted ? undetermined_terms(self) : 0;
    for (et_term term = 0; term < ET_TERMS && !self->fitted; term++)
        if (self->filling.terms[term] == ET_UNIDENTIFIED)
            self->unidentified |= ET_TERM_BIT(term);
    et_term_set before = self->unidentified;
    if (!jackknife(self, estimates))
        return false;
    for (et_term term = 0; term < ET_TERMS; term++) {
        double width = estimates[term].high - estimates[term].low;
        if (!(width <= fmax(2 * fabs(estimates[TOTAL].value), USEFUL_WIDTH_NATS)))
            self->unidentified |= self->fitted & ET_TERM_BIT(term);
    }
    return self->unidentified == before || jackknife(self, estimates);
}

static et_standing standing_of(const estimator *self, et_term term)
{
    if (self->unidentified & ET_TERM_BIT(term))
        return ET_UNIDENTIFIED;
    return self->fitted & ET_TERM_BIT(term) ? ET_ESTIMATED : self->filling.terms[term];
}

static et_terms make_terms(const estimator *self, int64_t horizon, const et_estimate estimates[STATISTICS])
{
    double sums[ET_HORIZON_SUMS], tokens = self->whole[ET_SHARED];
    mend_stand_ins(self, sums);
    et_terms terms = {.horizon = horizon,
                      .total = estimates[TOTAL],
                      .unidentified = self->unidentified ? estimates[REMAINDER] : ET_NO_ESTIMATE};
    for (et_term term = 0; term < ET_TERMS; term++) {
        terms.standings[term] = standing_of(self, term);
        bool has_value = terms.standings[term] != ET_UNIDENTIFIED;
        terms.nats[term] = has_value ? estimates[term] : ET_NO_ESTIMATE;
        terms.shares[term] = has_value ? estimates[SHARES + term] : ET_NO_ESTIMATE;
        double bias = stand_in_bias(sums, term, tokens) - stand_in_bias(sums, term + 1, tokens);
        widen(&terms.nats[term], bias);
        widen(&terms.shares[term], bias / terms.total.value);
    }
    if (!sums[ET_BEYOND + 1])
        et_mark_untested(&terms);
    return terms;
}

/* Turns to the plan's horizon with that index. Only the split's own has its gaps filled, or else fitted. */
static void choose_horizon(estimator *self, size_t index)
{
    const et_splitting *splitting = self->splitting;
    self->first = et_horizon_column(index);
    self->filling = index ? et_plan_filling(&(et_gap_layout){0}, &splitting->split.base.groups,
                                            self->whole + self->first, self->whole[ET_SHARED])
                          : et_filling_of(splitting);
    self->fitted = 0;
    for (et_term term = 0; term < ET_TERMS && !index; term++)
        if (self->filling.terms[term] == ET_UNIDENTIFIED)
            self->fitted |= splitting->plan.fitted & ET_TERM_BIT(term);
}

static void describe_stand_ins(const estimator *self, et_split *split)
{
    double sums[ET_HORIZON_SUMS];
    mend_stand_ins(self, sums);
    for (size_t place = 1; place < ET_TERMS; place++)
        split->has_stand_in |= stand_in_bias(sums, place, 1) != 0;
    split->stand_in_bias = stand_in_bias(sums, ET_LONG_RANGE, split->tokens);
}

static bool conclude_terms(estimator *self, et_split *split)
{
    const et_split_plan *plan = &self->splitting->plan;
    for (size_t i = 0; i < plan->horizon_count; i++) {
        et_estimate estimates[STATISTICS];
        choose_horizon(self, i);
        if (!find_standings(self, estimates))
            return false;
        if (i == 0) {
            split->terms = make_terms(self, plan->horizons[i], estimates);
            describe_stand_ins(self, split);
            et_find_far_weights(&self->splitting->gaps, &self->filling, self->whole, split->far_weights);
        } else if (!self->unidentified) {
            split->others[split->other_count++] = make_terms(self, plan->horizons[i], estimates);
        }
    }
    return true;
}

/* Each of two means is a sum and a count. */
static void difference_of_means(void *columns, const double *sums, double *value)
{
    const size_t *at = columns;
    *value = sums[at[0]] / sums[at[1]] - sums[at[2]] / sums[at[3]];
}

static bool conclude_bins(et_splitting *self)
{
    et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    const et_bins *bins = &split->options.bins;
    for (size_t bin = 0, first = self->first_bin; first < groups->width; bin++, first += ET_BIN_SUMS) {
        double tokens = et_total(groups, first + ET_BIN_TOKENS);
        et_gain_bin row = {.from = et_bin_first(bins, bin),
                           .to = et_bin_shown_last(bins, bin, split->base.runs[1].facts.selected_largest),
                           .tokens = tokens,
                           .baseline_loss = et_total(groups, first + ET_BIN_LOSS) / tokens,
                           .candidate_loss = et_total(groups, first + ET_BIN_LOSS + 1) / tokens,
                           .gain = et_ratio_difference(groups, first + ET_BIN_LOSS, first + ET_BIN_LOSS + 1,
                                                       first + ET_BIN_TOKENS, split->options.confidence)};
        if (tokens && !et_push(&split->bins, row))
            return false;
    }
    return true;
}

/* The first context whose bin is reliably and materially worse than the one before. sum and count are the
 * side's columns in a bin. */
static int64_t find_turn(const et_splitting *self, size_t side, size_t sum, size_t count)
{
    const et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    /* A sliding run has short contexts only at its documents' openings, which are often easy. */
    et_run_protocol protocol = et_protocol_of(&split->base.runs[side]);
    if (protocol.stride < protocol.window)
        return 0;
    size_t bin = et_bin_of(&split->options.bins, FIRST_TURN - 1) + 1;
    for (size_t first = self->first_bin + bin * ET_BIN_SUMS; first < groups->width;
         bin++, first += ET_BIN_SUMS) {
        size_t columns[] = {first + sum, first + count, first - ET_BIN_SUMS + sum,
                            first - ET_BIN_SUMS + count};
        et_estimate rise;
        difference_of_means(columns, groups->total, &rise.value);
        if (!(rise.value > TURN_NATS))
            continue;
        if (et_jackknife(groups, first + ET_BIN_SUMS, ET_SHARED, difference_of_means, columns,
                         split->options.confidence, &rise, 1) &&
            rise.low > TURN_NATS)
            return et_bin_first(&split->options.bins, bin);
    }
    return 0;
}

bool et_find_split_figures(et_splitting *self)
{
    et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    split->tokens = et_total(groups, ET_SHARED);
    split->documents = (double)groups->documents;
    for (size_t side = 0; side < 2; side++) {
        double shared = et_total(groups, ET_SHARED_LOSS + side);
        double unshared = et_grand_total(groups, ET_UNSHARED_LOSS + side);
        split->shared_loss[side] = shared / split->tokens;
        split->own_loss[side] = (shared + unshared) / (double)split->base.runs[side].facts.selected;
    }
    if (self->plan.is_untested) {
        split->turns[0] = find_turn(self, 0, ET_BIN_OWN_LOSS, ET_BIN_OWN_TOKENS);
        split->turns[1] = find_turn(self, 1, ET_BIN_LOSS + 1, ET_BIN_TOKENS);
    }
    estimator *terms = malloc(sizeof *terms); /* too large for a thread's stack */
    if (!terms)
        return false;
    terms->splitting = self;
    terms->whole = groups->total;
    bool has_memory = conclude_terms(terms, split) && conclude_bins(self);
    free(terms);
    return has_memory;
}
