/* Showing an estimate: as columns of a table, as a point of a figure and in a sentence. */
#ifndef ET_RESULT_ESTIMATES_H
#define ET_RESULT_ESTIMATES_H

#include "result/result.h"
#include "stats/jackknife.h"

// clang-format off
#define ET_ESTIMATE_COLUMNS(prefix, name, label, kind) \
    {prefix name, label, kind}, {prefix "se", NULL, kind}, \
    {prefix "low", "interval", ET_LOW}, {prefix "high", "", ET_HIGH}
#define ET_ESTIMATE_CELLS(e) ET_N((e).value), ET_N((e).se), ET_N((e).low), ET_N((e).high)
/* For a table with no column for the standard error. */
#define ET_INTERVAL_CELLS(e) ET_N((e).value), ET_N((e).low), ET_N((e).high)
// clang-format on

/* A bar or a step ignores x. label may be NULL. */
et_point et_point_of(double x, et_estimate y, const char *label);

typedef struct et_phrase {
    char text[128];
} et_phrase;

/* For a perplexity or its change, which a model that has collapsed makes huge: "17.23", "3.255e+40" or
 * "over 1e+308". */
et_phrase et_number_phrase(double number, int decimals);

/* "0.154 nats (0.120 to 0.188)", or "0.154 nats (no interval)". */
et_phrase et_estimate_phrase(et_estimate estimate, int decimals, const char *unit);

/* "17", or with " to " between them "17 to 32". */
et_phrase et_range_phrase(int64_t from, const char *between, int64_t to);

/* "context 17 to 32", for a point's label. */
et_phrase et_context_phrase(int64_t from, int64_t to);

#endif
