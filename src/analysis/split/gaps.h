/* Filling the gaps in a split's chain, where no run has a loss that a token needs.
 *
 * The terms follow from the total and three legs of the chain, each of which starts or ends at a loss that
 * every token has. A leg that nearly all its tokens have is completed from those tokens. Otherwise it comes
 * from a sample (common/sample.h), if there is one. docs/methods.md has the formulas.
 */
#ifndef ET_ANALYSIS_SPLIT_GAPS_H
#define ET_ANALYSIS_SPLIT_GAPS_H

#include "analysis/common/sample.h"
#include "analysis/split/chain.h"

/* The first two are numbered as the sides are. */
typedef enum et_leg {
    ET_LEG_BASELINE,  /* A(a') - A(a), which is baseline_beyond with its sign turned */
    ET_LEG_CANDIDATE, /* B(b') - B(b), which is long_range */
    ET_LEG_CONTEXT,   /* B(a') - B(b), which is early and long_range together */
    ET_LEGS
} et_leg;

enum { ET_MOST_STRATA = 56 };

/* The columns at stand_ins, for each side. All are of tokens whose context passes the horizon: first of their
 * stand-ins, then of a sample's scores in the fifth and in the last eighth of the horizon. */
enum { ET_GAP_SHORTFALLS, ET_GAP_STAND_INS, ET_GAP_EIGHTHS };
enum { ET_GAP_EIGHTH_SCORES, ET_GAP_EIGHTH_GAINS, ET_GAP_EIGHTH_CONTEXTS, ET_GAP_EIGHTH_SUMS };
enum { ET_GAP_SIDE_SUMS = ET_GAP_EIGHTHS + 2 * ET_GAP_EIGHTH_SUMS };

/* Where a split keeps the sums for filling gaps. Zeroed, it keeps none. */
typedef struct et_gap_layout {
    int64_t horizon;
    /* The strata of context: doublings up to half the horizon, its four last eighths, and its doublings. */
    int64_t last_contexts[ET_MOST_STRATA];
    size_t strata, near_strata; /* all of them, and those up to the horizon */
    bool reads_samples;

    /* Columns. */
    size_t own[ET_LEGS],
        sampled[ET_LEGS]; /* strata of the tokens that have a leg, and of a sample's scores */
    size_t cells;     /* the sample's scores for the context leg, by their own stratum and the candidate's */
    size_t differing; /* that leg's tokens, by the candidate's stratum */
    size_t stand_ins; /* for each side */
    size_t phases;    /* for each run */
    size_t end;
} et_gap_layout;

et_gap_layout et_lay_out_gaps(size_t first_column, int64_t horizon, size_t run_count, bool reads_samples);

void et_add_gap_sums(const et_gap_layout *layout, const et_lookup *lookup, const et_chain *chain,
                     double *sums);

/* Whether a run's windows are spread as a sample's must be. */
bool et_is_spread(const et_gap_layout *layout, const et_groups *groups, size_t run);

#endif
