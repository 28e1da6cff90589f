/* The runs that would measure what a split could not. */
#ifndef ET_ANALYSIS_SPLIT_ADVICE_H
#define ET_ANALYSIS_SPLIT_ADVICE_H

#include "analysis/split/split.h"

/* A run with all positions kept. */
typedef struct et_advised_run {
    unsigned model; /* ET_OF_BASELINE or ET_OF_CANDIDATE */
    int64_t window, stride;
} et_advised_run;

typedef struct et_advice {
    size_t count;
    et_advised_run runs[2];
    bool may_sample; /* a sample of each would do, as there is enough text */
} et_advice;

/* The fewest such runs. terms are the split's own, or their mean over seeds. */
et_advice et_advise(const et_split *split, const et_terms *terms);

/* In passes over the text. A sample takes one in ET_ONE_WINDOW_IN of the windows at an eighth of their length
 * apart. */
double et_sample_cost(int64_t window);

/* The longest stride whose windows reach the horizon closely enough and include those that start at multiples
 * of spacing, which is 0 where that does not matter. */
int64_t et_measuring_stride(int64_t horizon, int64_t spacing);

#endif
