/* The split of a candidate's gain over a baseline into its causes. docs/methods.md defines it. */
#ifndef ET_ANALYSIS_SPLIT_SPLIT_H
#define ET_ANALYSIS_SPLIT_SPLIT_H

#include "analysis/common/bins.h"
#include "analysis/common/common_text.h"
#include "analysis/common/protocol.h"
#include "analysis/split/roles.h"
#include "analysis/split/terms.h"
#include "scan/scan.h"

enum { ET_MOST_HORIZONS = 8, ET_DOUBLINGS_BEYOND = 12 };

typedef struct et_split_options {
    int64_t horizon; /* 0 to choose it from the runs */
    et_bins bins;
    double confidence;
    et_loss_unit unit;  /* only in bits per byte may the tokenizers differ */
    bool is_terms_only; /* which spares the bins, the other horizons and the other order */
    bool is_one_model;  /* the first two runs are known to be, though rounding may keep their scores apart */
    int64_t apart_windows[2];         /* for those two, as in et_run */
    const et_run_protocol *protocols; /* by the dumps' numbers, if a read has shown them; else NULL */
} et_split_options;

/* Across tokenizers each loss is by its own run's context, and there is no paired gain. */
typedef struct et_gain_bin {
    int64_t from, to;
    double tokens, baseline_loss, candidate_loss;
    et_estimate gain;
} et_gain_bin;

/* One side's mean loss over a bin, or over a part of one. */
typedef struct et_loss_point {
    int64_t from, to;
    double tokens, loss;
} et_loss_point;

/* A part of the gain, and its share of some whole. */
typedef struct et_portion {
    et_estimate nats, share;
} et_portion;

/* The split with context changed first, under the baseline's model. */
typedef struct et_other_order {
    et_standing standing; /* ET_UNIDENTIFIED unless the runs have the baseline at the candidate's contexts */
    et_portion model, early;
    et_portion interaction; /* early in the usual order less early in this one */
} et_other_order;

/* long_range for the tokens of some windows whose context passes the horizon, always in nats a token. */
typedef struct et_far_gain {
    double tokens;
    et_estimate nats;
} et_far_gain;

/* Arrays of two are for the baseline and the candidate. */
typedef struct et_split {
    et_accumulator base;
    et_split_options options;
    et_role *roles; /* for each run */
    et_horizon_source horizon_source;

    const et_common_text *text; /* that the runs are paired by if their tokenizers differ; else NULL */
    double tokens, documents;   /* shared; across tokenizers, the candidate's tokens */
    double baseline_tokens;     /* likewise, the baseline's */
    double bytes;               /* of the shared tokens, in bits per byte only */
    double shared_loss[2];      /* the mean, in the split's unit */
    double own_loss[2];         /* in nats a token only: the same over all of each one's tokens */
    double irregular_share; /* across tokenizers: of the baseline's contexts, those that its protocol does not
                               give */
    et_terms terms; /* whose horizon, like the roles, is that of the last attempt even before it is done */
    /* What the candidate gains from its own contexts, early + long_range, which does not depend on an order.
     * The share is early's of that. It has no value unless both are observed. */
    et_portion own_gain;
    et_other_order other_order;
    et_far_gain far_gains[2];         /* in first and in later windows */
    bool has_stand_in;                /* contexts a little short of the horizon stood for it */
    double stand_in_biases[ET_TERMS]; /* what that is predicted to add; NaN if nothing shows it */
    /* How many tokens long_range takes each one with a loss at the horizon to stand for, by the doubling of
     * the horizon that the candidate's context is in. The last doubling has no end. */
    double far_weights[ET_DOUBLINGS_BEYOND];

    size_t other_count;
    et_terms others[ET_MOST_HORIZONS];  /* measured at other horizons, ascending */
    ET_VECTOR(et_gain_bin) bins;        /* by the candidate's context */
    ET_VECTOR(et_loss_point) points[2]; /* each side by its own context, for a figure */
    int64_t turns[2];                   /* if untested: the context where each curve turns upward, or 0 */
} et_split;

#endif
