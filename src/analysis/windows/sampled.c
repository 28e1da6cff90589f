#include "analysis/windows/sampled.h"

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

/* The sums of a stratum, among those that start at column `first`. */
static double *stratum_at(double *sums, size_t first, size_t octave)
{
    return sums + first + octave * ET_STRATUM_SUMS;
}

/* The part of a segment after its document's first window, in which every protocol gives the same loss. */
static et_segment later_part(const et_sampled_plan *plan, const et_segment *segment, int64_t shift)
{
    int64_t pos = ET_MAX(segment->pos, plan->window + shift + 1), end = et_segment_end(segment);
    return pos < end ? et_segment_part(segment, pos, end) : (et_segment){0};
}

static et_segment within_octave(const et_segment *segment, size_t octave)
{
    int64_t last = INT64_C(1) << octave;
    return et_segment_within(segment, last / 2 + 1, last);
}

static void count_by_octave(const et_segment *tokens, size_t first_column, double *sums)
{
    size_t last = et_octave_of(et_last_context(tokens));
    for (size_t octave = et_octave_of(tokens->context); octave <= last; octave++)
        stratum_at(sums, first_column, octave)[ET_STRATUM_TOKENS] += within_octave(tokens, octave).count;
}

static void count_tokens(const et_sampled_plan *plan, const et_segment *tokens, int64_t shift, double *sums)
{
    count_by_octave(tokens, STRATA, sums);
    if (plan->whole_window == plan->window)
        return;
    et_segment apart = {.pos = tokens->pos, .step = 1};
    for (; apart.pos < et_segment_end(tokens); apart.pos += apart.count) {
        apart.context = (uint32_t)((apart.pos - shift - 1) % plan->window + 1);
        apart.count = (uint32_t)ET_MIN(plan->window - apart.context + 1, et_segment_end(tokens) - apart.pos);
        count_by_octave(&apart, apart_strata(plan), sums);
    }
}

/* Adds each score's change from the whole run's loss, by the doubling of the context in `by`, which is one of
 * the pair. */
static void add_changes(const et_pair *pair, const et_segment *by, size_t first_column, double *sums)
{
    size_t last = et_octave_of(et_last_context(by));
    for (size_t octave = et_octave_of(by->context); octave <= last; octave++) {
        et_segment part = within_octave(by, octave);
        int64_t skipped = part.pos - by->pos;
        et_observe(stratum_at(sums, first_column, octave), et_losses(&pair->b) + skipped,
                   et_losses(&pair->a) + skipped, part.count);
    }
}

static bool add_sampled(const et_sampled_plan *plan, et_arena *arena, et_segments whole,
                        const et_segment *scores, double *sums)
{
    /* These are the contexts that the whole sliding run would give. */
    int64_t least_sliding = plan->window - et_fine_stride(plan->window) + 1;
    et_segment sliding = et_segment_within(scores, least_sliding, plan->window);
    et_segment apart = et_segment_within(scores, 1, plan->whole_window > plan->window ? plan->window : 0);
    et_arena before = *arena;
    et_pairs of_sliding, of_apart;
    if (!et_pair_tokens(arena, whole, (et_segments){&sliding, sliding.count > 0}, &of_sliding) ||
        !et_pair_tokens(arena, whole, (et_segments){&apart, apart.count > 0}, &of_apart))
        return false;
    for (const et_pair *pair = of_sliding.at; pair < of_sliding.at + of_sliding.count; pair++)
        add_changes(pair, &pair->a, STRATA, sums);
    for (const et_pair *pair = of_apart.at; pair < of_apart.at + of_apart.count; pair++)
        add_changes(pair, &pair->b, apart_strata(plan), sums);
    et_arena_rewind(arena, before);
    return true;
}

bool et_sampled_add(const et_sampled_plan *plan, et_arena *arena, et_segments whole, int64_t shift,
                    const et_scores *sample, double *row)
{
    double *sums = row + plan->first;
    et_add_to_cell(sums, et_sum_losses(whole), (double)et_count_scores(whole));
    et_add_phases(sums + PHASES, sample, plan->window);
    et_segment *later = et_arena_take(arena, whole.count, sizeof *later);
    if (!later)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < whole.count; i++) {
        later[count] = later_part(plan, &whole.at[i], shift);
        later[count] = et_segment_within(&later[count], 1, plan->whole_window);
        if (later[count].count)
            count_tokens(plan, &later[count++], shift, sums);
    }
    for (size_t i = 0; i < sample->all.count; i++)
        if (!add_sampled(plan, arena, (et_segments){later, count}, &sample->all.at[i], sums))
            return false;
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
    et_statistics_of_sums losses = {find_losses, &user, STATISTICS, plan->first + et_sampled_width(plan),
                                    plan->first + ET_CELL_COUNT};
    et_resampling resampling;
    if (!et_resample(&resampling, groups, losses, confidence))
        return false;
    *found = (et_sampled_window){true, et_own_mean_of(&resampling, NONOVERLAPPING),
                                 et_own_mean_of(&resampling, SLIDING), et_estimate_of(&resampling, CURSE)};
    et_resampling_free(&resampling);
    return true;
}
