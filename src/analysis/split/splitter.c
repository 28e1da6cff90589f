#include "analysis/split/splitter.h"

#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "analysis/common/tokenizers.h"
#include "analysis/split/figures.h"
#include "analysis/split/halves.h"
#include "base/assert.h"

#include <stdlib.h>

enum { LOWEST_DOUBLING = -3 };

static int64_t largest_context(const et_split *split, size_t run)
{
    return split->base.runs[run].facts.selected_largest;
}

/* Under a finer tokenizer, the baseline's protocol may give longer contexts than it gave the baseline. */
static int64_t largest_baseline_context(const et_split *split)
{
    int64_t largest = largest_context(split, 0);
    if (!split->text)
        return largest;
    et_run_protocol protocol = et_protocol_of(&split->base.runs[0]);
    int64_t window = protocol.is_whole_prefix ? ET_WINDOW_FULL : protocol.window;
    return ET_MAX(largest, ET_MIN(window, largest_context(split, 1)));
}

static et_horizon choose_horizon(const et_split *split)
{
    if (split->options.horizon)
        return (et_horizon){split->options.horizon, ET_HORIZON_GIVEN};
    et_horizon horizon = {largest_baseline_context(split), ET_HORIZON_BASELINE_CONTEXT};
    if (split->base.runs[0].number == split->base.runs[1].number && split->base.run_count > 2)
        horizon = (et_horizon){largest_context(split, 2), ET_HORIZON_SHORTER_RUN};
    for (size_t i = 0; i < split->base.run_count; i++)
        et_lower_horizon(&horizon, split->base.runs[i].dump->metadata.train_length);
    horizon.context = ET_MAX(horizon.context, 1);
    return horizon;
}

/* Returns whether the roles have changed. */
static bool update_roles(et_splitting *self, int64_t horizon)
{
    const et_accumulator *base = &self->split.base;
    et_role *roles = self->split.roles;
    for (size_t run = 1; run < base->run_count; run++)
        for (size_t side = 0; side < 2; side++)
            roles[run].distances[side] = et_distance(&base->groups, et_distance_column(self, run, side));
    roles[0].distances[1] = roles[1].distances[0];
    roles[1].distances[1] = 0;
    bool is_one = self->split.options.is_one_model ||
                  et_is_one_model(base->runs[0].dump, base->runs[1].dump, roles[1].distances[0]);
    return et_assign_roles(roles, base->runs, base->run_count, self->names, horizon,
                           is_one && !self->split.text);
}

static bool has_true_prefixes(const et_accumulator *base)
{
    for (size_t i = 0; i < base->run_count; i++)
        if (base->runs[i].dump->metadata.prefixes == ET_PREFIXES_NO)
            return false;
    return true;
}

/* Whether some run may have the baseline's losses at the candidate's contexts. */
static bool may_have_other_order(const et_split *split)
{
    const et_facts *baseline = &split->base.runs[0].facts;
    bool has_more = baseline->scores > baseline->selected;
    for (size_t run = 2; run < split->base.run_count; run++)
        has_more |= split->roles[run].supplies == ET_OF_BASELINE;
    return has_more && !et_are_one_model(split->roles);
}

/* Every doubling and halving of the horizon may be measurable until the scores show otherwise. */
static et_split_plan fresh_plan(const et_split *split, int64_t horizon)
{
    int64_t largest = largest_context(split, 1);
    et_split_plan plan = {.horizon_count = 1, .horizons = {horizon}, .is_untested = largest <= horizon};
    size_t most = has_true_prefixes(&split->base) && !split->options.is_terms_only ? ET_MOST_HORIZONS : 1;
    for (int doubling = LOWEST_DOUBLING; plan.horizon_count < most; doubling++) {
        int64_t other = doubling < 0 ? horizon >> -doubling : horizon << doubling;
        if (other >= largest)
            break;
        if (doubling && other > 1)
            plan.horizons[plan.horizon_count++] = other;
    }
    plan.horizons_tried = plan.horizon_count;
    plan.has_other_order = !split->options.is_terms_only && may_have_other_order(split);
    for (size_t side = 0; split->text && side < 2; side++)
        plan.protocols[side] = et_protocol_lent(&split->base.runs[side], &split->base.runs[!side]);
    return plan;
}

/* The terms that lacked a loss at the plan's horizon with that index. */
static et_term_set missing_terms(const et_splitting *self, size_t index)
{
    et_term_set missing = 0;
    for (et_term term = 0; term < ET_TERMS; term++)
        if (isnan(et_total(&self->split.base.groups, et_horizon_column(index) + term)))
            missing |= ET_TERM_BIT(term);
    return missing;
}

