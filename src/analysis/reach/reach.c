#include "analysis/reach/reach.h"

#include "analysis/common/same_text.h"
#include "analysis/reach/sampled.h"

#include <stdlib.h>

/* The in-context score compares Olsson et al.'s two positions, or for less noise the eighths up to them. */
enum { EARLY_CONTEXT = 50, LATE_CONTEXT = 500 };
enum { EARLY, NEAR_EARLY, LATE, NEAR_LATE, SCORE_RANGES };

static const et_context_range score_ranges[SCORE_RANGES] = {
    [EARLY] = {EARLY_CONTEXT, EARLY_CONTEXT, EARLY},
    [NEAR_EARLY] = {EARLY_CONTEXT * 7 / 8 + 1, EARLY_CONTEXT, NEAR_EARLY},
    [LATE] = {LATE_CONTEXT, LATE_CONTEXT, EARLY},
    [NEAR_LATE] = {LATE_CONTEXT * 7 / 8 + 1, LATE_CONTEXT, NEAR_EARLY}};

/* The columns are those of the law, the contrasts, the search for a break, the sampled curve and the fixed
 * curve, in that order. A thread's partial is a census. */
typedef struct reach_state {
    et_model_reach found;
    et_census census;
    et_contrasts contrasts;
    et_break_search search;
    et_sampled_curve_plan sampled;
} reach_state;

static size_t first_fixed(const reach_state *self)
{
    return self->search.end + (self->sampled.largest ? ET_SAMPLED_CURVE_SUMS : 0);
}

static void forget_sums(reach_state *self)
{
    et_census_free(&self->census);
    et_contrasts_forget(&self->contrasts);
}

static int plan(void *user, et_error *error)
{
    (void)error;
    reach_state *self = user;
    forget_sums(self);
    if (!self->found.base.attempts) {
        et_fixed_choose(&self->found.fixed, (et_level_set){{0}});
        self->sampled = (et_sampled_curve_plan){0};
    }
    return 0;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const reach_state *self = user;
    et_usable usable;
    if (!et_find_usable(&self->found.base, work->arena, frame, &usable))
        return et_fail_memory(error);
    if (!et_law_add(&usable, work) || !et_contrasts_add(&self->contrasts, &usable, work))
        return et_fail_memory(error);
    if (!usable.may_repeat)
        return 0;
    if (!et_break_search_add(&self->search, &usable, work))
        return et_fail_memory(error);
    if (!et_sampled_curve_add(&self->sampled, &usable, work, self->search.end))
        return et_fail_memory(error);
    return et_fixed_add(&self->found.fixed, &usable, work->partial, work, first_fixed(self))
               ? 0
               : et_fail_memory(error);
}

static et_next_step merge(void *self, et_work *work, et_error *error)
{
    return et_census_merge(&((reach_state *)self)->census, work->partial) ? ET_GO_ON : et_fail_memory(error);
}

static int end_document(void *self, const et_document_total *document, et_error *error)
{
    return et_contrasts_end_document(&((reach_state *)self)->contrasts, document) ? 0 : et_fail_memory(error);
}

static bool conclude(reach_state *self)
{
    et_model_reach *found = &self->found;
    const et_groups *groups = &found->base.groups;
    for (size_t run = 0; run < found->base.run_count; run++)
        found->largest = ET_MAX(found->largest, found->base.runs[run].facts.selected_largest);
    found->in_context =
        et_contrast_of(&self->contrasts, groups, LATE, et_skewed_ratio_by_group, found->confidence).nats;
    found->in_context_smoothed =
        et_contrast_of(&self->contrasts, groups, NEAR_LATE, et_skewed_ratio_by_group, found->confidence).nats;
    et_fixed_conclude(&found->fixed, groups, first_fixed(self), found->confidence);
    et_find_rises(&self->search, groups, found->largest, found->confidence, &found->rises);
    /* A model that has broken makes a poor reference for the samples. */
    bool may_use_samples = self->sampled.largest && !found->rises.broken;
    if (may_use_samples && !et_sampled_curve_conclude(&self->sampled, groups, self->search.end,
                                                      found->confidence, &found->fixed))
        return false;
    found->effective_context = et_effective_context(&found->fixed);
    int64_t last_sound = found->rises.broken ? found->rises.broken->reference : INT64_MAX;
    return et_law_conclude(&found->law, groups, last_sound, found->confidence);
}

/* The survey suggests the plans, and the pass is repeated only if the whole text asks for others. */
static et_next_step finish(void *user, et_error *error)
{
    reach_state *self = user;
    bool is_whole = self->found.base.is_whole;
    bool has_changed = et_fixed_choose(&self->found.fixed, et_choose_levels(&self->census));
    has_changed |= et_plan_sampled_curve(&self->sampled, &self->found.base);
    if (is_whole && has_changed)
        return ET_PLAN_AGAIN;
    if (is_whole && !conclude(self))
        return et_fail_memory(error);
    forget_sums(self);
    return ET_GO_ON;
}

static void release_partial(void *partial)
{
    et_census_free(partial);
}

static void release(void *user)
{
    reach_state *self = user;
    forget_sums(self);
    free(self->contrasts.ranges.at);
}

static bool plan_ranges(reach_state *self)
{
    self->contrasts.first = ET_LAW_SUMS;
    for (size_t i = 0; i < SCORE_RANGES; i++)
        if (!et_push(&self->contrasts.ranges, score_ranges[i]))
            return false;
    return et_plan_break_search(&self->search, &self->contrasts, self->found.train_length);
}

const et_model_reach *et_add_reach(et_scan *scan, et_dump_list dumps, double confidence, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(reach_state),
                                             .partial_size = sizeof(et_census),
                                             .guesses = true,
                                             .finishes_alone = true,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release_partial = release_partial,
                                             .release = release};
    reach_state *self = et_scan_add(scan, &type, dumps, error);
    if (!self || et_require_same_text(&self->found.base, error))
        return NULL;
    self->found.dumps = dumps;
    self->found.confidence = confidence;
    for (const et_run *run = self->found.base.runs; run < self->found.base.runs + dumps.count; run++)
        self->found.train_length = et_least_known(self->found.train_length, run->dump->metadata.train_length);
    if (!plan_ranges(self)) {
        et_fail_memory(error);
        return NULL;
    }
    return &self->found;
}
