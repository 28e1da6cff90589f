/* The choice of LongPPL's key tokens from an evaluator's two runs. */
#ifndef ET_ANALYSIS_TOKENS_KEYS_H
#define ET_ANALYSIS_TOKENS_KEYS_H

#include "scan/scan.h"

/* A key token's loss is below -beta with the long context, and more than alpha higher with the short one. */
typedef struct et_key_rule {
    double alpha, beta;
} et_key_rule;

/* A token is eligible if the two runs give it different contexts. */
typedef enum et_key_mark { ET_INELIGIBLE, ET_NOT_KEY, ET_KEY } et_key_mark;

typedef struct et_key_counts {
    double eligible, keys;
} et_key_counts;

/* A mark for each token of the frame, in which the evaluator's runs are first_run and the next. NULL when
 * memory is short. */
uint8_t *et_mark_keys(et_key_rule rule, et_arena *arena, const et_frame *frame, size_t first_run);

/* Refuses an evaluator under which no token was eligible. */
int et_require_eligible(et_key_counts counts, const et_run evaluator[2], et_error *error);

#endif
