/* A window's losses as estimated from a sample (analysis/common/sample.h) and a whole run.
 *
 * Tokens in a document's first window keep the whole run's loss, so its window must be no shorter. For the
 * rest, the sample shows how much the loss changes at the contexts that a protocol would give them.
 */
#ifndef ET_ANALYSIS_WINDOWS_SAMPLED_H
#define ET_ANALYSIS_WINDOWS_SAMPLED_H

#include "scan/frame.h"
#include "stats/jackknife.h"

typedef struct et_sampled_plan {
    int64_t window;       /* the sample's */
    int64_t whole_window; /* if it is the same, the whole run is nonoverlapping */
    size_t first;         /* column */
} et_sampled_plan;

typedef struct et_sampled_window {
    bool qualifies; /* the rest is set only if the sample does */
    et_estimate nonoverlapping, sliding, curse;
} et_sampled_window;

size_t et_sampled_width(const et_sampled_plan *plan);

/* These return false when memory is short. */

/* shift is that of the whole run's et_scores, and row starts at column 0. */
bool et_sampled_add(const et_sampled_plan *plan, et_arena *arena, et_segments whole, int64_t shift,
                    const et_scores *sample, double *row);

bool et_sampled_estimate(const et_sampled_plan *plan, const et_groups *groups, double confidence,
                         et_sampled_window *found);

#endif
