/* The horizon: the context up to which a model's gain is not put down to long-range use. */
#ifndef ET_ANALYSIS_COMMON_HORIZON_H
#define ET_ANALYSIS_COMMON_HORIZON_H

#include <stdint.h>

typedef enum et_horizon_source {
    ET_HORIZON_GIVEN,
    ET_HORIZON_TRAINING_LENGTH,
    ET_HORIZON_BASELINE_CONTEXT, /* its largest */
    ET_HORIZON_BASELINE_WINDOW,
    ET_HORIZON_SHORTER_RUN /* its largest context, where the candidate is its own baseline */
} et_horizon_source;

/* For errors and results alike. */
static inline const char *et_horizon_source_name(et_horizon_source source)
{
    static const char *const names[] = {[ET_HORIZON_GIVEN] = "--horizon",
                                        [ET_HORIZON_TRAINING_LENGTH] = "the training length",
                                        [ET_HORIZON_BASELINE_CONTEXT] = "the baseline's largest context",
                                        [ET_HORIZON_BASELINE_WINDOW] = "the baseline's window",
                                        [ET_HORIZON_SHORTER_RUN] = "the shorter run's largest context"};
    return names[source];
}

typedef struct et_horizon {
    int64_t context;
    et_horizon_source source;
} et_horizon;

/* The default horizon is the baseline's window, lowered by this for each model. Past its training length,
 * which is 0 if unknown, a model shows how it breaks there and not how good it is. */
static inline void et_lower_horizon(et_horizon *horizon, int64_t train_length)
{
    if (train_length && train_length <= horizon->context)
        *horizon = (et_horizon){train_length, ET_HORIZON_TRAINING_LENGTH};
}

#endif
