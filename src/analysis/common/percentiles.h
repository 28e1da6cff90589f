/* Percentiles of a measure in each bin of context, from a wide histogram for each (stats/histogram.h). */
#ifndef ET_ANALYSIS_COMMON_PERCENTILES_H
#define ET_ANALYSIS_COMMON_PERCENTILES_H

#include "analysis/common/bins.h"

/* One histogram after another: 32 KB a bin. Starts zeroed. */
typedef ET_VECTOR(uint64_t) et_value_counts;

/* For each value of a bundle, the count that it will add to. Starts zeroed. */
typedef ET_VECTOR(uint32_t) et_pending_values;

/* These are false when memory is short. */

/* values has one for each of the segment's scores. */
bool et_note_values(et_pending_values *pending, const et_bins *bins, const et_segment *segment,
                    const double *values);

/* Adds the pending values to the counts, and empties them. */
bool et_count_values(et_value_counts *counts, et_pending_values *pending);

/* The value that a share of those in the bins from first up to end lie at or below. NaN if none was
 * counted, or it is out of range. */
double et_percentile(const et_value_counts *counts, size_t first, size_t end, double share);

#endif
