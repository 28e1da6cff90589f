/* The variance between training seeds, which an interval over the text alone leaves out. */
#ifndef ET_STATS_SEEDS_H
#define ET_STATS_SEEDS_H

#include "stats/estimate.h"

typedef struct et_seed_mean {
    double value, variance; /* the variance is of the mean, and 0 for one seed */
    size_t count;
} et_seed_mean;

et_seed_mean et_mean_of_seeds(const double *values, size_t count);

/* Widens an estimate that the mean is a part of. Each source of variance takes its own t, and their margins
 * add in squares (Banerjee 1961), since pooled degrees of freedom are too many when a few seeds agree by
 * luck. */
et_estimate et_with_seeds(et_estimate estimate, et_seed_mean seeds, double confidence);

#endif
