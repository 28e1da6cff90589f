#include "analysis/slopes.h"

#include "base/text.h"

#include <math.h>

et_head_slopes et_slopes_of(const et_metadata *metadata)
{
    if (metadata->slopes.count)
        return (et_head_slopes){metadata->slopes.count, metadata->slopes.at};
    if (!et_find_in_any_case(metadata->position_method, "alibi") || metadata->heads > ET_MOST_HEADS)
        return (et_head_slopes){0};
    return (et_head_slopes){.heads = (size_t)metadata->heads};
}

double et_slope_at(et_head_slopes slopes, size_t head)
{
    if (slopes.listed)
        return slopes.listed[head];
    size_t power = (size_t)1 << (63 - __builtin_clzll(slopes.heads));
    /* The heads past a power of two take every other slope of the next power. */
    double steps = head < power ? (double)head + 1 : (double)(head - power) + 0.5;
    return exp2(-8 * steps / (double)power);
}

double et_halving_distance(double slope)
{
    return slope > 0 ? M_LN2 / slope : NAN;
}

/* A query sees distances 0 to window - 1, each with weight exp(-slope * distance). */
double et_share_beyond(double slope, et_slope_options options)
{
    if (!options.horizon)
        return NAN;
    double horizon = (double)options.horizon, window = options.window ? (double)options.window : INFINITY;
    if (window <= horizon)
        return 0;
    if (slope == 0)
        return 1 - horizon / window;
    return exp(-slope * horizon) * expm1(-slope * (window - horizon)) / expm1(-slope * window);
}
