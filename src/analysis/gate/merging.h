/* From a change's sums by cell of context to bins that are thick enough to judge. */
#ifndef ET_ANALYSIS_GATE_MERGING_H
#define ET_ANALYSIS_GATE_MERGING_H

#include "analysis/gate/change.h"

/* The first column counts tokens whose two contexts differ. Each cell of context then has these sums, and a
 * document all but the last. That one counts the baseline's tokens in frames where the candidate lacks some.
 */
enum { ET_CHANGE_BASELINE, ET_CHANGE_CANDIDATE, ET_CHANGE_TOKENS, ET_CHANGE_WANTED, ET_CHANGE_SUMS };
enum { ET_CHANGE_UNLIKE };

static inline size_t et_change_column(size_t cell)
{
    return 1 + cell * ET_CHANGE_SUMS;
}

/* The user's bins, or else quarter doublings. */
et_bins et_choose_cells(const et_bins *bins);

/* Fills in the change's whole and bins. False when memory is short. */
bool et_merge_cells(et_change *change);

#endif
