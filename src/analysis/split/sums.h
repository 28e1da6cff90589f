/* The sums behind a split, and the plan that says which of them to make. */
#ifndef ET_ANALYSIS_SPLIT_SUMS_H
#define ET_ANALYSIS_SPLIT_SUMS_H

#include "analysis/common/common_parts.h"
#include "analysis/common/models.h"
#include "analysis/split/filling.h"
#include "analysis/split/split.h"
#include "stats/regression.h"

typedef unsigned et_term_set;

#define ET_TERM_BIT(term) (1U << (term))

/* Zeroed, it is the plan of one that knows nothing yet, and makes only the distances and the bins. */
typedef struct et_split_plan {
    size_t horizon_count;
    int64_t horizons[ET_MOST_HORIZONS]; /* the split's own, and then those at which it is measured too */
    size_t horizons_tried;              /* how many there were before any was dropped */
    et_term_set fitted;                 /* the terms that are estimated */
    int64_t largest[2];                 /* contexts of the baseline and the candidate, when there is a fit */
    et_protocol protocols[2]; /* across tokenizers: each side's, for the other's tokens (split/halves.h) */
    bool is_untested;
    bool has_other_order;         /* so that the mirrored chain is summed too */
    bool has_gaps, reads_samples; /* some token lacks a loss at the split's own horizon; many do */
} et_split_plan;

/* The columns start with these. Then come each horizon's, the mirrored chain's, the gaps', the fit's, the
 * distances and each bin's. Where there are two of a kind, they are the baseline's and the candidate's. */
enum {
    ET_SHARED,
    ET_SHARED_LOSS,
    ET_UNSHARED_LOSS = ET_SHARED_LOSS + 2,
    ET_DIVISOR = ET_UNSHARED_LOSS + 2, /* of the shared tokens, in the split's unit (et_divisor_of) */
    /* Across tokenizers, the shared tokens are the candidate's, and these count the baseline's. */
    ET_BASELINE_TOKENS,
    ET_IRREGULAR_TOKENS, /* whose contexts are not those that are taken for its protocol */
    ET_FIRST_HORIZON
};
/* For each horizon. The terms come first, and are NaN if a loss is missing. */
enum {
    ET_BEYOND = ET_TERMS,          /* tokens whose context passes the horizon, for each side */
    ET_SHORTFALLS = ET_BEYOND + 2, /* of context from the horizon, for the three middle losses of the chain */
    ET_SLOPES = ET_SHORTFALLS + 3, /* fall and distance, for each side */
    ET_FAR_GAINS = ET_SLOPES + 4, /* long_range as a stratum (common/sample.h), for first and later windows */
    ET_HORIZON_SUMS = ET_FAR_GAINS + 2 * ET_STRATUM_SUMS
};
/* For each slice of a bin. The last three are by the baseline's context, and the rest by the candidate's. */
enum {
    ET_BIN_TOKENS,
    ET_BIN_LOSS,
    ET_BIN_DIVISOR = ET_BIN_LOSS + 2,
    ET_BIN_OWN_TOKENS,
    ET_BIN_OWN_DIVISOR,
    ET_BIN_OWN_LOSS,
    ET_BIN_SUMS
};

/* Where the sums of one chain are. */
typedef struct et_chain_columns {
    size_t first; /* of its ET_HORIZON_SUMS */
    et_gap_layout gaps;
} et_chain_columns;

/* A split in the making. */
typedef struct et_splitting {
    et_split split;
    et_name *names; /* of its runs, as model= may give them */
    et_split_plan plan;
    et_common_parts parts;

    /* Set by et_lay_out_sums. */
    et_chain_columns own, mirrored; /* at the split's own horizon */
    et_design design;
    size_t part_of[ET_TERMS]; /* each fitted term's, in the design */
    et_bins slices;           /* the bins, and the default ones in quarters, for the figure */
    size_t first_fit, first_distance, first_slice; /* columns */
} et_splitting;

/* Follows the plan. False when memory is short. */
bool et_lay_out_sums(et_splitting *self);

/* The accumulator's add. Its partial is an et_shape_cache. */
int et_add_split_sums(const void *user, et_work *work, const et_frame *frame, et_error *error);

/* How a chain's terms are known, by the last attempt. */
et_filling et_filling_of(const et_splitting *self, const et_chain_columns *chain);

static inline size_t et_horizon_column(size_t index)
{
    return ET_FIRST_HORIZON + index * ET_HORIZON_SUMS;
}

/* Where the sums are for a run's distance to the baseline (side 0) or to the candidate (side 1). The
 * run is not the baseline. */
static inline size_t et_distance_column(const et_splitting *self, size_t run, size_t side)
{
    return self->first_distance + (2 * (run - 1) + side) * ET_DISTANCE_SUMS;
}

static inline size_t et_slice_column(const et_splitting *self, size_t slice)
{
    return self->first_slice + slice * ET_BIN_SUMS;
}

#endif
