/* Refusing the values that a measure cannot have. Only the scores that an analysis uses are looked at. */
#ifndef ET_ANALYSIS_COMMON_MEASURE_CHECKS_H
#define ET_ANALYSIS_COMMON_MEASURE_CHECKS_H

#include "scan/frame.h"
#include "scores/measure.h"

/* The measure of each of a segment's scores, or for a field of 0 their losses. */
static inline const double *et_values_of(const et_segment *segment, et_field field)
{
    return field ? et_segment_column(segment, field) : et_losses(segment);
}

/* Refuses one of a run's scores in a frame if it lacks the measure, or has an impossible value of it. */
int et_check_measure(const et_measure *measure, const et_dump *dump, const et_frame *frame,
                     const et_scores *scores, et_error *error);

/* Refuses a mean that is further below 0 than rounding explains, though no single value was. */
int et_check_mean_measure(const et_measure *measure, const et_dump *dump, double mean, et_error *error);

#endif
