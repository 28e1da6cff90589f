/* An estimate in other units, and as four columns of a table. */
#ifndef ET_ANALYSIS_COMMON_COLUMNS_H
#define ET_ANALYSIS_COMMON_COLUMNS_H

#include "render/result.h"
#include "stats/jackknife.h"

/* The divisor is positive. */
static inline et_estimate et_divided(et_estimate e, double divisor)
{
    return (et_estimate){e.value / divisor, e.se / divisor, e.low / divisor, e.high / divisor, e.groups};
}

// clang-format off
#define ET_ESTIMATE_COLUMNS(prefix, name, label, kind) \
    {prefix name, label, kind}, {prefix "se", NULL, kind}, \
    {prefix "low", "interval", ET_LOW}, {prefix "high", "", ET_HIGH}
#define ET_ESTIMATE_CELLS(e) ET_N((e).value), ET_N((e).se), ET_N((e).low), ET_N((e).high)
// clang-format on

#endif
