#include "analysis/split/estimator.h"

#include <string.h>

/* An estimate whose interval is wider than both this and twice the total says nothing. */
#define USEFUL_WIDTH_NATS 0.1
/* What a smooth fit gets wrong moves between its terms, so each may be off by a part of them all. A design
 * that magnifies noise magnifies that too, so it may also be off by a part of its own interval's half. */
#define MISFIT_OF_TERMS 0.05
#define MISFIT_OF_MARGIN 0.5

/* The fitted term that is whatever the others leave: early if it can be. */
static et_term rest_term(et_term_set fitted)
{
    return fitted & ET_TERM_BIT(ET_EARLY) ? ET_EARLY : (et_term)__builtin_ctz(fitted);
}

/* The weights of the coefficients in the total of some terms' parts. */
static void part_weights(const et_estimator *self, et_term_set terms, double *weights)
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

static void find_other_order(const et_estimator *self, const double *sums, double *values)
{
    double mirrored[ET_TERMS] = {[ET_MODEL] = NAN};
    if (self->mirrored)
        find_means(self->mirrored, &self->mirrored_filling, sums, -values[ET_TOTAL_GAIN], mirrored);
    values[ET_OTHER_MODEL] = -mirrored[ET_MODEL];
    values[ET_INTERACTION] = values[ET_OTHER_MODEL] - values[ET_MODEL];
    values[ET_OTHER_EARLY] = values[ET_EARLY] - values[ET_INTERACTION];
}

static void find_terms(void *user, const double *sums, double *values)
{
    et_estimator *self = user;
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
    values[ET_TOTAL_GAIN] = values[ET_REMAINDER] = total;
    for (et_term term = 0; term < ET_TERMS; term++)
        values[ET_REMAINDER] -= self->unidentified & ET_TERM_BIT(term) ? 0 : values[term];
    values[ET_OWN_GAIN] = values[ET_EARLY] + values[ET_LONG_RANGE];
    find_other_order(self, sums, values);
    for (size_t i = 0; i < ET_SPLIT_STATISTICS; i++)
        values[i] *= tokens / sums[ET_DIVISOR];
}

static et_term_set undetermined_terms(et_estimator *self)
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

static bool resample(et_estimator *self)
{
    const et_split *split = &self->splitting->split;
    et_statistics_of_sums terms = {find_terms, self, ET_SPLIT_STATISTICS, self->splitting->first_distance,
                                   ET_DIVISOR};
    et_resampling_free(&self->resampling);
    return et_resample(&self->resampling, &split->base.groups, terms, split->options.confidence);
}

static double useful_width(const et_estimator *self)
{
    return fmax(2 * fabs(self->resampling.whole[ET_TOTAL_GAIN]), USEFUL_WIDTH_NATS * self->nat);
}

/* The width by Student's t, before any allowance. */
static double bare_width(const et_estimator *self, et_term term)
{
    et_estimate nats = et_estimate_of(&self->resampling, term);
    if (nats.groups != 2)
        return nats.high - nats.low;
    return 2 * nats.se * et_t_quantile(self->resampling.confidence, 1);
}

bool et_find_standings(et_estimator *self)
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

et_standing et_standing_of(const et_estimator *self, et_term term)
{
    if (self->unidentified & ET_TERM_BIT(term))
        return ET_UNIDENTIFIED;
    return self->fitted & ET_TERM_BIT(term) ? ET_ESTIMATED : self->filling.terms[term];
}

/* The sum of the sizes of what was fitted. */
static double size_of_fit(const et_estimator *self)
{
    double size = self->unidentified ? fabs(self->resampling.whole[ET_REMAINDER]) : 0;
    for (et_term term = 0; term < ET_TERMS; term++)
        if (et_standing_of(self, term) == ET_ESTIMATED)
            size += fabs(self->resampling.whole[term]);
    return size;
}

/* With very few groups most estimates are withheld as too wide, and the rest are often narrow by luck. So
 * those are given the greatest width that is not withheld. */
double et_doubt_of_fit(const et_estimator *self, et_term term)
{
    enum { FEW_GROUPS = 3 };
    et_estimate nats = et_estimate_of(&self->resampling, term);
    double margin = nats.high - nats.value;
    double misfit = MISFIT_OF_TERMS * size_of_fit(self) + MISFIT_OF_MARGIN * margin;
    if (nats.groups > FEW_GROUPS)
        return misfit;
    return fmax(misfit, useful_width(self) / 2 - margin);
}
