/* Quantiles in bounded memory, from counts in signed bins of equal relative width.
 *
 * Each doubling of size from 2^-13 to 2^10 has 32 bins, so a value is known to 1 part in 32. Smaller ones
 * count as 0, and larger ones fall in the last bin. A wide histogram, for values of any kind, reaches from
 * 2^-32 to 2^32, and is too large to keep for each group.
 */
#ifndef ET_STATS_HISTOGRAM_H
#define ET_STATS_HISTOGRAM_H

#include "stats/jackknife.h"

enum { ET_ZERO_BIN = 23 * 32, ET_HISTOGRAM_BINS = 2 * ET_ZERO_BIN + 1 };

enum { ET_WIDE_ZERO_BIN = 64 * 32, ET_WIDE_BINS = 2 * ET_WIDE_ZERO_BIN + 1 };

/* Bins ascend with value. */
void et_find_bins(const double *values, size_t count, uint16_t *bins);

/* The same in a wide histogram whose first bin has the number first. */
void et_find_wide_bins(const double *values, size_t count, uint32_t first, uint32_t *bins);

/* The least value that a share of them lie at or below. NaN if there are none, or it is out of range. */
double et_wide_quantile(const double counts[ET_WIDE_BINS], double share);

/* The groups' counts start at the column first, and the column weight is their total. */
typedef struct et_histogram {
    const et_groups *groups;
    size_t first, weight;
} et_histogram;

/* The interval is Woodruff's: that of the share of values below the quantile, turned back into values. */
et_estimate et_quantile(et_histogram histogram, double share, double confidence);

/* The sum of the largest share of the values, over a column's total. A negative share takes the smallest. */
et_estimate et_tail_sum(et_histogram histogram, double share, size_t denominator, double confidence);

#endif
