/* Intervals by leaving out one group at a time, with Student's t. docs/methods.md has the formulas.
 *
 * An interval is the wider of the plain jackknife's and one adjusted for groups of unequal weight. Where the
 * groups are blocks of one document, neighbours may be correlated, so it is also the widest of those from
 * the blocks, their pairs and their fours.
 */
#ifndef ET_STATS_JACKKNIFE_H
#define ET_STATS_JACKKNIFE_H

#include "stats/estimate.h"
#include "stats/groups.h"

/* The total of one column over the total of another. Groups contribute where the second is not 0. */
et_estimate et_ratio(const et_groups *groups, size_t numerator, size_t denominator, double confidence);

/* The same for the difference of two columns over a third. */
et_estimate et_ratio_difference(const et_groups *groups, size_t plus, size_t minus, size_t denominator,
                                double confidence);

/* The same as et_ratio from a cell for each of the groups, or for each of count documents. */
et_estimate et_ratio_by_group(const et_groups *groups, double *cells, double confidence);
et_estimate et_ratio_of_cells(double *cells, size_t count, double confidence);

/* The same as et_ratio and et_ratio_by_group, with the interval of et_skewed_estimate_of. */
et_estimate et_skewed_ratio(const et_groups *groups, size_t numerator, size_t denominator, double confidence);
et_estimate et_skewed_ratio_by_group(const et_groups *groups, double *cells, double confidence);

/* The same as et_ratio, with the interval of et_own_mean_of. */
et_estimate et_own_mean(const et_groups *groups, size_t numerator, size_t denominator, double confidence);

/* The same from a cell for each group, and widened for skew as well. */
et_estimate et_skewed_own_mean_by_group(const et_groups *groups, double *cells, double confidence);

/* et_ratio_by_group or et_skewed_ratio_by_group. */
typedef et_estimate et_ratio_rule(const et_groups *groups, double *cells, double confidence);

/* Any count statistics of a row of sums, which has at least width columns. Groups contribute where the column
 * weight is not 0. False when memory is short. */
typedef void et_statistics(void *user, const double *sums, double *values);
bool et_jackknife(const et_groups *groups, size_t width, size_t weight, et_statistics *statistics, void *user,
                  double confidence, et_estimate *estimates, size_t count);

/* What et_jackknife does, in steps, for a caller that also needs shares. */

typedef struct et_statistics_of_sums {
    et_statistics *find;
    void *user;
    size_t count, width, weight; /* as for et_jackknife */
} et_statistics_of_sums;

/* The statistics with each contributing group left out. */
typedef struct et_replicates {
    double *rows;
    size_t count, width;
    /* These turn a sum of squared deviations into the square of half an interval. The plain one is for
     * deviations from the replicates' mean, and the adjusted one for those from the whole's value. */
    double plain_factor, adjusted_factor;
} et_replicates;

enum { ET_MOST_CUTS = 3 };

typedef struct et_resampling {
    double *whole;                    /* the statistics with nothing left out */
    et_replicates cuts[ET_MOST_CUTS]; /* leaving out a group at a time, and for blocks two and four */
    size_t cut_count;
    const et_groups *groups; /* which must outlive this */
    size_t weight;           /* their column of weights */
    double confidence;
} et_resampling;

/* False when memory is short. */
bool et_resample(et_resampling *self, const et_groups *groups, et_statistics_of_sums statistics,
                 double confidence);
void et_resampling_free(et_resampling *self);

et_estimate et_estimate_of(const et_resampling *self, size_t statistic);

/* The same for a run's own mean, such as its loss, as against a difference between runs. Its width has a
 * floor where one document holds most of the text. */
et_estimate et_own_mean_of(const et_resampling *self, size_t statistic);

/* The same as et_estimate_of, widened on one side for whatever skew the groups show. Gains take this
 * interval. */
et_estimate et_skewed_estimate_of(const et_resampling *self, size_t statistic);

/* One statistic over another, with Fieller's interval and the same allowance for skew. There is none if the
 * whole's interval holds 0. */
et_estimate et_share_of(const et_resampling *self, size_t part, size_t whole);

#endif
