/* The sums behind the gains by token. */
#ifndef ET_ANALYSIS_TOKENS_SUMS_H
#define ET_ANALYSIS_TOKENS_SUMS_H

#include "analysis/tokens/gains.h"
#include "stats/histogram.h"

/* The columns of a group. Each subset and each domain has a cell: its total gain and its tokens, both
 * weighted. A document's sums are the one cell of its known gains. */
enum {
    ET_GAIN_SHARED,
    ET_GAIN_BEYOND,
    ET_GAIN_KNOWN, /* the only count of known gains that is not weighted */
    ET_FIRST_SUBSET,
    ET_FIRST_GAIN_BIN = ET_FIRST_SUBSET + ET_SUBSETS * ET_CELL,
    ET_FIRST_GAIN_DOMAIN = ET_FIRST_GAIN_BIN + ET_HISTOGRAM_BINS
};

static inline size_t et_subset_column(et_subset subset)
{
    return ET_FIRST_SUBSET + (size_t)subset * ET_CELL;
}

static inline size_t et_gain_domain_column(size_t domain)
{
    return ET_FIRST_GAIN_DOMAIN + domain * ET_CELL;
}

/* What the sums take from the split. */
typedef struct et_gain_plan {
    int64_t horizon; /* 0 if no context passes it */
    double weights[ET_DOUBLINGS_BEYOND];
    /* For each run, whether losses at the horizon come from it. The candidate may be its own baseline too. */
    bool supplies[ET_MOST_DUMPS_READ + 1];
} et_gain_plan;

/* The gains in the making. */
typedef struct et_gain_summing {
    et_gains gains;
    et_gain_plan plan;
    et_scan *counting;  /* the scan of the vocabulary */
    size_t token_run;   /* the one that the vocabulary is of */
    uint64_t documents; /* merged so far */
    uint32_t open_doc;
} et_gain_summing;

/* Consecutive tokens whose gain is known. */
typedef struct et_known_span {
    uint32_t frame; /* its place among the work's */
    uint32_t offset, count;
    uint32_t context, step;
    double weight; /* how many tokens each stands for */
} et_known_span;

/* What add leaves for merge. Where a token was last seen depends on all the text before it, so the sums by
 * kind of token are made only once the frames are in order. */
typedef struct et_gain_partial {
    ET_VECTOR(et_known_span) spans;
    et_doubles gains; /* of the spans' tokens */
    et_codes codes;   /* of the frames' tokens */
} et_gain_partial;

/* The parts of the accumulator's type. */
int et_add_gain_sums(const void *user, et_work *work, const et_frame *frame, et_error *error);
et_next_step et_merge_gain_sums(void *user, et_work *work, et_error *error);
void et_release_gain_partial(void *partial);

#endif
