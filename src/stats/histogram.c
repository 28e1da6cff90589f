#include "stats/histogram.h"

#include "base/kernels.h"

#define OUTER_SHARE 0.1

/* A bin is a float's exponent and first five bits of fraction. */
enum { DROPPED_BITS = 23 - 5, BELOW_LEAST = (127 - 13) * 32 - 1 };

ET_VECTORISED
void et_find_bins(const double *values, size_t count, uint16_t *bins)
{
    for (size_t i = 0; i < count; i++) {
        float value = (float)values[i];
        int32_t bits;
        memcpy(&bits, &value, sizeof bits);
        int32_t size = ((bits & INT32_MAX) >> DROPPED_BITS) - BELOW_LEAST;
        size = ET_MIN(ET_MAX(size, 0), ET_ZERO_BIN);
        bins[i] = (uint16_t)(ET_ZERO_BIN + (bits < 0 ? -size : size));
    }
}

/* The value that lies some part of the way up a bin. */
static double value_in(size_t bin, double part)
{
    if (bin == ET_ZERO_BIN)
        return 0;
    bool is_negative = bin < ET_ZERO_BIN;
    size_t steps = (is_negative ? ET_ZERO_BIN - bin : bin - ET_ZERO_BIN) - 1;
    double size = ldexp(32 + (double)(steps % 32) + (is_negative ? 1 - part : part), (int)(steps / 32) - 18);
    return is_negative ? -size : size;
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
