#include "analysis/windows/sampled.h"

#include "analysis/common/nearest.h"
#include "analysis/common/sample.h"

/* The columns: the whole run's cell, the sample's phases, and two sets of strata. Those for sliding are the
 * doublings of a token's context in the whole run, on which its gain mostly depends. Those for nonoverlapping
 * windows are the doublings of its context in them, and are empty if the whole run has just those windows. */
enum { PHASES = ET_CELL, STRATA = PHASES + ET_PHASES };

enum { NONOVERLAPPING, SLIDING, CURSE, STATISTICS };

static size_t count_strata(const et_sampled_plan *plan)
{
    return et_octave_of(plan->whole_window) + 1;
}

static size_t apart_strata(const et_sampled_plan *plan)
{
    return STRATA + count_strata(plan) * ET_STRATUM_SUMS;
}

size_t et_sampled_width(const et_sampled_plan *plan)
{
    return apart_strata(plan) + count_strata(plan) * ET_STRATUM_SUMS;
}

/* The sums of a context's stratum, among those that start at column `first`. */
static double *stratum_of(double *sums, size_t first, int64_t context)
{
    return sums + first + et_octave_of(context) * ET_STRATUM_SUMS;
}

static void count_tokens(const et_sampled_plan *plan, const et_frame *frame, et_nearest whole, int64_t shift,
                         double *sums)
{
    for (size_t i = 0; i < frame->length; i++) {
        int64_t pos = frame->pos + (int64_t)i - shift;
        if (whole.contexts[i] == 0 || pos <= plan->window)
            continue;
        stratum_of(sums, STRATA, (int64_t)whole.contexts[i])[ET_STRATUM_TOKENS]++;
        if (plan->whole_window > plan->window)
            stratum_of(sums, apart_strata(plan), (pos - 1) % plan->window + 1)[ET_STRATUM_TOKENS]++;
    }
}

/* Adds, for each score in a segment of the sample, its change from the whole run's loss. */
static void add_changes(const et_sampled_plan *plan, const et_frame *frame, et_nearest whole, int64_t shift,
                        const et_segment *part, double *sums)
{
    /* These are the contexts that the whole sliding run would give. */
    int64_t least_sliding = plan->window - et_fine_stride(plan->window) + 1;
    for (int64_t pos = ET_MAX(part->pos, plan->window + shift + 1); pos < et_segment_end(part); pos++) {
        int64_t context = et_context_at(part, pos), whole_context = (int64_t)whole.contexts[pos - frame->pos];
        if (!whole_context)
            continue;
        double change = et_losses(part)[pos - part->pos] - whole.losses[pos - frame->pos];
        if (context >= least_sliding)
            et_observe(stratum_of(sums, STRATA, whole_context), change);
        if (plan->whole_window > plan->window)
            et_observe(stratum_of(sums, apart_strata(plan), context), change);
    }
}

bool et_sampled_add(const et_sampled_plan *plan, et_arena *arena, const et_frame *frame, et_segments whole,
                    int64_t shift, const et_scores *sample, double *row)
{
    et_nearest tokens;
    if (!et_nearest_make(arena, frame, 0, &tokens))
        return false;
    et_nearest_add(tokens, frame, whole, 1, plan->whole_window);
    double *sums = row + plan->first;
    et_add_to_cell(sums, et_sum_losses(whole), (double)et_count_scores(whole));
    et_add_phases(sums + PHASES, sample, plan->window);
    count_tokens(plan, frame, tokens, shift, sums);
    for (size_t i = 0; i < sample->all.count; i++) {
        et_segment part = et_segment_within(&sample->all.at[i], 1, plan->window);
        add_changes(plan, frame, tokens, shift, &part, sums);
    }
    return true;
}

static void find_losses(void *user, const double *row, double *values)
{
    const et_sampled_plan *plan = user;
    const double *sums = row + plan->first;
    double sliding_change = et_stratified_total(sums + STRATA, count_strata(plan));
    double apart_change = et_stratified_total(sums + apart_strata(plan), count_strata(plan));
    values[NONOVERLAPPING] = (sums[ET_CELL_SUM] + apart_change) / sums[ET_CELL_COUNT];
    values[SLIDING] = (sums[ET_CELL_SUM] + sliding_change) / sums[ET_CELL_COUNT];
    values[CURSE] = (apart_change - sliding_change) / sums[ET_CELL_COUNT];
}

static bool qualifies(const et_sampled_plan *plan, const et_groups *groups)
{
    double tokens = et_total(groups, plan->first + ET_CELL_COUNT);
    if (!et_has_every_phase(groups, plan->first + PHASES, plan->window))
        return false;
    if (!et_reaches_strata(groups, plan->first + STRATA, count_strata(plan), tokens))
        return false;
    return plan->whole_window == plan->window ||
           et_reaches_strata(groups, plan->first + apart_strata(plan), count_strata(plan), tokens);
}

bool et_sampled_estimate(const et_sampled_plan *plan, const et_groups *groups, double confidence,
                         et_sampled_window *found)
{
    if (!(found->qualifies = qualifies(plan, groups)))
        return true;
    et_sampled_plan user = *plan;
    et_estimate estimates[STATISTICS];
    if (!et_jackknife(groups, plan->first + et_sampled_width(plan), plan->first + ET_CELL_COUNT, find_losses,
                      &user, confidence, estimates, STATISTICS))
        return false;
    *found = (et_sampled_window){true, estimates[NONOVERLAPPING], estimates[SLIDING], estimates[CURSE]};
    return true;
}
