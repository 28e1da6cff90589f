#include "analysis/common/bins.h"

#include "api/options.h"
#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <strings.h>

static bool parse_edges(const char *text, et_bins *bins)
{
    for (int64_t previous = -1, edge; *text; previous = edge) {
        size_t length = strcspn(text, ", ");
        if (!et_parse_integer(text, length, &edge) || edge <= previous || edge >= ET_MOST_CONTEXT ||
            bins->edge_count == ET_MOST_EDGES)
            return false;
        if (edge)
            bins->edges[bins->edge_count++] = edge;
        text += length + strspn(text + length, ", ");
    }
    return bins->edge_count;
}

int et_bins_from_options(const et_options *options, et_bins *bins, et_error *error)
{
    const char *text = et_option_text(options, "bins");
    *bins = (et_bins){0};
    if (!text || strcasecmp(text, "log2") == 0)
        return 0;
    if (!parse_edges(text, bins)) {
        et_fail(error, "--bins cannot be '%s'", text);
        return et_remedy(error, "give log2, a width such as 64, or up to %d rising edges such as 16,64,256",
                         ET_MOST_EDGES);
    }
    if (!strpbrk(text, ", "))
        *bins = (et_bins){.width = bins->edges[0]};
    return 0;
}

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

double et_bin_centre(const et_bins *bins, size_t bin, int64_t largest)
{
    return sqrt((double)et_bin_first(bins, bin) * (double)ET_MIN(et_bin_last(bins, bin), largest));
}

int et_span_bins(const et_bins *bins, et_segments segments, size_t *first, size_t *end, et_error *error)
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
