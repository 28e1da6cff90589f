/* From a change's sums by cell of context to bins that are thick enough to judge. */
#ifndef ET_ANALYSIS_GATE_MERGING_H
#define ET_ANALYSIS_GATE_MERGING_H

#include "analysis/gate/change.h"

/* The first column counts tokens whose two contexts differ. Each cell of context then has these sums, as a
 * document does. */
enum {
    ET_CHANGE_BASELINE,
    ET_CHANGE_CANDIDATE, /* its losses, or its measure */
    ET_CHANGE_TOKENS,
    ET_CHANGE_WANTED,   /* the baseline's tokens, in frames where the candidate lacks some */
    ET_CHANGE_DIVISORS, /* of each side's losses; kept only in bits per byte */
    ET_CHANGE_SUMS = ET_CHANGE_DIVISORS + 2
};
enum { ET_CHANGE_UNLIKE };

static inline size_t et_change_width(const et_change *change)
{
    return change->options.unit == ET_BITS_PER_BYTE ? ET_CHANGE_SUMS : ET_CHANGE_DIVISORS;
}

static inline size_t et_change_column(const et_change *change, size_t cell)
{
    return 1 + cell * et_change_width(change);
}

/* The user's bins, or else quarter doublings. */
et_bins et_choose_cells(const et_bins *bins);

/* Fills in the change's whole and bins. False when memory is short. */
bool et_merge_cells(et_change *change);

#endif
