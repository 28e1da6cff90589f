#include "analysis/split/figures.h"

#include "analysis/split/by_context.h"
#include "analysis/split/doubts.h"

#include <stdlib.h>
#include <string.h>

/* An estimate whose interval is wider than both this and twice the total says nothing. */
#define USEFUL_WIDTH_NATS 0.1
/* What a smooth fit gets wrong moves between its terms, so each may be off by a part of them all. A design
 * that magnifies noise magnifies that too, so it may also be off by a part of its own interval's half. */
#define MISFIT_OF_TERMS 0.05
#define MISFIT_OF_MARGIN 0.5

/* The statistics, after the terms. */
enum { TOTAL = ET_TERMS, REMAINDER, OWN_GAIN, OTHER_MODEL, OTHER_EARLY, INTERACTION, STATISTICS };

/* What it takes to work out the terms at one horizon, from any row of sums. */
typedef struct estimator {
    const et_splitting *splitting;
    const double *whole;                      /* the sums of all the groups */
    const et_chain_columns *chain, *mirrored; /* the second is NULL if there is no other order */
    et_filling filling, mirrored_filling;
    et_term_set fitted, unidentified;
    et_chain_columns other_chain; /* of a horizon that is not the split's own */
    et_fit fit;
    et_resampling resampling; /* in the split's unit */
    double nat;               /* see nat_of */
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

/* The mean of each term of a chain, with NaN for one that has gaps which cannot be filled. */
static void find_means(const et_chain_columns *chain, const et_filling *filling, const double *sums,
                       double total, double *means)
{
    memcpy(means, sums + chain->first, ET_TERMS * sizeof *means);
    et_fill_terms(&chain->gaps, filling, sums, total * sums[ET_SHARED], means);
    for (et_term term = 0; term < ET_TERMS; term++)
        means[term] /= sums[ET_SHARED];
}

static void find_other_order(const estimator *self, const double *sums, double *values)
{
    double mirrored[ET_TERMS] = {[ET_MODEL] = NAN};
    if (self->mirrored)
        find_means(self->mirrored, &self->mirrored_filling, sums, -values[TOTAL], mirrored);
    values[OTHER_MODEL] = -mirrored[ET_MODEL];
    values[INTERACTION] = values[OTHER_MODEL] - values[ET_MODEL];
    values[OTHER_EARLY] = values[ET_EARLY] - values[INTERACTION];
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
    find_means(self->chain, &self->filling, sums, total, values);
    for (et_term term = 0; term < ET_TERMS; term++) {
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
    values[OWN_GAIN] = values[ET_EARLY] + values[ET_LONG_RANGE];
    find_other_order(self, sums, values);
    for (size_t i = 0; i < STATISTICS; i++)
        values[i] *= tokens / sums[ET_DIVISOR];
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

static bool resample(estimator *self)
{
    const et_split *split = &self->splitting->split;
    et_statistics_of_sums terms = {find_terms, self, STATISTICS, self->splitting->first_distance, ET_DIVISOR};
    et_resampling_free(&self->resampling);
    return et_resample(&self->resampling, &split->base.groups, terms, split->options.confidence);
}

static double useful_width(const estimator *self)
{
    return fmax(2 * fabs(self->resampling.whole[TOTAL]), USEFUL_WIDTH_NATS * self->nat);
}

/* The width by Student's t, before any allowance. */
static double bare_width(const estimator *self, et_term term)
{
    et_estimate nats = et_estimate_of(&self->resampling, term);
    if (nats.groups != 2)
        return nats.high - nats.low;
    return 2 * nats.se * et_t_quantile(self->resampling.confidence, 1);
}

static bool find_standings(estimator *self)
{
    self->unidentified = self->fitted ? undetermined_terms(self) : 0;
    for (et_term term = 0; term < ET_TERMS && !self->fitted; term++)
        if (self->filling.terms[term] == ET_UNIDENTIFIED)
            self->unidentified |= ET_TERM_BIT(term);
    et_term_set before = self->unidentified;
    if (!resample(self))
        return false;
    for (et_term term = 0; term < ET_TERMS; term++)
        if (!(bare_width(self, term) <= useful_width(self)))
            self->unidentified |= self->fitted & ET_TERM_BIT(term);
    return self->unidentified == before || resample(self);
}

static et_standing standing_of(const estimator *self, et_term term)
{
    if (self->unidentified & ET_TERM_BIT(term))
        return ET_UNIDENTIFIED;
    return self->fitted & ET_TERM_BIT(term) ? ET_ESTIMATED : self->filling.terms[term];
}

/* The cost of early tokens is lopsided, and so is any sum that it is part of. The widest interval of a lone
 * document's cuts is generous enough without allowing for that. */
static et_estimate nats_of(const estimator *self, size_t statistic)
{
    static const bool holds_early[STATISTICS] = {
        [ET_EARLY] = true, [OTHER_EARLY] = true, [INTERACTION] = true,
        [OWN_GAIN] = true, [REMAINDER] = true,   [TOTAL] = true};
    et_estimate nats = et_skewed_estimate_of(&self->resampling, statistic);
    bool is_lopsided = holds_early[statistic] && self->resampling.cut_count == 1;
    return is_lopsided ? et_lopsided(nats, self->resampling.confidence) : nats;
}

/* A statistic and its share of another, with both intervals widened for a doubt in nats a token. */
static et_portion portion_of(const estimator *self, size_t statistic, size_t whole, et_doubt doubt)
{
    et_portion portion = {nats_of(self, statistic), et_share_of(&self->resampling, statistic, whole)};
    et_widen_for(&portion.nats, doubt, 1 / self->nat);
    et_widen_for(&portion.share, doubt, self->resampling.whole[whole] / self->nat);
    return portion;
}

static et_terms make_terms(const estimator *self, int64_t horizon, const et_doubts *doubts)
{
    const et_split *split = &self->splitting->split;
    et_terms terms = {.horizon = horizon,
                      .unit = split->options.unit,
                      .horizon_bytes = {(double)horizon * split->bytes / split->baseline_tokens,
                                        (double)horizon * split->bytes / split->tokens},
                      .total = nats_of(self, TOTAL),
                      .unidentified = self->unidentified ? nats_of(self, REMAINDER) : ET_NO_ESTIMATE};
    for (et_term term = 0; term < ET_TERMS; term++) {
        terms.standings[term] = standing_of(self, term);
        et_portion portion = {ET_NO_ESTIMATE, ET_NO_ESTIMATE};
        if (terms.standings[term] != ET_UNIDENTIFIED)
            portion = portion_of(self, term, TOTAL, doubts->terms[term]);
        terms.nats[term] = portion.nats;
        terms.shares[term] = portion.share;
    }
    if (!self->whole[self->chain->first + ET_BEYOND + 1])
        et_mark_untested(&terms);
    return terms;
}

static void conclude_other_order(const estimator *self, const et_doubts *doubts, et_split *split)
{
    et_other_order *other = &split->other_order;
    other->standing = ET_MAX(split->terms.standings[ET_MODEL], split->terms.standings[ET_EARLY]);
    other->standing =
        self->mirrored ? ET_MAX(other->standing, self->mirrored_filling.terms[ET_MODEL]) : ET_UNIDENTIFIED;
    if (!et_is_observed(other->standing)) {
        other->standing = ET_UNIDENTIFIED;
        return;
    }
    et_doubts mirrored = et_doubts_of(self->splitting, self->mirrored, &self->mirrored_filling);
    et_doubt model = et_turned(mirrored.terms[ET_MODEL]), early = et_turned(mirrored.terms[ET_EARLY]);
    other->model = portion_of(self, OTHER_MODEL, TOTAL, model);
    other->early = portion_of(self, OTHER_EARLY, TOTAL, early);
    other->interaction =
        portion_of(self, INTERACTION, TOTAL, et_both_doubts(doubts->terms[ET_EARLY], et_turned(early)));
}

/* Works out the figures that are reported for the split's own horizon, and not for the others. */
static void conclude_details(const estimator *self, const et_doubts *doubts, et_split *split)
{
    const et_standing *standings = split->terms.standings;
    split->has_stand_in = doubts->has_stand_in;
    for (et_term term = 0; term < ET_TERMS; term++)
        split->stand_in_biases[term] = doubts->terms[term].bias * self->nat;
    split->own_gain = (et_portion){ET_NO_ESTIMATE, ET_NO_ESTIMATE};
    if (et_is_observed(standings[ET_EARLY]) && et_is_observed(standings[ET_LONG_RANGE])) {
        et_doubt both = et_both_doubts(doubts->terms[ET_EARLY], doubts->terms[ET_LONG_RANGE]);
        split->own_gain.nats = portion_of(self, OWN_GAIN, TOTAL, both).nats;
        split->own_gain.share = portion_of(self, ET_EARLY, OWN_GAIN, doubts->terms[ET_EARLY]).share;
    }
    conclude_other_order(self, doubts, split);

    double beyond = self->whole[self->chain->first + ET_BEYOND + 1];
    for (size_t i = 0; i < 2 && et_is_observed(standings[ET_LONG_RANGE]); i++) {
        size_t stratum = self->chain->first + ET_FAR_GAINS + i * ET_STRATUM_SUMS;
        et_far_gain *gain = &split->far_gains[i];
        gain->tokens = self->whole[stratum + ET_STRATUM_TOKENS];
        gain->nats = et_skewed_ratio(&split->base.groups, stratum + ET_STRATUM_SUM,
                                     stratum + ET_STRATUM_SAMPLED, split->options.confidence);
        et_widen_for(&gain->nats, doubts->terms[ET_LONG_RANGE], beyond / split->tokens);
    }
}

/* The sum of the sizes of what was fitted. */
static double size_of_fit(const estimator *self)
{
    double size = self->unidentified ? fabs(self->resampling.whole[REMAINDER]) : 0;
    for (et_term term = 0; term < ET_TERMS; term++)
        if (standing_of(self, term) == ET_ESTIMATED)
            size += fabs(self->resampling.whole[term]);
    return size;
}

/* With very few groups most estimates are withheld as too wide, and the rest are often narrow by luck. So
 * those are given the greatest width that is not withheld. */
static double doubt_of_fit(const estimator *self, et_term term)
{
    enum { FEW_GROUPS = 3 };
    et_estimate nats = et_estimate_of(&self->resampling, term);
    double margin = nats.high - nats.value;
    double misfit = MISFIT_OF_TERMS * size_of_fit(self) + MISFIT_OF_MARGIN * margin;
    if (nats.groups > FEW_GROUPS)
        return misfit;
    return fmax(misfit, useful_width(self) / 2 - margin);
}

static bool conclude_own_horizon(estimator *self, et_split *split)
{
    const et_splitting *splitting = self->splitting;
    self->chain = &splitting->own;
    self->filling = et_filling_of(splitting, self->chain);
    if (splitting->plan.has_other_order) {
        self->mirrored = &splitting->mirrored;
        self->mirrored_filling = et_filling_of(splitting, self->mirrored);
    }
    for (et_term term = 0; term < ET_TERMS; term++)
        if (self->filling.terms[term] == ET_UNIDENTIFIED)
            self->fitted |= splitting->plan.fitted & ET_TERM_BIT(term);
    if (!find_standings(self))
        return false;
    et_doubts doubts = et_doubts_of(splitting, self->chain, &self->filling);
    for (et_term term = 0; term < ET_TERMS; term++)
        if (standing_of(self, term) == ET_ESTIMATED)
            doubts.terms[term].offset += doubt_of_fit(self, term) / self->nat;
    split->terms = make_terms(self, splitting->plan.horizons[0], &doubts);
    conclude_details(self, &doubts, split);
    et_find_far_weights(&self->chain->gaps, &self->filling, self->whole, split->far_weights);
    return true;
}

/* These are kept only where every token has every loss. */
static bool conclude_other_horizons(estimator *self, et_split *split)
{
    const et_split_plan *plan = &self->splitting->plan;
    self->mirrored = NULL;
    self->fitted = 0;
    self->chain = &self->other_chain;
    for (size_t i = 1; i < plan->horizon_count; i++) {
        self->other_chain.first = et_horizon_column(i);
        self->filling = et_filling_of(self->splitting, self->chain);
        if (!find_standings(self))
            return false;
        et_doubts doubts = et_doubts_of(self->splitting, self->chain, &self->filling);
        if (!self->unidentified)
            split->others[split->other_count++] = make_terms(self, plan->horizons[i], &doubts);
    }
    return true;
}

/* What a nat a token is in the split's unit. */
static double nat_of(const et_groups *groups)
{
    return et_total(groups, ET_SHARED) / et_total(groups, ET_DIVISOR);
}

bool et_find_split_figures(et_splitting *self)
{
    et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    split->tokens = et_total(groups, ET_SHARED);
    split->baseline_tokens = split->text ? et_total(groups, ET_BASELINE_TOKENS) : split->tokens;
    split->irregular_share = et_total(groups, ET_IRREGULAR_TOKENS) / split->baseline_tokens;
    split->documents = (double)(split->text ? split->text->documents : groups->documents);
    split->bytes =
        split->options.unit == ET_BITS_PER_BYTE ? round(et_total(groups, ET_DIVISOR) / M_LN2) : NAN;
    for (size_t side = 0; side < 2; side++) {
        double shared = et_total(groups, ET_SHARED_LOSS + side);
        double unshared = et_grand_total(groups, ET_UNSHARED_LOSS + side);
        split->shared_loss[side] = shared / et_total(groups, ET_DIVISOR);
        split->own_loss[side] = (shared + unshared) / (double)split->base.runs[side].facts.selected;
    }
    et_find_offsets(self);
    estimator *terms = calloc(1, sizeof *terms); /* too large for a thread's stack */
    if (!terms)
        return false;
    terms->splitting = self;
    terms->whole = groups->total;
    terms->nat = nat_of(groups);
    bool has_memory = conclude_own_horizon(terms, split) && conclude_other_horizons(terms, split);
    et_resampling_free(&terms->resampling);
    free(terms);
    return has_memory && et_conclude_bins(self, nat_of(groups));
}
