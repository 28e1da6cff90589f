/* The sums of the gains by kind of token. A token's kind depends on all the text before it, so these are made
 * only once the frames are in order. */
#ifndef ET_ANALYSIS_TOKENS_KINDS_H
#define ET_ANALYSIS_TOKENS_KINDS_H

#include "analysis/tokens/sums.h"

/* Adds them to the work's sums. False when memory is short. */
bool et_merge_kinds(et_gain_summing *self, et_work *work);

#endif
