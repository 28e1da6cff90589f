#include "analysis/common/percentiles.h"

#include "base/kernels.h"
#include "stats/histogram.h"

bool et_note_values(et_pending_values *pending, const et_bins *bins, const et_segment *segment,
                    const double *values)
{
    if (!et_reserve(pending, pending->count + segment->count))
        return false;
    size_t bin = et_bin_of(bins, segment->context);
    for (uint32_t done = 0, count; done < segment->count; done += count, bin++) {
        count = et_count_in_bin(bins, bin, segment, done);
        et_find_wide_bins(values + done, count, (uint32_t)bin * ET_WIDE_BINS, pending->at + pending->count);
        pending->count += count;
    }
    return true;
}

ET_VECTORISED
static uint32_t largest_of(const uint32_t *numbers, size_t count)
{
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = ET_MAX(largest, numbers[i]);
    return largest;
}

bool et_count_values(et_value_counts *counts, et_pending_values *pending)
{
    const uint32_t *places = pending->at;
    size_t count = pending->count;
    if (!count)
        return true;
    size_t bin_count = largest_of(places, count) / ET_WIDE_BINS + 1;
    if (!et_extend(counts, bin_count * ET_WIDE_BINS))
        return false;
    for (size_t i = 0; i < count; i++)
        counts->at[places[i]]++;
    pending->count = 0;
    return true;
}

double et_percentile(const et_value_counts *counts, size_t first, size_t end, double share)
{
    if (!counts->count)
        return NAN;
    double histogram[ET_WIDE_BINS] = {0};
    for (size_t bin = first; bin < ET_MIN(end, counts->count / ET_WIDE_BINS); bin++)
        for (size_t i = 0; i < ET_WIDE_BINS; i++)
            histogram[i] += (double)counts->at[bin * ET_WIDE_BINS + i];
    return et_wide_quantile(histogram, share);
}
