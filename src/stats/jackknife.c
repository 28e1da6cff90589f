#include "stats/jackknife.h"

#include <gsl/gsl_cdf.h>
#include <stdlib.h>

double et_t_quantile(double confidence, double degrees_of_freedom)
{
    return gsl_cdf_tdist_Qinv((1 - confidence) / 2, degrees_of_freedom);
}

et_estimate et_with_interval(et_estimate estimate, double confidence)
{
    if (estimate.groups < 2)
        estimate.se = NAN;
    double margin =
        isnan(estimate.se) ? NAN : estimate.se * et_t_quantile(confidence, (double)estimate.groups - 1);
    estimate.low = estimate.value - margin;
    estimate.high = estimate.value + margin;
    return estimate;
}

/* From the statistic with each of count groups left out, stride doubles apart. */
static et_estimate from_replicates(double value, const double *replicates, size_t count, size_t stride,
                                   double confidence)
{
    double mean = 0, squares = 0, groups = (double)count;
    for (size_t i = 0; i < count; i++)
        mean += (replicates[i * stride] - value) / groups;
    for (size_t i = 0; i < count; i++) {
        double deviation = replicates[i * stride] - value - mean;
        squares += deviation * deviation;
    }
    double se = count > 1 ? sqrt(squares * (groups - 1) / groups) : NAN;
    return et_with_interval((et_estimate){.value = value, .se = se, .groups = count}, confidence);
}

et_estimate et_ratio_difference(const et_groups *groups, size_t plus, size_t minus, size_t denominator,
                                double confidence)
{
    double top = et_total(groups, plus) - et_total(groups, minus), bottom = et_total(groups, denominator);
    if (bottom == 0)
        return ET_NO_ESTIMATE;
    double replicates[ET_MOST_GROUPS];
    size_t count = 0;
    for (size_t group = 0; group < groups->count; group++) {
        double own = et_group_sum(groups, group, plus) - et_group_sum(groups, group, minus);
        double weight = et_group_sum(groups, group, denominator);
        if (weight != 0)
            replicates[count++] = (top - own) / (bottom - weight);
    }
    return from_replicates(top / bottom, replicates, count, 1, confidence);
}

et_estimate et_ratio(const et_groups *groups, size_t numerator, size_t denominator, double confidence)
{
    return et_ratio_difference(groups, numerator, SIZE_MAX, denominator, confidence);
}

et_estimate et_ratio_of_cells(double *cells, size_t count, double confidence)
{
    et_doubles rows[ET_MOST_GROUPS];
    double total[ET_CELL] = {0};
    for (size_t i = 0; i < count; i++) {
        rows[i] = (et_doubles){.at = cells + i * ET_CELL, .count = ET_CELL};
        total[ET_CELL_SUM] += rows[i].at[ET_CELL_SUM];
        total[ET_CELL_COUNT] += rows[i].at[ET_CELL_COUNT];
    }
    et_groups groups = {.count = count, .width = ET_CELL, .rows = rows, .total = total};
    return et_ratio(&groups, ET_CELL_SUM, ET_CELL_COUNT, confidence);
}

bool et_jackknife(const et_groups *groups, size_t width, size_t weight, et_statistics *statistics, void *user,
                  double confidence, et_estimate *estimates, size_t count)
{
    double *sums = calloc(width + (groups->count + 1) * count, sizeof *sums);
    if (!sums)
        return false;
    double *values = sums + width, *replicates = values + count;
    for (size_t column = 0; column < width; column++)
        sums[column] = et_total(groups, column);
    statistics(user, sums, values);
    size_t contributing = 0;
    for (size_t group = 0; group < groups->count; group++) {
        if (et_group_sum(groups, group, weight) == 0)
            continue;
        for (size_t column = 0; column < width; column++)
            sums[column] = et_total(groups, column) - et_group_sum(groups, group, column);
        statistics(user, sums, replicates + contributing++ * count);
    }
    for (size_t i = 0; i < count; i++)
        estimates[i] = from_replicates(values[i], replicates + i, contributing, count, confidence);
    free(sums);
    return true;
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
