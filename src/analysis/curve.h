/* One run's loss by context. */
#ifndef ET_ANALYSIS_CURVE_H
#define ET_ANALYSIS_CURVE_H

#include "analysis/common/bins.h"
#include "scan/scan.h"
#include "stats/jackknife.h"

typedef struct et_curve_options {
    et_bins bins;
    double confidence;
} et_curve_options;

typedef struct et_curve_bin {
    int64_t from, to;
    double centre; /* in log context, of the part of it that was reached */
    double tokens, documents;
    et_estimate loss;
    double within;       /* the loss with document effects removed */
    double token_share;  /* of all the run's tokens */
    double excess_share; /* of the run's excess; NaN if there is none */
} et_curve_bin;

typedef struct et_loss_curve {
    et_accumulator base;
    et_curve_options options;
    ET_VECTOR(et_curve_bin) bins; /* those with tokens, ascending */
    double floor;                 /* the level that loss settles at */
    double excess;                /* the mean loss above that, which early tokens pay */
} et_loss_curve;

const et_loss_curve *et_add_curve(et_scan *scan, size_t dump, const et_curve_options *options,
                                  et_error *error);

#endif
