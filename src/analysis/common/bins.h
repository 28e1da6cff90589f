/* Bins of context: 1, 2, 3-4, 5-8 and so on, or those of --bins. */
#ifndef ET_ANALYSIS_COMMON_BINS_H
#define ET_ANALYSIS_COMMON_BINS_H

#include "analysis/common/levels.h"
#include "base/error.h"
#include "scores/segment.h"

enum { ET_MOST_BINS = 2048, ET_MOST_EDGES = 256 };

/* For a part of a bin to be drawn alone. A token's loss varies by some 3 nats, so a mean of fewer would show
 * noise of well over 0.1. */
enum { ET_LEAST_TOKENS_A_POINT = 500 };

/* Zeroed, these are the default bins. */
typedef struct et_bins {
    bool are_quarters; /* of the default bins */
    int64_t width;
    size_t edge_count;
    int64_t edges[ET_MOST_EDGES]; /* each bin's last context; one more bin takes the rest */
} et_bins;

static inline bool et_has_default_bins(const et_bins *bins)
{
    return !bins->width && !bins->edge_count;
}

/* What to keep sums by, so that a figure can draw the default bins in quarters. */
static inline et_bins et_slices_of(const et_bins *bins)
{
    et_bins slices = *bins;
    slices.are_quarters = et_has_default_bins(bins);
    return slices;
}

size_t et_bin_between_edges(const et_bins *bins, int64_t context);

static inline size_t et_bin_of(const et_bins *bins, int64_t context)
{
    if (bins->width)
        return (size_t)((context - 1) / bins->width);
    if (bins->edge_count)
        return et_bin_between_edges(bins, context);
    return bins->are_quarters ? et_quarter_of(context) : et_octave_of(context);
}

static inline int64_t et_bin_last(const et_bins *bins, size_t bin)
{
    if (bins->width)
        return (int64_t)(bin + 1) * bins->width;
    if (bins->edge_count)
        return bin < bins->edge_count ? bins->edges[bin] : ET_MOST_CONTEXT;
    return bins->are_quarters ? et_quarter_last(bin) : INT64_C(1) << bin;
}

static inline int64_t et_bin_first(const et_bins *bins, size_t bin)
{
    return bin ? et_bin_last(bins, bin - 1) + 1 : 1;
}

/* The bins from first up to end. */
typedef struct et_bin_range {
    size_t first, end;
} et_bin_range;

/* Those of some finer bins that make up a bin. */
static inline et_bin_range et_parts_of_bin(const et_bins *bins, size_t bin, const et_bins *finer)
{
    return (et_bin_range){et_bin_of(finer, et_bin_first(bins, bin)),
                          et_bin_of(finer, et_bin_last(bins, bin)) + 1};
}

/* The last context of a bin, as shown: the open bin past the edges ends at the largest context. */
static inline int64_t et_bin_shown_last(const et_bins *bins, size_t bin, int64_t largest)
{
    return bins->edge_count && bin == bins->edge_count ? largest : et_bin_last(bins, bin);
}

/* How many of a segment's scores, from offset on, lie in the bin that the first of them does. */
static inline uint32_t et_count_in_bin(const et_bins *bins, size_t bin, const et_segment *segment,
                                       uint32_t offset)
{
    int64_t left = segment->count - offset;
    return (uint32_t)(segment->step ? ET_MIN(left, et_bin_last(bins, bin) - segment->context - offset + 1)
                                    : left);
}

/* The bins from *first up to *end hold all the segments. Refuses more than ET_MOST_BINS. */
int et_find_bin_range(const et_bins *bins, et_segments segments, size_t *first, size_t *end, et_error *error);

#endif
