/* Each token's gain from context beyond the horizon, summed by kind of token. docs/evidence.md defines it. */
#ifndef ET_ANALYSIS_TOKENS_GAINS_H
#define ET_ANALYSIS_TOKENS_GAINS_H

#include "analysis/split/split.h"
#include "analysis/tokens/vocabulary.h"
#include "stats/histogram.h"

/* A subset of the tokens is two sums. */
enum { ET_SUBSET_GAIN, ET_SUBSET_TOKENS, ET_SUBSET };

/* Subsets. All but the first hold only tokens whose gain is known. */
enum {
    ET_ALL_SHARED,
    ET_PAST_HORIZON, /* whether or not the gain is known; no gain */
    ET_KNOWN,
    ET_HELPED,
    ET_SEEN_WITHIN,
    ET_SEEN_BEYOND,
    ET_UNSEEN,
    ET_FREQUENT,
    ET_RARE,
    ET_NO_CODE,
    ET_SUBSETS
};

/* Columns. The histogram follows the subsets. */
enum { ET_FIRST_GAIN_BIN = ET_SUBSETS * ET_SUBSET, ET_GAIN_SUMS = ET_FIRST_GAIN_BIN + ET_HISTOGRAM_BINS };

enum { ET_LISTED_DOCUMENTS = 5 };

typedef struct et_document_gain {
    char name[ET_NAME_SIZE];
    uint64_t key;
    double gain, tokens;
} et_document_gain;

typedef struct et_gains {
    et_groups groups;
    et_vocabulary vocabulary; /* with no types if no dump has tokens */
    /* The documents with the largest total gain, and with the least, from the most extreme. */
    size_t listed;
    et_document_gain extremes[2][ET_LISTED_DOCUMENTS];
} et_gains;

/* What et_paired_split must read of these dumps, since one that it sorts in memory is not read again. */
int et_gains_wants(et_dump *const *dumps, unsigned *wants, et_error *error);

/* Runs a further pass of the split's scan. That scan's own groups then have, from column 0, the subset
 * ET_ALL_SHARED and one for each domain label from 0. Free the gains even if this fails. */
int et_gains_run(et_gains *gains, et_paired *paired, const et_split *split, et_error *error);
void et_gains_free(et_gains *gains);

#endif
