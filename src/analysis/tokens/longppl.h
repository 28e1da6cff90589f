/* LongPPL (Fang et al., arXiv 2410.23771): perplexity on key tokens, which are those that an evaluator finds
 * much easier with a long context than with a short one. */
#ifndef ET_ANALYSIS_TOKENS_LONGPPL_H
#define ET_ANALYSIS_TOKENS_LONGPPL_H

#include "analysis/tokens/keys.h"
#include "stats/jackknife.h"

typedef struct et_longppl_options {
    et_key_rule rule;
    size_t evaluator[2]; /* its long and its short dump, in either order */
    size_t runs[2], run_count;
    double confidence;
} et_longppl_options;

typedef struct et_key_loss {
    const et_accumulator *source; /* whose groups the interval is over */
    double keys;
    et_estimate loss;
    bool is_evaluator;
} et_key_loss;

typedef struct et_longppl {
    et_accumulator base;
    et_longppl_options options;
    bool is_by_bytes;
    et_key_counts counts;
    et_key_loss runs[2];
    et_estimate gain; /* of the second run over the first, where their tokens pair */
} et_longppl;

/* The sums behind a mean over key tokens. A cell comes first. */
enum { ET_KEY_SQUARES = ET_CELL, ET_KEY_SUMS };

static inline void et_add_key(double sums[ET_KEY_SUMS], double value)
{
    sums[ET_CELL_SUM] += value;
    sums[ET_CELL_COUNT]++;
    sums[ET_KEY_SQUARES] += value * value;
}

/* From those sums, which start at the column first. Key tokens are few, and may lie in two or three documents
 * that agree by luck, so the interval is at least that of independent tokens. */
et_estimate et_mean_of_keys(const et_groups *groups, size_t first, double confidence);

/* Whether the user gave the dump model=evaluator. */
bool et_is_evaluator(const et_dump *dump);

const et_longppl *et_add_longppl(et_scan *scan, const et_longppl_options *options, et_error *error);

/* Whether it was refused for runs that seem to be on another text, but whose bytes may show that they only
 * have another tokenizer. */
bool et_longppl_may_go_by_bytes(const et_longppl *refused);

#endif
