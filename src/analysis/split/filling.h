/* The terms of a split whose chain has gaps, from the sums of split/gaps.h. */
#ifndef ET_ANALYSIS_SPLIT_FILLING_H
#define ET_ANALYSIS_SPLIT_FILLING_H

#include "analysis/split/gaps.h"

/* How each leg and each term is known: ET_MEASURED, ET_SAMPLED or ET_UNIDENTIFIED. */
typedef struct et_filling {
    et_standing legs[ET_LEGS], terms[ET_TERMS];
} et_filling;

/* terms holds each term's sum over the chain, which is NaN if it has a gap. */
et_filling et_plan_filling(const et_gap_layout *layout, const et_groups *groups, const double terms[ET_TERMS],
                           double tokens);

/* Replaces the NaN terms that can be known. total is the sum that all four must have. */
void et_fill_terms(const et_gap_layout *layout, const et_filling *filling, const double *sums, double total,
                   double terms[ET_TERMS]);

/* Writes the far_weights of split/split.h, which are 1 unless long_range has gaps that were filled. */
void et_find_far_weights(const et_gap_layout *layout, const et_filling *filling, const double *sums,
                         double *weights);

/* By how much a side's stand-ins fall short of the horizon, on average. */
double et_mean_shortfall(const et_gap_layout *layout, const double *sums, size_t side);

/* How a side's loss falls below the horizon, by a sample. That has only one score for most tokens, so this
 * compares different tokens, over three eighths of the horizon to rise above their noise. */
et_slope_sums et_sampled_slope(const et_gap_layout *layout, const double *sums, size_t side);

#endif
