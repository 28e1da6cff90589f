/* A comparison: the split for one pair of runs, or the mean of the splits over training seeds
 * (split/seeds.h). */
#ifndef ET_ANALYSIS_SPLIT_COMPARISON_H
#define ET_ANALYSIS_SPLIT_COMPARISON_H

#include "analysis/split/seeds.h"
#include "analysis/split/split.h"

typedef struct et_comparison {
    et_accumulator base;
    size_t seed_counts[2]; /* of the baseline and the candidate */
    bool is_paired;        /* both have the same seeds */
    size_t split_count;
    const et_split *splits[2 * ET_MOST_SEEDS]; /* the first is that of the first two dumps */
    et_terms terms;                            /* whose intervals take in the variance between seeds */
} et_comparison;

const et_comparison *et_add_comparison(et_scan *scan, et_dump_list dumps, const et_split_options *options,
                                       et_error *error);

#endif
