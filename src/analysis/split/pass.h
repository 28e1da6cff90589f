/* The pass behind a split: what it must be told beforehand, and the sums that it makes. */
#ifndef ET_ANALYSIS_SPLIT_PASS_H
#define ET_ANALYSIS_SPLIT_PASS_H

#include "analysis/common/models.h"
#include "analysis/split/split.h"
#include "stats/regression.h"

/* These depend on the data. A sample gives a guess, and a whole pass that proves it wrong is repeated. */
typedef struct et_split_plan {
    size_t horizon_count; /* the first is the horizon; 0 while that is unknown */
    int64_t horizons[ET_MOST_HORIZONS];
    int64_t largest[2]; /* contexts of the baseline and the candidate, when there is a fit */
    unsigned fitted;    /* a bit for each term that is estimated */
    bool is_untested;
} et_split_plan;

/* The columns of the sums. */
enum {
    ET_SHARED,
    ET_SHARED_LOSS,
    ET_UNSHARED_LOSS = ET_SHARED_LOSS + 2,
    ET_FIRST_HORIZON = ET_UNSHARED_LOSS + 2
};
/* For each horizon. The terms come first, and are NaN if a loss is missing. */
enum {
    ET_BEYOND = ET_TERMS,          /* tokens whose context passes the horizon, for each side */
    ET_SHORTFALLS = ET_BEYOND + 2, /* for each of the three middle losses of the chain */
    ET_SLOPES = ET_SHORTFALLS + 3, /* fall and run, for each side */
    ET_HORIZON_SUMS = ET_SLOPES + 4
};
/* For each bin. The last two are by the baseline's context, and only made for a split that is untested. */
enum { ET_BIN_TOKENS, ET_BIN_LOSS, ET_BIN_OWN_TOKENS = ET_BIN_LOSS + 2, ET_BIN_OWN_LOSS, ET_BIN_SUMS };

typedef struct et_split_pass {
    et_split *split;
    et_split_plan plan;
    et_bins bins;
    et_design design;
    size_t part_of[ET_TERMS];
    size_t first_fit, first_distance, first_bin; /* columns */
} et_split_pass;

/* Runs the pass that self->plan describes. */
int et_split_pass_run(et_split_pass *self, bool is_sample, et_error *error);

static inline size_t et_horizon_column(size_t horizon)
{
    return ET_FIRST_HORIZON + horizon * ET_HORIZON_SUMS;
}

/* side is 0 for the baseline and 1 for the candidate. The baseline's distance to itself is not made. */
static inline size_t et_distance_column(const et_split_pass *self, size_t dump, size_t side)
{
    return self->first_distance + (2 * (dump - 1) + side) * ET_DISTANCE_SUMS;
}

/* Fills in the split's figures from the sums of a whole pass. */
int et_split_conclude(const et_split_pass *pass, et_error *error);

#endif
