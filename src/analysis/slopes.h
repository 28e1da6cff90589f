/* ALiBi's slopes: a head's attention score is q.k - slope * distance. No scores are needed. */
#ifndef ET_ANALYSIS_SLOPES_H
#define ET_ANALYSIS_SLOPES_H

#include "scores/keys.h"

enum { ET_MOST_HEADS = 4096 };

/* One model's slopes. */
typedef struct et_head_slopes {
    size_t heads;
    const double *listed; /* one for each head, or NULL for those of the ALiBi paper */
} et_head_slopes;

/* Those that the metadata lists, or the paper's if it says ALiBi and gives the heads. Else it has no heads.
 */
et_head_slopes et_slopes_of(const et_metadata *metadata);

/* Heads count from 0. */
double et_slope_at(et_head_slopes slopes, size_t head);

/* The distance that halves attention; NaN for a slope of 0. */
double et_halving_distance(double slope);

typedef struct et_slope_options {
    int64_t window, horizon; /* 0 where not given */
} et_slope_options;

/* The share of a window's last token's content-blind attention that lies beyond the horizon. It is NaN with
 * no horizon. */
double et_share_beyond(double slope, et_slope_options options);

#endif
