/* The mean of a measure, with the one interval that curves and gates give it. */
#ifndef ET_ANALYSIS_COMMON_MEASURE_MEAN_H
#define ET_ANALYSIS_COMMON_MEASURE_MEAN_H

#include "scores/measure.h"
#include "stats/jackknife.h"

/* cells has one for each of the groups: the sum of the measure, and the count of its tokens. */
et_estimate et_mean_of_measure(et_field field, const et_groups *groups, double *cells, double confidence);

#endif
