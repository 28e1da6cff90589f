#include "analysis/common/bins.h"

size_t et_bin_between_edges(const et_bins *bins, int64_t context)
{
    size_t low = 0, high = bins->edge_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (bins->edges[middle] < context)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int et_find_bin_range(const et_bins *bins, et_segments segments, size_t *first, size_t *end, et_error *error)
{
    int64_t least = segments.count ? segments.at[0].context : 1, most = least;
    for (size_t i = 0; i < segments.count; i++) {
        least = ET_MIN(least, (int64_t)segments.at[i].context);
        most = ET_MAX(most, et_last_context(&segments.at[i]));
    }
    *first = et_bin_of(bins, least);
    *end = et_bin_of(bins, most) + 1;
    if (*end <= ET_MOST_BINS)
        return 0;
    et_fail(error, "--bins %lld makes more than the limit of %d bins", (long long)bins->width, ET_MOST_BINS);
    return et_remedy(error, "give a larger width, or edges");
}
