#include "stats/histogram.h"

#include "base/kernels.h"

#include <stdlib.h>

#define OUTER_SHARE 0.1

/* A bin is a float's exponent and first five bits of fraction. */
enum { DROPPED_BITS = 23 - 5, EXPONENT_BIAS = 127 };

/* The least size that does not count as 0 is 2 to this power. */
enum { LEAST_POWER = -13, LEAST_WIDE_POWER = -32 };

/* How many bins a value lies above that of 0, or if negative below it, up to most. */
static inline int32_t steps_from_zero(double value, int least_power, int32_t most)
{
    float rounded = (float)value;
    int32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    int32_t steps = ((bits & INT32_MAX) >> DROPPED_BITS) - (EXPONENT_BIAS + least_power) * 32 + 1;
    steps = ET_MIN(ET_MAX(steps, 0), most);
    return bits < 0 ? -steps : steps;
}

/* The value that lies some part of the way up the bin that is so many steps from that of 0. */
static double value_at_steps(int32_t steps, int least_power, double part)
{
    if (!steps)
        return 0;
    int32_t below = abs(steps) - 1;
    double size = ldexp(32 + below % 32 + (steps < 0 ? 1 - part : part), below / 32 + least_power - 5);
    return steps < 0 ? -size : size;
}

ET_VECTORISED
void et_find_bins(const double *values, size_t count, uint16_t *bins)
{
    for (size_t i = 0; i < count; i++)
        bins[i] = (uint16_t)(ET_ZERO_BIN + steps_from_zero(values[i], LEAST_POWER, ET_ZERO_BIN));
}

ET_VECTORISED
void et_find_wide_bins(const double *values, size_t count, uint32_t first, uint32_t *bins)
{
    for (size_t i = 0; i < count; i++)
        bins[i] = first + (uint32_t)(ET_WIDE_ZERO_BIN +
                                     steps_from_zero(values[i], LEAST_WIDE_POWER, ET_WIDE_ZERO_BIN));
}

double et_wide_quantile(const double counts[ET_WIDE_BINS], double share)
{
    double rank = ceil(share * et_sum(counts, ET_WIDE_BINS));
    int32_t bin = 0;
    while (bin < ET_WIDE_BINS - 1 && rank > counts[bin])
        rank -= counts[bin++];
    /* The outermost bins hold everything beyond them too. */
    if (bin == 0 || bin == ET_WIDE_BINS - 1)
        return NAN;
    return value_at_steps(bin - ET_WIDE_ZERO_BIN, LEAST_WIDE_POWER, (rank - 0.5) / counts[bin]);
}

static double value_in(size_t bin, double part)
{
    return value_at_steps((int32_t)bin - ET_ZERO_BIN, LEAST_POWER, part);
}

/* Where a share of the values lies below: a bin, and the part of its count. */
static size_t locate(et_histogram histogram, double share, double *part)
{
    double left = fmin(fmax(share, 0), 1) * et_total(histogram.groups, histogram.weight);
    size_t found = ET_ZERO_BIN;
    *part = 0;
    for (size_t bin = 0; bin < ET_HISTOGRAM_BINS; bin++) {
        double count = et_total(histogram.groups, histogram.first + bin);
        if (count == 0)
            continue;
        found = bin;
        *part = fmin(left / count, 1);
        if (left <= count)
            break;
        left -= count;
    }
    return found;
}

static double value_at(et_histogram histogram, double share)
{
    double part = 0;
    size_t bin = locate(histogram, share, &part);
    return isnan(share) ? NAN : value_in(bin, part);
}

/* Fills a cell for each group: the total of a score for each value, given by bin, and a column's total. */
static void total_scores(et_histogram histogram, const double *scores, size_t denominator, double *cells)
{
    const et_groups *groups = histogram.groups;
    for (size_t group = 0; group < groups->count; group++) {
        const et_doubles *row = &groups->rows[group];
        size_t count =
            row->count > histogram.first ? ET_MIN(row->count - histogram.first, ET_HISTOGRAM_BINS) : 0;
        cells[group * ET_CELL + ET_CELL_SUM] = count ? et_dot(row->at + histogram.first, scores, count) : 0;
        cells[group * ET_CELL + ET_CELL_COUNT] = et_group_sum(groups, group, denominator);
    }
}

et_estimate et_quantile(et_histogram histogram, double share, double confidence)
{
    double is_below[ET_HISTOGRAM_BINS] = {0}, part = 0;
    size_t bin = locate(histogram, share, &part);
    et_fill(is_below, 1, bin);
    is_below[bin] = part;
    double cells[ET_MOST_GROUPS * ET_CELL];
    total_scores(histogram, is_below, histogram.weight, cells);
    et_estimate below = et_ratio_by_group(histogram.groups, cells, confidence);
    /* A few documents can hold most of the values beyond an outer quantile. */
    if (fmin(share, 1 - share) <= OUTER_SHARE)
        below = et_allow_for_skew(below, copysign(ET_LOPSIDED_SKEWNESS, 0.5 - share), confidence);
    return (et_estimate){value_in(bin, part), NAN, value_at(histogram, below.low),
                         value_at(histogram, below.high), below.groups};
}

/* With t the quantile, each value x adds share * t, and x - t as well if it is in the tail. That is the
 * tail's sum whether or not t is quite right, so the jackknife need not find t again. */
et_estimate et_tail_sum(et_histogram histogram, double share, size_t denominator, double confidence)
{
    double scores[ET_HISTOGRAM_BINS], part = 0;
    double edge = value_in(locate(histogram, share > 0 ? 1 - share : -share, &part), 0.5);
    for (size_t bin = 0; bin < ET_HISTOGRAM_BINS; bin++) {
        double excess = value_in(bin, 0.5) - edge;
        scores[bin] = fabs(share) * edge + (share > 0 ? fmax(excess, 0) : fmin(excess, 0));
    }
    double cells[ET_MOST_GROUPS * ET_CELL];
    total_scores(histogram, scores, denominator, cells);
    return et_lopsided(et_skewed_ratio_by_group(histogram.groups, cells, confidence), confidence);
}
