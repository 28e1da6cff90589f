/* The few documents whose loss rose most, and those whose loss fell most, in constant memory. */
#ifndef ET_ANALYSIS_GATE_EXTREMES_H
#define ET_ANALYSIS_GATE_EXTREMES_H

#include "scan/frame.h"

enum { ET_MOST_EXTREMES = 10, ET_RANKED_LENGTH = 32 };

typedef struct et_paired_sums {
    double baseline, candidate, tokens;
} et_paired_sums;

typedef struct et_document {
    uint64_t key;
    et_paired_sums sums;
    char name[ET_NAME_SIZE];
} et_document;

/* The most extreme first. One shorter than ET_RANKED_LENGTH is ranked as if unchanged tokens made it that
 * long. */
typedef struct et_ranking {
    et_document at[ET_MOST_EXTREMES];
    size_t count;
} et_ranking;

/* Starts zeroed. */
typedef struct et_extremes {
    et_ranking rises, falls;
    et_document open;
    uint32_t open_doc;
} et_extremes;

/* Takes a block's frames, each with its sums. Blocks come in order. */
void et_extremes_add(et_extremes *extremes, const et_frame *frames, const et_paired_sums *sums, size_t count);
void et_extremes_finish(et_extremes *extremes);

#endif
