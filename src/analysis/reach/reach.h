/* How far back one model's context lowers its loss, as numbers. docs/evidence.md defines them. */
#ifndef ET_ANALYSIS_REACH_REACH_H
#define ET_ANALYSIS_REACH_REACH_H

#include "analysis/bridge.h"
#include "analysis/common/levels.h"
#include "analysis/common/nearest.h"
#include "base/index.h"
#include "stats/power_law.h"

/* A perplexity 1% higher, in nats. */
#define ET_ONE_PERCENT 0.009950330853168083

/* A bit for each level. */
typedef struct et_level_set {
    uint64_t words[2];
} et_level_set;

/* How many tokens are scored at just these levels, for each set of two or more. Starts zeroed. */
typedef struct et_census {
    et_index index;
    ET_VECTOR(struct et_census_entry {
        et_level_set levels;
        double tokens;
    })
    entries;
} et_census;

/* One level of the curve on fixed tokens. */
typedef struct et_fixed_level {
    size_t level;
    double context; /* the mean */
    et_estimate loss;
    et_estimate excess; /* over the best level */
    et_estimate worth;  /* of a doubling, from the last level at about half the context or less */
} et_fixed_level;

/* What a loss past the training length is compared with, from the firmest. */
typedef enum et_footing {
    ET_SAME_TOKENS,
    ET_SAME_DOCUMENTS,
    ET_DOCUMENT_STARTS,
    ET_FEW_DOCUMENTS
} et_footing;

/* Loss at some contexts past the training length, less loss at it. The intervals hold together. */
typedef struct et_rise {
    int64_t from, to;
    double scores;
    et_estimate nats;
    et_footing basis;
    bool is_worse; /* reliably, and by more than its basis could explain */
} et_rise;

typedef struct et_reach_law {
    et_estimate a, b, p; /* with no value if the levels are too few */
    size_t count;
    et_law_point points[ET_LEVELS];
    int64_t last;          /* context */
    et_estimate residual;  /* the one that is furthest from 0, by intervals that hold together */
    size_t residual_level; /* and where it is */
    bool lacks_fit;
} et_reach_law;

typedef struct et_reached {
    et_paired paired;
    int64_t train_length; /* 0 if unknown */
    int64_t largest;      /* context */

    double fixed_tokens;
    et_level_set fixed_levels;
    size_t fixed_count; /* 0 if no token has two contexts */
    et_fixed_level fixed[ET_LEVELS];

    size_t rise_count;
    et_rise rises[ET_LEVELS];
    const et_rise *broken; /* the first that is worse, if any */

    et_estimate in_context, in_context_smoothed;
    et_reach_law law;
} et_reached;

/* The scores of a dump that stand for the model at their contexts. */
static inline et_segments et_usable_scores(const et_paired *paired, const et_frame *frame, size_t dump)
{
    const et_dump *own = paired->dumps[dump];
    bool is_narrowed = own->keys.at_window || own->metadata.prefixes == ET_PREFIXES_NO;
    return is_narrowed ? frame->dumps[dump].selected : frame->dumps[dump].all;
}

/* et_nearest_add for each dump's usable scores. */
void et_add_usable(et_nearest nearest, const et_paired *paired, const et_frame *frame, int64_t least,
                   int64_t most);

/* Adds a frame to the census, and to the sums, from the column first, of the tokens that have all of found's
 * fixed levels. These return false when memory is short. Merging empties part. */
bool et_fixed_add(const et_reached *found, et_census *census, et_work *work, const et_frame *frame,
                  size_t first);
bool et_census_merge(et_census *whole, et_census *part);
void et_census_free(et_census *census);

/* Sets the fixed levels, and returns whether they changed. */
bool et_fixed_choose(et_reached *found, const et_census *census, bool is_sample);
void et_fixed_conclude(et_reached *found, size_t first);

/* Fills in the figures, given the open scan and the training length. */
int et_reach_survey(et_reached *found, et_error *error);

/* The sums of each level, from column 0, that the power law is fitted to. The count of all scores follows. */
enum { ET_LEVEL_SCORES, ET_LEVEL_LOSS, ET_LEVEL_CONTEXT, ET_LEVEL_SQUARES, ET_LEVEL_SUMS };

/* Fits the levels that end at or before last. False when memory is short. */
bool et_reach_fit(et_reach_law *law, const et_groups *groups, int64_t last, double confidence);

#endif
