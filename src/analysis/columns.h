/* An estimate as four columns of a table. */
#ifndef ET_ANALYSIS_COLUMNS_H
#define ET_ANALYSIS_COLUMNS_H

#include "render/result.h"

// clang-format off
#define ET_ESTIMATE_COLUMNS(prefix, name, label, kind) \
    {prefix name, label, kind}, {prefix "se", NULL, kind}, \
    {prefix "low", "interval", ET_LOW}, {prefix "high", "", ET_HIGH}
#define ET_ESTIMATE_CELLS(e) ET_N((e).value), ET_N((e).se), ET_N((e).low), ET_N((e).high)
// clang-format on

#endif
