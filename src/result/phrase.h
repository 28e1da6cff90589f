/* Words and numbers on their way into a sentence, a title or a label. */
#ifndef ET_RESULT_PHRASE_H
#define ET_RESULT_PHRASE_H

#include "base/text.h"
#include "stats/estimate.h"

#include <stdint.h>

/* It has room for a sentence with several runs' names. */
typedef struct et_phrase {
    char text[2048];
} et_phrase;

et_phrase et_phrase_of(const char *format, ...) ET_PRINTF(1);
#define et_add_words(phrase, ...) et_append((phrase)->text, sizeof(phrase)->text, __VA_ARGS__)

/* For a perplexity or its change, which a model that has collapsed makes huge: "17.23", "3.255e+40" or
 * "over 1e+308". */
et_phrase et_number_phrase(double number, int decimals);

/* The decimals at which the ends of an interval read differently, if a few more than those wanted will do. */
int et_decimals_apart(double low, double high, int wanted);

/* "0.154 nats (0.120 to 0.188)", or "0.154 nats (no interval)". */
et_phrase et_estimate_phrase(et_estimate estimate, int decimals, const char *unit);

/* "17", or with " to " between them "17 to 32". */
et_phrase et_range_phrase(int64_t from, const char *between, int64_t to);

/* "context 17 to 32", for a point's label. */
et_phrase et_context_phrase(int64_t from, int64_t to);

#endif
