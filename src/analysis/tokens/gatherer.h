/* The accumulator of the gains by token, which turns their sums into figures. */
#ifndef ET_ANALYSIS_TOKENS_GATHERER_H
#define ET_ANALYSIS_TOKENS_GATHERER_H

#include "analysis/tokens/gains.h"

/* They share the split's pass, after one over a single dump for the vocabulary. If the split fills gaps, its
 * weights come too late for that, and the gains take another.
 *
 * A split across tokenizers must be done. It gives only its horizon to a split of the candidate's own runs.
 */
const et_gains *et_add_gains(const et_split *with_baseline, et_error *error);

#endif
