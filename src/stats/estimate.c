#include "stats/estimate.h"

#include <gsl/gsl_cdf.h>

double et_t_quantile(double confidence, double degrees_of_freedom)
{
    return gsl_cdf_tdist_Qinv((1 - confidence) / 2, degrees_of_freedom);
}

/* With two groups, Student's t is right only if they are normal. Uniform ones need confidence / (1 -
 * confidence), which is 19 in place of 12.7. */
double et_t_for_groups(double confidence, size_t groups)
{
    double t = et_t_quantile(confidence, (double)groups - 1);
    return groups == 2 ? fmax(t, confidence / (1 - confidence)) : t;
}

et_estimate et_with_interval(et_estimate estimate, double confidence)
{
    if (estimate.groups < 2)
        estimate.se = NAN;
    double margin = isnan(estimate.se) ? NAN : estimate.se * et_t_for_groups(confidence, estimate.groups);
    estimate.low = estimate.value - margin;
    estimate.high = estimate.value + margin;
    return estimate;
}

/* The shift is the first term of the Cornish-Fisher expansion of t (Johnson 1978). An expansion holds only
 * while its terms shrink, so the shift is at most t itself. It is counted from the interval's shorter half,
 * so that of two allowances on one side only the larger applies. */
et_estimate et_allow_for_skew(et_estimate estimate, double skewness, double confidence)
{
    if (!(estimate.se > 0))
        return estimate;
    double t = et_t_for_groups(confidence, estimate.groups);
    double shift = fmin(t, fabs(skewness) / sqrt((double)estimate.groups) * (2 * t * t + 1) / 6);
    double reach = fmin(estimate.value - estimate.low, estimate.high - estimate.value) + shift * estimate.se;
    if (skewness > 0)
        estimate.high = fmax(estimate.high, estimate.value + reach);
    if (skewness < 0)
        estimate.low = fmin(estimate.low, estimate.value - reach);
    return estimate;
}

et_estimate et_lopsided(et_estimate estimate, double confidence)
{
    return et_allow_for_skew(estimate, copysign(ET_LOPSIDED_SKEWNESS, estimate.value), confidence);
}

/* About how many equal groups would give as wide an interval. It is fewer than there are where some are much
 * larger than the rest, or are blocks that resemble their neighbours. */
static size_t effective_groups(et_estimate estimate, double confidence)
{
    double margin = fmin(estimate.value - estimate.low, estimate.high - estimate.value);
    size_t groups = 2;
    while (groups < estimate.groups && et_t_for_groups(confidence, groups) * estimate.se > margin)
        groups += 1 + groups / 8;
    return groups < estimate.groups ? groups : estimate.groups;
}

et_estimate et_heavy_tailed(et_estimate estimate, double confidence)
{
    double down = estimate.high < 0 ? ET_LOPSIDED_SKEWNESS : ET_LOPSIDED_SKEWNESS / 2;
    double up = estimate.low > 0 ? ET_LOPSIDED_SKEWNESS : ET_LOPSIDED_SKEWNESS / 2;
    et_estimate effective = estimate;
    effective.groups = effective_groups(estimate, confidence);
    estimate.low = et_allow_for_skew(effective, -down, confidence).low;
    estimate.high = et_allow_for_skew(effective, up, confidence).high;
    return estimate;
}

static et_estimate fieller_roots(double part, double whole, et_margins margins)
{
    double share = part / whole, curvature = whole * whole - margins.whole;
    if (!(curvature > 0))
        return (et_estimate){share, NAN, -INFINITY, INFINITY, 0};
    /* The roots are found as steps from the share, which keeps their digits when the interval is narrow. */
    double lean = share * margins.whole - margins.cross;
    double spread = fmax(0, margins.part - 2 * share * margins.cross + share * share * margins.whole);
    double reach = sqrt(lean * lean + curvature * spread);
    return (et_estimate){share, NAN, share + (lean - reach) / curvature, share + (lean + reach) / curvature,
                         0};
}

/* A small whole has an interval that excludes 0 only on the texts where it comes out too large. This is by
 * how much its margin must grow to miss as rarely among those texts as it should among all. size is the whole
 * over its margin, and the result is at least that if the whole may be 0 after all. */
static double widening_for_selection(double size, double confidence)
{
    enum { STEPS = 32 };
    double miss = (1 - confidence) / 2, z = gsl_cdf_ugaussian_Qinv(miss), widening = 1;
    for (int step = 0; step < STEPS; step++) {
        double least_whole = fmax(0, size - widening) * z;
        double chance_of_showing =
            gsl_cdf_ugaussian_Q(z - least_whole) + gsl_cdf_ugaussian_Q(z + least_whole);
        widening = gsl_cdf_ugaussian_Qinv(miss * chance_of_showing) / z;
    }
    return widening;
}

et_estimate et_cover_wilson(et_estimate share, double count, double confidence)
{
    if (isnan(share.low))
        return share;
    double z = gsl_cdf_ugaussian_Pinv((1 + confidence) / 2), yes = share.value * count;
    double centre = (yes + z * z / 2) / (count + z * z);
    double margin = z * sqrt(yes * (1 - share.value) + z * z / 4) / (count + z * z);
    share.low = fmin(share.low, centre - margin);
    share.high = fmax(share.high, centre + margin);
    return share;
}

et_estimate et_fieller(double part, double whole, et_margins margins, double confidence)
{
    et_estimate share = fieller_roots(part, whole, margins);
    double widening = widening_for_selection(fabs(whole) / sqrt(margins.whole), confidence);
    double scale = widening * widening;
    et_estimate wider = fieller_roots(
        part, whole, (et_margins){scale * margins.part, scale * margins.cross, scale * margins.whole});
    /* A smaller whole moves a share away from 0, so an end that faces 0 stays. */
    if (share.low < 0)
        share.low = wider.low;
    if (share.high > 0)
        share.high = wider.high;
    return share;
}

et_estimate et_divided(et_estimate estimate, double divisor)
{
    return (et_estimate){estimate.value / divisor, estimate.se / divisor, estimate.low / divisor,
                         estimate.high / divisor, estimate.groups};
}

et_estimate et_perplexity(et_estimate loss)
{
    return (et_estimate){exp(loss.value), exp(loss.value) * loss.se, exp(loss.low), exp(loss.high),
                         loss.groups};
}

et_estimate et_relative_change(et_estimate rise)
{
    return (et_estimate){expm1(rise.value), exp(rise.value) * rise.se, expm1(rise.low), expm1(rise.high),
                         rise.groups};
}
