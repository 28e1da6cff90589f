/* Which tokens a split's long-range term comes from. docs/evidence.md defines it.
 *
 * A token's gain is the candidate's loss at the horizon less its loss at its own context. It is known where
 * the token's context passes the horizon and some run of the candidate's model scores it at the horizon too.
 */
#ifndef ET_ANALYSIS_TOKENS_GAINS_H
#define ET_ANALYSIS_TOKENS_GAINS_H

#include "analysis/split/split.h"
#include "analysis/tokens/notation.h"
#include "analysis/tokens/vocabulary.h"

/* Subsets of the tokens whose gain is known. Those from ET_SEEN_WITHIN on need a vocabulary, and those
 * from ET_WORD_START the tokens' text. kinds.c relies on the order within each kind. */
typedef enum et_subset {
    ET_KNOWN,
    ET_HELPED,
    ET_SEEN_WITHIN,
    ET_SEEN_BEYOND,
    ET_UNSEEN,
    ET_NGRAM_WITHIN,
    ET_NGRAM_BEYOND,
    ET_NGRAM_UNSEEN,
    ET_FREQUENT,
    ET_RARE,
    ET_NO_CODE,
    ET_WORD_START,
    ET_INSIDE_WORD,
    ET_NUMERAL,
    ET_PUNCTUATION,
    ET_SPACING,
    ET_PART_OF_CHARACTER,
    ET_NO_TEXT,
    ET_SUBSETS
} et_subset;

/* From a sample, these and the documents' counts of tokens are estimates for all that pass the horizon. */
typedef struct et_subset_gain {
    double tokens;
    et_estimate mean;
    et_estimate part; /* what it adds to long_range, in nats for each shared token */
} et_subset_gain;

typedef struct et_domain_gain {
    char *label; /* NULL for the tokens that have none */
    et_subset_gain gain;
} et_domain_gain;

typedef struct et_document_gain {
    char name[ET_NAME_SIZE];
    uint64_t key;
    double gain, tokens; /* totals */
} et_document_gain;

enum { ET_LISTED_DOCUMENTS = 5, ET_GAIN_QUANTILES = 9 };

/* From the most extreme. */
typedef struct et_document_ranking {
    size_t count;
    et_document_gain at[ET_LISTED_DOCUMENTS];
} et_document_ranking;

/* The share of the tokens that is the top, and the bottom. */
#define ET_GAIN_TAIL 0.01

/* What the gains take from the split. */
typedef struct et_gain_plan {
    int64_t horizon; /* 0 if no context passes it */
    double weights[ET_DOUBLINGS_BEYOND];
    /* For each run, whether losses at the horizon come from it. The candidate may be its own baseline too. */
    bool supplies[ET_MOST_DUMPS_READ + 1];
} et_gain_plan;

typedef struct et_gains {
    et_accumulator base;
    const et_split *split;
    const et_split *with_baseline; /* which set the horizon: the same split, unless the tokenizers differ */
    et_gain_plan plan;
    et_token_text text;        /* of the run that the vocabulary is of */
    et_vocabulary *vocabulary; /* NULL if no run has tokens; it has a scan of its own */
    bool is_lacking;           /* it was refused because the dumps, though sound, do not hold the gains */

    double beyond, known; /* tokens whose context passes the horizon, and those of them with a known gain */
    double coverage;      /* the share of the first that the second stand for, by the split's weights */
    et_estimate long_range;
    et_standing standing;

    et_subset_gain subsets[ET_SUBSETS];
    ET_VECTOR(et_domain_gain) domains;
    et_estimate top, bottom, unhelped; /* what these tokens add */
    double unchanged;                  /* the share of the known gains that the histogram counts as 0 */
    struct et_gain_quantile {
        double share;
        et_estimate gain;
    } quantiles[ET_GAIN_QUANTILES];

    /* No document is in more than one of these. */
    et_document_ranking best, worst;
    et_document_gain rest;

    const struct et_excerpts *excerpts; /* NULL unless they were asked for */
} et_gains;

#endif
