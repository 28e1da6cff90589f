/* A measure by context as tables and figures, and the words for each measure. */
#ifndef ET_RESULT_MEASURE_H
#define ET_RESULT_MEASURE_H

#include "analysis/curve.h"
#include "result/runs.h"

typedef struct et_measure_words {
    const char *noun;    /* within a sentence: "top-token agreement" */
    const char *heading; /* at the start of one */
    const char *unit;    /* on an axis; NULL if it is not known */
    const char *meaning; /* a sentence for a newcomer; likewise */
} et_measure_words;

et_measure_words et_words_for_measure(const et_measure *measure);

/* A mean of the measure with its unit: "0.0123 nats" or "97.25%". */
et_phrase et_measure_phrase(et_field field, double mean);

/* The same with its interval: "0.0123 nats (0.0101 to 0.0145)". */
et_phrase et_mean_measure_phrase(et_field field, et_estimate mean);

/* The curves are all of one measure. */
et_result *et_present_measure(const et_loss_curve *const *curves, size_t count, const et_name *names);

#endif
