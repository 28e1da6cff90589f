/* From the sums of a split to its terms, their intervals and their standing. */
#ifndef ET_ANALYSIS_SPLIT_FIGURES_H
#define ET_ANALYSIS_SPLIT_FIGURES_H

#include "analysis/split/sums.h"

/* After a whole pass whose plan held. False when memory is short. */
bool et_find_split_figures(et_splitting *self);

#endif
