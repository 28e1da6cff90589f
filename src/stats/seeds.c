#include "stats/seeds.h"

#include <gsl/gsl_statistics_double.h>

et_seed_mean et_mean_of_seeds(const double *values, size_t count)
{
    return (et_seed_mean){.value = gsl_stats_mean(values, 1, count),
                          .variance = count > 1 ? gsl_stats_variance(values, 1, count) / (double)count : 0,
                          .count = count};
}

et_estimate et_with_seeds(et_estimate estimate, et_seed_mean seeds, double confidence)
{
    if (seeds.count < 2)
        return estimate;
    double se = sqrt(seeds.variance), margin = se * et_t_for_groups(confidence, seeds.count);
    estimate.se = hypot(estimate.se, se);
    estimate.low = estimate.value - hypot(estimate.value - estimate.low, margin);
    estimate.high = estimate.value + hypot(estimate.high - estimate.value, margin);
    return estimate;
}
