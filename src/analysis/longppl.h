/* LongPPL (Fang et al., arXiv 2410.23771): perplexity on the tokens that an evaluator finds much easier with
 * a long context than with a short one. */
#ifndef ET_ANALYSIS_LONGPPL_H
#define ET_ANALYSIS_LONGPPL_H

#include "analysis/runs.h"

/* Whether the user gave the dump model=evaluator. */
bool et_is_evaluator(const et_dump *dump);

/* Adds the LongPPL of one or two runs, which have these names. Reads the options "alpha" and "beta". The
 * evaluator's two dumps may come in either order. */
int et_add_longppl(et_result *result, et_dump *const evaluator[2], et_dump *const *runs, const et_name *names,
                   size_t count, const et_options *options, et_error *error);

#endif
