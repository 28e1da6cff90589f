/* Showing an estimate: as columns of a table, and as a point of a figure. */
#ifndef ET_RESULT_ESTIMATES_H
#define ET_RESULT_ESTIMATES_H

#include "result/phrase.h"
#include "result/result.h"
#include "stats/jackknife.h"

// clang-format off
/* prefix is a literal that starts the other three keys. The value's own key may be chosen at run time. */
#define ET_KEYED_COLUMNS(prefix, key, label, kind) \
    {key, label, kind}, {prefix "se", NULL, kind}, \
    {prefix "low", "interval", ET_LOW}, {prefix "high", "", ET_HIGH}
#define ET_ESTIMATE_COLUMNS(prefix, name, label, kind) ET_KEYED_COLUMNS(prefix, prefix name, label, kind)
#define ET_ESTIMATE_CELLS(e) ET_N((e).value), ET_N((e).se), ET_N((e).low), ET_N((e).high)
/* For a table with no column for the standard error. */
#define ET_INTERVAL_CELLS(e) ET_N((e).value), ET_N((e).low), ET_N((e).high)
// clang-format on

/* A bar or a step ignores x. label may be NULL. */
static inline et_point et_point_of(double x, et_estimate y, const char *label)
{
    return (et_point){.x = x, .y = y.value, .low = y.low, .high = y.high, .label = label};
}

#endif
