/* The accumulator of the gains by token, which turns their sums into figures. */
#ifndef ET_ANALYSIS_TOKENS_GATHERER_H
#define ET_ANALYSIS_TOKENS_GATHERER_H

#include "analysis/tokens/gains.h"

/* The vocabulary is counted in the split's pass. The gains need both, and so take one more. */
const et_gains *et_add_gains(const et_split *split, et_error *error);

#endif
