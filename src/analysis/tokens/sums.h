/* The sums behind the gains by token. */
#ifndef ET_ANALYSIS_TOKENS_SUMS_H
#define ET_ANALYSIS_TOKENS_SUMS_H

#include "analysis/common/nearest.h"
#include "analysis/tokens/gains.h"
#include "analysis/tokens/ngrams.h"
#include "analysis/tokens/shapes.h"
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

typedef ET_VECTOR(et_token_shape) et_shapes;

/* The gains in the making. */
typedef struct et_gain_summing {
    et_gains gains;
    et_scan *counting; /* the scan of the vocabulary */
    et_shapes shapes;  /* by id, where a table spells the tokens */

    /* Of the frames that have been merged. */
    uint64_t documents;
    uint32_t open_doc;
    int64_t open_end;
    et_token_shape last_shape;
    et_ngrams ngrams;
} et_gain_summing;

/* Consecutive tokens whose gain is known. */
typedef struct et_known_span {
    uint32_t frame; /* its place among the work's */
    uint32_t offset, count;
    uint32_t context, step;
    double weight; /* how many tokens each stands for */
} et_known_span;

/* What add leaves for the sums by kind of token (kinds.h). */
typedef struct et_gain_partial {
    ET_VECTOR(et_known_span) spans;
    et_doubles gains; /* of the spans' tokens */
    et_codes codes;   /* of the frames' tokens */
    et_shapes shapes; /* likewise, if the run is spelled */
    et_output scratch;
} et_gain_partial;

/* The candidate's loss on each token at the horizon. False when memory is short. */
bool et_find_horizon_losses(const et_gains *gains, et_arena *arena, const et_frame *frame, et_nearest *near);

/* Parts of the accumulator's type. */
int et_add_gain_sums(const void *user, et_work *work, const et_frame *frame, et_error *error);
void et_release_gain_partial(void *partial);

#endif
