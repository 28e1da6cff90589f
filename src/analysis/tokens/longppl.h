/* LongPPL (Fang et al., arXiv 2410.23771): perplexity on the tokens that an evaluator finds much easier with
 * a long context than with a short one. */
#ifndef ET_ANALYSIS_TOKENS_LONGPPL_H
#define ET_ANALYSIS_TOKENS_LONGPPL_H

#include "analysis/bridge.h"

/* Whether the user gave the dump model=evaluator. */
bool et_is_evaluator(const et_dump *dump);

/* Adds the LongPPL of one or two runs, which have these names. Reads the options "alpha" and "beta". The
 * evaluator's two dumps may come in either order. */
int et_add_longppl(et_result *result, et_dump *const evaluator[2], et_dump *const *runs, const et_name *names,
                   size_t count, const et_options *options, et_error *error);

typedef struct et_longppl {
    et_dump *const *evaluator, *const *runs;
    size_t run_count;
    const et_options *options;
    double alpha, beta;

    double eligible, keys; /* the evaluator's tokens with two contexts, and those that are key */
    struct et_longppl_run {
        double keys;
        et_estimate loss;
        bool is_evaluator;
    } found[2];
    et_estimate gain; /* of the second run over the first, where their tokens pair */
} et_longppl;

typedef enum et_key_mark { ET_INELIGIBLE, ET_NOT_KEY, ET_KEY } et_key_mark;

/* A mark for each token of the frame, from the evaluator's two dumps in it. NULL when memory is short. */
uint8_t *et_mark_keys(const et_longppl *self, et_arena *arena, const et_frame *frame, size_t first_dump);

/* For runs whose tokenizer is not the evaluator's. Adjacent key tokens merge into spans of bytes, and a run's
 * token counts if it lies wholly in one. */
int et_longppl_by_bytes(et_longppl *self, et_result *result, et_error *error);

#endif