/* Whether any run may have scores that would fill a gap in the missing terms. It cannot if it has only the
 * scores that are in use, nor if it lacks the baseline's short contexts when nothing else is missing. */
static bool may_fill_gaps(const et_accumulator *base, et_term_set missing)
{
    bool lacks_only_short_contexts = missing == (ET_TERM_BIT(ET_MODEL) | ET_TERM_BIT(ET_EARLY));
    for (size_t i = 0; i < base->run_count; i++) {
        const et_facts *facts = &base->runs[i].facts;
        bool has_short_contexts = facts->later_least <= base->runs[0].facts.later_least;
        if (facts->scores > facts->selected || (i >= 2 && (has_short_contexts || !lacks_only_short_contexts)))
            return true;
    }
    return false;
}

/* Returns whether that changes which runs are samples. */
static bool find_samples(et_splitting *self)
{
    bool has_changed = false;
    for (size_t run = 2; self->plan.reads_samples && run < self->split.base.run_count; run++) {
        bool is_sample = et_is_spread(&self->own.gaps, &self->split.base.groups, run);
        has_changed |= is_sample != self->split.roles[run].is_sample;
        self->split.roles[run].is_sample = is_sample;
    }
    return has_changed;
}

/* The plan without the horizons that could not be measured, and with a fit for the terms that could not. */
static et_split_plan narrower_plan(const et_splitting *self)
{
    const et_split_plan *old = &self->plan;
    int64_t horizon = old->horizons[0], a = largest_context(&self->split, 0),
            b = largest_context(&self->split, 1);
    et_split_plan plan = {.horizon_count = 1,
                          .horizons = {horizon},
                          .horizons_tried = old->horizons_tried,
                          .protocols = {old->protocols[0], old->protocols[1]},
                          .is_untested = b <= horizon};
    for (size_t i = 1; i < old->horizon_count; i++)
        if (!missing_terms(self, i))
            plan.horizons[plan.horizon_count++] = old->horizons[i];
    et_standing standing = et_weakest_standing(et_filling_of(self, &self->own).terms), other = ET_MEASURED;
    bool has_gaps = missing_terms(self, 0);
    if ((plan.has_other_order = old->has_other_order)) {
        other = et_filling_of(self, &self->mirrored).terms[ET_MODEL];
        has_gaps |= missing_terms(self, old->horizon_count) & ET_TERM_BIT(ET_MODEL);
    }
    plan.has_gaps = has_gaps && may_fill_gaps(&self->split.base, missing_terms(self, 0));
    plan.reads_samples =
        plan.has_gaps && ET_MAX(standing, other) != ET_MEASURED && self->split.base.run_count > 2;
    /* The fit is of each token's gain, which runs under two tokenizers do not have. */
    if (ET_MAX(a, b) > 2 * horizon && standing == ET_UNIDENTIFIED && !self->split.text) {
        plan.fitted = missing_terms(self, 0);
        plan.largest[0] = ET_MAX(a, horizon);
        plan.largest[1] = ET_MAX(b, horizon);
    }
    return plan;
}

static bool can_fill_gaps(const et_split_plan *used, const et_split_plan *wanted)
{
    return used->has_gaps >= wanted->has_gaps && used->reads_samples >= wanted->reads_samples;
}

/* Sums that prove needless do no harm to the others. */
static bool serves_as(const et_split_plan *used, const et_split_plan *wanted)
{
    bool has_fit = used->fitted == wanted->fitted && used->largest[0] == wanted->largest[0] &&
                   used->largest[1] == wanted->largest[1];
    return (has_fit || !wanted->fitted) && used->is_untested == wanted->is_untested &&
           can_fill_gaps(used, wanted);
}

static bool have_same_start(const et_split_plan *a, const et_split_plan *b)
{
    for (size_t side = 0; side < 2; side++)
        if (a->protocols[side].window != b->protocols[side].window ||
            a->protocols[side].stride != b->protocols[side].stride)
            return false;
    return a->horizons[0] == b->horizons[0] && a->horizons_tried == b->horizons_tried;
}

static int plan(void *user, et_error *error)
{
    et_splitting *self = user;
    if (!self->split.base.attempts) {
        self->plan = (et_split_plan){0};
        memset(self->split.roles, 0, self->split.base.run_count * sizeof(et_role));
    }
    et_plan_common_parts(&self->parts);
    return et_lay_out_sums(self) ? 0 : et_fail_memory(error);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    return et_merge_common_parts(&((et_splitting *)user)->parts, work, error);
}

