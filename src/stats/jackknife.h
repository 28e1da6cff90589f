/* Intervals by leaving out one group at a time, with Student's t. */
#ifndef ET_STATS_JACKKNIFE_H
#define ET_STATS_JACKKNIFE_H

#include "stats/groups.h"

#include <math.h>

/* se, low and high are NaN under two groups; value is too where there is no data. */
typedef struct et_estimate {
    double value, se, low, high;
    size_t groups; /* that contribute: the degrees of freedom plus 1 */
} et_estimate;

#define ET_NO_ESTIMATE ((et_estimate){NAN, NAN, NAN, NAN, 0})

/* The t for a two-sided interval. */
double et_t_quantile(double confidence, double degrees_of_freedom);

/* The confidence that each of count intervals needs if all are to hold together. */
static inline double et_bonferroni(double confidence, size_t count)
{
    return 1 - (1 - confidence) / (double)count;
}

/* Sets low and high from value, se and groups. */
et_estimate et_with_interval(et_estimate estimate, double confidence);

/* The total of one column over the total of another. Groups contribute where the second is not 0. */
et_estimate et_ratio(const et_groups *groups, size_t numerator, size_t denominator, double confidence);

/* The same for the difference of two columns over a third. */
et_estimate et_ratio_difference(const et_groups *groups, size_t plus, size_t minus, size_t denominator,
                                double confidence);

/* The same as et_ratio for count groups that have a cell each. */
et_estimate et_ratio_of_cells(double *cells, size_t count, double confidence);

/* Any count statistics of a row of sums, which has at least width columns. Groups contribute where the column
 * weight is not 0. False when memory is short. */
typedef void et_statistics(void *user, const double *sums, double *values);
bool et_jackknife(const et_groups *groups, size_t width, size_t weight, et_statistics *statistics, void *user,
                  double confidence, et_estimate *estimates, size_t count);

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
