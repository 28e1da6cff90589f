/* A split's losses by context: the table's bins, the figure's points, and where either run turns upward. */
#ifndef ET_ANALYSIS_SPLIT_BY_CONTEXT_H
#define ET_ANALYSIS_SPLIT_BY_CONTEXT_H

#include "analysis/split/sums.h"

/* The split's counts of tokens must be set. nat is a nat a token in its unit. False when memory is short. */
bool et_conclude_bins(et_splitting *self, double nat);

#endif