/* A first trial finds the horizon and the roles, a second what they can measure, and further ones how any
 * gaps can be filled. */
static et_next_step finish(void *user, et_error *error)
{
    et_splitting *self = user;
    et_split *split = &self->split;
    const et_accumulator *base = &split->base;
    et_next_step step = et_finish_common_parts(&self->parts, &split->base, error);
    if (step != ET_GO_ON)
        return step;
    if (isnan(et_total(&base->groups, ET_DIVISOR)))
        return et_refuse_missing_bytes(base->runs[1].dump, error);
    et_horizon chosen = choose_horizon(split);
    int64_t horizon = split->terms.horizon = chosen.context;
    split->horizon_source = chosen.source;
    bool has_new_roles = update_roles(self, horizon);
    et_split_plan fresh = fresh_plan(split, horizon);
    if (base->is_whole && et_check_roles(split->roles, base->runs, base->run_count, error))
        return ET_REFUSE;
    if (has_new_roles || !have_same_start(&fresh, &self->plan)) {
        self->plan = fresh;
        return ET_PLAN_AGAIN;
    }
    if (find_samples(self))
        return ET_PLAN_AGAIN;
    et_split_plan narrower = narrower_plan(self);
    bool is_settled = can_fill_gaps(&self->plan, &narrower);
    if (base->is_whole && serves_as(&self->plan, &narrower))
        return et_find_split_figures(self) ? ET_GO_ON : et_fail_memory(error);
    self->plan = narrower;
    return base->is_whole || !is_settled ? ET_PLAN_AGAIN : ET_GO_ON;
}

static void release_cache(void *cache)
{
    et_shape_cache_free(cache);
}

static void release(void *user)
{
    et_splitting *self = user;
    et_design_free(&self->design);
    et_release_common_parts(&self->parts);
    free(self->names);
    free(self->split.roles);
    free(self->split.bins.at);
    free(self->split.points[0].at);
    free(self->split.points[1].at);
}

static const et_accumulator_type type = {.size = sizeof(et_splitting),
                                         .partial_size = sizeof(et_shape_cache),
                                         .required_runs = 2,
                                         .guesses = true,
                                         .finishes_alone = true,
                                         .plan = plan,
                                         .add = et_add_split_sums,
                                         .merge = merge,
                                         .finish = finish,
                                         .release_partial = release_cache,
                                         .release = release};

static int pair_by_bytes(et_splitting *self, et_error *error)
{
    if (et_use_common_text(&self->parts, &self->split.base, 2, error))
        return -1;
    self->split.text = self->parts.text;
    return et_require_own_tokens(&self->split.base, error);
}

static int set_up(et_splitting *self, et_dump_list dumps, bool is_by_bytes, et_error *error)
{
    et_accumulator *base = &self->split.base;
    if (!(self->split.roles = calloc(dumps.count, sizeof(et_role))))
        return et_fail_memory(error);
    if (!(self->names = et_name_listed(base->scan, dumps, error)))
        return -1;
    for (size_t side = 0; side < 2; side++) {
        base->runs[side].wants = et_fields_for(self->split.options.unit);
        base->runs[side].apart_window = self->split.options.apart_windows[side];
    }
    if (is_by_bytes ? pair_by_bytes(self, error) : et_require_same_text(base, error))
        return -1;
    return et_require_one_score(base->runs, 2, "a split", error);
}

const et_split *et_add_split(et_scan *scan, et_dump_list dumps, const et_split_options *options,
                             et_error *error)
{
    ET_ASSERT(dumps.count >= 2);
    bool is_by_bytes = false;
    if (options->unit == ET_BITS_PER_BYTE &&
        et_pair_by_bytes(scan, dumps.at[0], dumps.at[1], &is_by_bytes, error))
        return NULL;
    /* Once the split is in the scan, it would join these reads before it is set up. */
    for (size_t i = 2; is_by_bytes && i < dumps.count; i++)
        if (et_read_opening(scan, dumps.at[i], error))
            return NULL;
    et_splitting *self = et_scan_add(scan, &type, dumps, error);
    if (!self)
        return NULL;
    self->split.options = *options;
    if (options->is_terms_only)
        self->split.options.bins = (et_bins){.width = ET_MOST_CONTEXT};
    return set_up(self, dumps, is_by_bytes, error) ? et_scan_withdraw(&self->split.base, error)
                                                   : &self->split;
}
