/* A figure with its interval, and what can be done to one without the groups that it came from.
 * docs/methods.md has the formulas. */
#ifndef ET_STATS_ESTIMATE_H
#define ET_STATS_ESTIMATE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* se, low and high are NaN under two groups; value is too where there is no data. */
typedef struct et_estimate {
    double value, se, low, high;
    size_t groups; /* that contribute: the degrees of freedom plus 1 */
} et_estimate;

#define ET_NO_ESTIMATE ((et_estimate){NAN, NAN, NAN, NAN, 0})

/* The t for a two-sided interval. */
double et_t_quantile(double confidence, double degrees_of_freedom);

/* How many standard errors half an interval spans, for the mean of two or more equal groups. */
double et_t_for_groups(double confidence, size_t groups);

/* The confidence that each of count intervals needs if all are to hold together. */
static inline double et_bonferroni(double confidence, size_t count)
{
    return 1 - (1 - confidence) / (double)count;
}

/* Sets low and high from value, se and groups, as if those were of equal weight. */
et_estimate et_with_interval(et_estimate estimate, double confidence);

/* Moves out the end of the interval on the side of the groups' longer tail. skewness is that of one group. */
et_estimate et_allow_for_skew(et_estimate estimate, double skewness, double confidence);

/* The greatest skewness across documents that real gains have shown, rounded up. */
#define ET_LOPSIDED_SKEWNESS 4.0

/* For a figure that has one sign in nearly every document and no limit on its size, such as the cost of early
 * tokens. A text that lacks the rare document where it is huge shows no skew, so this assumes some, on the
 * side away from 0. */
et_estimate et_lopsided(et_estimate estimate, double confidence);

/* The same for a figure whose rare huge document may have either sign. Each end takes half of that skew, and
 * the outer one all of it if the figure's sign is clear. */
et_estimate et_heavy_tailed(et_estimate estimate, double confidence);

/* Widens the interval of a share of count trials, if it has one, to hold Wilson's score interval. */
et_estimate et_cover_wilson(et_estimate share, double count, double confidence);

/* The variances of a part and a whole and their covariance, each times the square of t. */
typedef struct et_margins {
    double part, cross, whole;
} et_margins;

/* Fieller's interval: the shares s for which the interval of part - s * whole holds 0. It is for a share that
 * is shown only if the whole's interval excludes 0, and has no end away from 0 if that only just does. */
et_estimate et_fieller(double part, double whole, et_margins margins, double confidence);

/* The divisor is positive. */
et_estimate et_divided(et_estimate estimate, double divisor);

/* A loss as a perplexity, and a rise in loss as the fraction by which perplexity rises. */
et_estimate et_perplexity(et_estimate loss);
et_estimate et_relative_change(et_estimate rise);

/* Whether the interval is known and lies wholly on one side of 0. */
static inline bool et_excludes_zero(et_estimate estimate)
{
    return estimate.low > 0 || estimate.high < 0;
}

#endif
