/* A report: every analysis that the dumps allow, each on the runs that it suits, in one shared pass. */
#ifndef ET_ANALYSIS_REPORT_REPORT_H
#define ET_ANALYSIS_REPORT_REPORT_H

#include "analysis/curve.h"
#include "analysis/ppl.h"
#include "analysis/reach/reach.h"
#include "analysis/report/checkpoints.h"
#include "analysis/report/leaderboard.h"
#include "analysis/report/roster.h"
#include "analysis/split/comparison.h"
#include "analysis/tokens/gains.h"
#include "analysis/windows/windows.h"

/* What is NULL or empty does not apply. A section whose accumulator is ET_REFUSED is left out, for that
 * reason. The scan owns the accumulators. */
typedef struct et_full_report {
    et_roster roster;
    et_split_options options;
    const et_checkpoint **checkpoints; /* for each dump that is one */
    /* With the baseline: the candidate's in the unit of those two, and each rival's in the roster's. */
    const et_comparison *with_candidate, **comparisons;
    const et_gains *gains;
    et_leaderboard leaderboard;
    bool leads_with_leaderboard;

    et_dump_list detailed;           /* the runs of the featured models */
    size_t model_count, reach_count; /* reach is in nats a token, so it has the candidate's tokenizer only */
    const et_model_windows *windows[ET_MOST_FEATURED];
    const et_model_reach *reaches[ET_MOST_FEATURED];

    size_t curve_count, loss_count;
    const et_loss_curve **curves;
    const et_run_loss **losses;
} et_full_report;

#endif
