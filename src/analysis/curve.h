/* One run's loss by context, or a measure in its place. */
#ifndef ET_ANALYSIS_CURVE_H
#define ET_ANALYSIS_CURVE_H

#include "analysis/common/bins.h"
#include "analysis/common/loss_unit.h"
#include "scan/scan.h"
#include "scores/measure.h"
#include "stats/jackknife.h"

typedef struct et_curve_options {
    et_bins bins;
    double confidence;
    et_loss_unit unit;
    et_measure measure; /* a mean over tokens, so unit stays as it is by default */
} et_curve_options;

typedef struct et_curve_bin {
    int64_t from, to;
    double divisor; /* of its losses' sum (et_divisor_of), which in nats a token is its tokens */
    double documents;
    et_estimate mean;
    double p99;          /* NaN for the loss, and for a yes or no */
    double within;       /* the mean with document effects removed */
    double text_share;   /* of all the run's tokens, or of its bytes */
    double excess_share; /* of the run's excess; NaN if there is none */
} et_curve_bin;

/* What a figure draws: a bin, or as fine a part of a default bin as has text enough. */
typedef struct et_curve_point {
    int64_t from, to; /* to is no more than the run's largest context */
    et_estimate mean;
} et_curve_point;

typedef struct et_loss_curve {
    et_accumulator base;
    et_curve_options options;
    const struct et_loss_curve *in_nats; /* the same run's curve in nats a token, which may be this one */
    ET_VECTOR(et_curve_bin) bins;        /* those with tokens, ascending */
    ET_VECTOR(et_curve_point) points;    /* likewise */
    et_estimate mean;                    /* of a measure, over all contexts */
    double p99;                          /* likewise */
    double floor;                        /* the level that loss settles at */
    double excess;                       /* the mean loss above that, which early tokens pay */
} et_loss_curve;

const et_loss_curve *et_add_curve(et_scan *scan, size_t dump, const et_curve_options *options,
                                  et_error *error);

#endif
