/* The stretches of text that gain most and lose most from context beyond the horizon. Users know them as
 * passages.
 *
 * A document is cut into blocks of equal length. A block competes only if its total gain is more extreme than
 * its neighbours', so that one long repetition does not fill the list.
 */
#ifndef ET_ANALYSIS_TOKENS_EXCERPTS_H
#define ET_ANALYSIS_TOKENS_EXCERPTS_H

#include "analysis/tokens/gains.h"

enum {
    ET_MOST_EXCERPTS = 500, /* of each side */
    ET_EXCERPT_BLOCK = 24,
    ET_EXCERPT_MARGIN = 8,
    ET_EXCERPT_LENGTH = ET_EXCERPT_BLOCK + 2 * ET_EXCERPT_MARGIN
};

/* The candidate's two scores of a token. All is 0 if its gain is not known. */
typedef struct et_two_scores {
    double horizon_loss, loss;
    uint32_t horizon_context, context;
} et_two_scores;

static inline double et_gain_of(const et_two_scores *scores)
{
    return scores->horizon_loss - scores->loss;
}

/* A block with a margin on each side. Indices count from the start of the first margin. */
typedef struct et_excerpt {
    char doc[ET_NAME_SIZE];
    uint64_t doc_key;
    int64_t pos;                     /* of index 0, which may lie before the document */
    double gain;                     /* of the block */
    uint32_t ids[ET_EXCERPT_LENGTH]; /* for et_excerpt_spelling; ET_MISSING where there is no token */
    et_two_scores scores[ET_EXCERPT_LENGTH];

    /* The peak is the block's most extreme token. The phrase is the longest stretch round it that also stood
     * in its context, and of several the nearest. */
    size_t peak, phrase_first, phrase_end;
    int64_t distance;                        /* back to there; 0 if not even the peak stood there */
    uint32_t earlier_ids[ET_EXCERPT_LENGTH]; /* of the tokens that far back */
} et_excerpt;

/* From the most extreme. */
typedef struct et_excerpt_ranking {
    et_excerpt *at;
    size_t count;
} et_excerpt_ranking;

typedef struct et_excerpts {
    et_accumulator base;
    const et_gains *gains;
    size_t most; /* of each side */
    et_excerpt_ranking best, worst;
    et_spellings own_spellings; /* of ids that are given out here, where the text is in a column */
} et_excerpts;

/* The bytes of one of an excerpt's ids, or NULL if no dump spells it. */
static inline const char *et_excerpt_spelling(const et_excerpts *excerpts, uint32_t id)
{
    const et_speller *speller = &excerpts->gains->text.speller;
    bool has_table = speller->source == ET_SPELLED_BY_TABLE;
    return et_spelling_of(has_table ? &speller->table : &excerpts->own_spellings, id);
}

#endif
