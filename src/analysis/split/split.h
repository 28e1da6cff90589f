/* The split of a gain into its causes, as numbers. docs/methods.md defines it. */
#ifndef ET_ANALYSIS_SPLIT_SPLIT_H
#define ET_ANALYSIS_SPLIT_SPLIT_H

#include "analysis/common/bins.h"
#include "analysis/common/paired.h"
#include "analysis/split/chain.h"

typedef enum et_standing { ET_MEASURED, ET_ESTIMATED, ET_UNIDENTIFIED, ET_UNTESTED } et_standing;

/* As results spell them. */
const char *et_standing_name(et_standing standing);
const char *et_term_name(et_term term);

enum { ET_MOST_HORIZONS = 8 };

typedef struct et_terms {
    int64_t horizon;
    et_estimate nats[ET_TERMS]; /* with no value where unidentified */
    et_estimate shares[ET_TERMS];
    et_standing standings[ET_TERMS];
} et_terms;

typedef struct et_gain_bin {
    int64_t from, to;
    double tokens, baseline_loss, candidate_loss;
    et_estimate gain;
} et_gain_bin;

typedef struct et_split {
    et_paired paired;  /* still open, for further passes */
    uint8_t *supplies; /* ET_OF_ bits for each dump, as et_look_up takes them */
    struct et_split_dump {
        unsigned model;      /* ET_OF_ bits: which model the dump is */
        double distances[2]; /* to the baseline and the candidate; infinite where unknown */
    } * dumps;
    const char *horizon_source;

    double tokens, documents; /* shared */
    double shared_loss[2];    /* mean, of the baseline and the candidate */
    double own_loss[2];       /* the same over all of each one's tokens */
    et_estimate total;
    et_terms terms;
    et_estimate unidentified; /* the sum of any unidentified terms */
    bool has_stand_in;        /* contexts a little short of the horizon stood for it */
    double stand_in_bias;     /* what that is predicted to add to long_range; NaN if nothing shows it */

    size_t other_count;
    et_terms others[ET_MOST_HORIZONS]; /* measured at other horizons, ascending */
    ET_VECTOR(et_gain_bin) bins;       /* by the candidate's context */
    int64_t turns[2];                  /* if untested: the context where each curve turns upward, or 0 */
} et_split;

/* Reads the options "horizon" and "bins". wants is for later passes of the caller's. Free the split even if
 * this fails. */
int et_split_run(et_split *split, et_dump *const *dumps, size_t count, unsigned wants,
                 const et_options *options, et_error *error);
void et_split_free(et_split *split);

/* A run, with all positions kept, that would measure what is not measured. */
typedef struct et_advice {
    unsigned model; /* ET_OF_BASELINE or ET_OF_CANDIDATE */
    int64_t window, stride;
} et_advice;

/* The fewest such runs, at most two. */
size_t et_split_advise(const et_split *split, et_advice advice[2]);

/* The longest stride whose windows reach the horizon closely enough and include those that start at multiples
 * of spacing, which is 0 where that does not matter. */
int64_t et_measuring_stride(int64_t horizon, int64_t spacing);

#endif
