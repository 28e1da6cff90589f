/* Quantiles in bounded memory, from counts in signed bins of equal relative width.
 *
 * Each doubling of size from 2^-13 to 2^10 has 32 bins, so a value is known to 1 part in 32. Smaller ones
 * count as 0, and larger ones fall in the last bin.
 */
#ifndef ET_STATS_HISTOGRAM_H
#define ET_STATS_HISTOGRAM_H

#include "stats/jackknife.h"

enum { ET_ZERO_BIN = 23 * 32, ET_HISTOGRAM_BINS = 2 * ET_ZERO_BIN + 1 };

/* Bins ascend with value. */
void et_find_bins(const double *values, size_t count, uint16_t *bins);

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
