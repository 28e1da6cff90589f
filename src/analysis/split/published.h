/* The split from a table of published perplexities. Intervals are as far as rounding could move a figure. */
#ifndef ET_ANALYSIS_SPLIT_PUBLISHED_H
#define ET_ANALYSIS_SPLIT_PUBLISHED_H

#include "analysis/split/terms.h"
#include "scores/published/perplexities.h"

enum { ET_MOST_FIGURES = 16 };

/* Arrays of two are for the baseline and the candidate. Numbers are 0 where the table is to decide. */
typedef struct et_published_options {
    const char *models[2];
    int64_t windows[2], horizon;
} et_published_options;

/* A perplexity that was looked up. */
typedef struct et_published_figure {
    const char *model;
    int64_t window, stride;
    double ppl; /* NaN if the table lacks it */
    et_cell_mark mark;
    bool is_needed; /* by the split, and not just by the test at stride 1 */
} et_published_figure;

/* The test of the ALiBi paper's Appendix B: what is left of the gain when both runs slide. */
typedef struct et_stride_test {
    double baseline_ppl, candidate_at_horizon_ppl, candidate_ppl;
    double surviving, long_range, curse; /* nats */
    double curse_share;
} et_stride_test;

/* Its text belongs to the table. */
typedef struct et_published_split {
    const char *models[2];
    int64_t windows[2];
    et_horizon_source horizon_source;
    et_terms terms;
    et_stride_test stride_test;
    size_t figure_count;
    et_published_figure figures[ET_MOST_FIGURES];
} et_published_split;

/* Why a figure that the table has is not used, as in "is only an estimate". NULL if it has none. */
const char *et_why_unused(const et_published_figure *figure);

/* A refusal is about the table, whose file the caller should name. */
int et_split_published(const et_perplexities *table, const et_published_options *options,
                       et_published_split *split, et_error *error);

#endif
