#include "analysis/windows/windows.h"

#include "analysis/common/same_text.h"
#include "analysis/common/sample.h"
#include "analysis/windows/sampled.h"
#include "analysis/windows/smooth.h"

#include <stdlib.h>

/* A sliding run with less of the nonoverlapping run's tokens than this is only a sample of the text. */
#define LEAST_MEASURED_SHARE 0.99

/* The sums of a held protocol. */
enum { LOSS, TOKENS, DIVISOR, HELD_SUMS };

/* The columns are the sums of each held protocol, and then each window's: a cell for a measured curse or the
 * sums of a smooth fit, and those of any sample, which may turn out not to qualify. */
typedef struct window_plan {
    size_t first;     /* column */
    et_design design; /* empty unless the sliding loss is estimated */
    et_sampled_plan sampled;
} window_plan;

typedef struct windows_state {
    et_model_windows found;
    et_held_list refuted;
    ET_VECTOR(window_plan) plans; /* one for each window */
    size_t width;
} windows_state;

/* A thread's partial: one cache for each window. */
typedef ET_VECTOR(et_shape_cache) shape_caches;

static size_t place_of(const et_model_windows *found, const et_held *protocol)
{
    return (size_t)(protocol - found->held.at);
}

/* Planning. */

/* The nonoverlapping run, or else the shortest run whose first windows hold this window's. */
static const et_held *choose_whole(const et_model_windows *found, const et_window *row)
{
    if (row->nonoverlapping)
        return row->nonoverlapping;
    for (const et_held *next = found->held.at; next < found->held.at + found->held.count; next++) {
        bool has_prefixes = found->base.runs[next->run].dump->metadata.prefixes != ET_PREFIXES_NO;
        if (next->window > row->window && !next->is_sample && has_prefixes)
            return next;
    }
    return NULL;
}

/* Sets how the row will stand if no sample serves it. */
static void choose_method(const et_model_windows *found, et_window *row)
{
    int64_t fine_stride = et_fine_stride(row->window);
    const et_held *longest_stride = row->nonoverlapping ? row->nonoverlapping : row->finest;
    row->stride = row->finest ? row->finest->stride : fine_stride;
    if (!longest_stride)
        row->standing = ET_UNIDENTIFIED;
    else if (!longest_stride->has_slid)
        row->standing = ET_UNTESTED;
    else if (row->finest)
        row->standing = ET_MEASURED;
    else
        row->standing = found->options.skips_estimates ? ET_UNIDENTIFIED : ET_ESTIMATED;
    if (row->sample && (!row->finest || row->stride > fine_stride))
        row->whole = choose_whole(found, row);
}

static bool list_windows(et_model_windows *found)
{
    found->windows.count = 0;
    for (const et_held *next = found->held.at; next < found->held.at + found->held.count; next++) {
        bool is_new = next == found->held.at || next[-1].window != next->window;
        if (is_new && !et_push(&found->windows, (et_window){.window = next->window}))
            return false;
        et_window *row = &found->windows.at[found->windows.count - 1];
        if (next->is_sample)
            row->sample = next;
        else if (next->stride >= next->window)
            row->nonoverlapping = next;
        else if (!row->finest)
            row->finest = next;
    }
    for (size_t i = 0; i < found->windows.count; i++)
        choose_method(found, &found->windows.at[i]);
    return true;
}

static void drop_plans(windows_state *self)
{
    while (self->plans.count)
        et_design_free(&self->plans.at[--self->plans.count].design);
}

static bool plan_columns(windows_state *self)
{
    drop_plans(self);
    self->width = self->found.held.count * HELD_SUMS;
    if (!et_extend(&self->plans, self->found.windows.count))
        return false;
    for (size_t i = 0; i < self->plans.count; i++) {
        const et_window *row = &self->found.windows.at[i];
        window_plan *plan = &self->plans.at[i];
        if (row->standing == ET_ESTIMATED && !et_smooth_design(&plan->design, row->window))
            return false;
        plan->first = self->width;
        self->width += row->standing == ET_ESTIMATED ? et_smooth_width(&plan->design) : ET_CELL;
        if (row->whole) {
            plan->sampled = (et_sampled_plan){row->window, row->whole->window, self->width};
            self->width += et_sampled_width(&plan->sampled);
        }
    }
    return true;
}

/* The first attempt lists nothing, and only learns the runs' facts. */
static int plan(void *user, et_error *error)
{
    windows_state *self = user;
    if (!self->found.base.attempts) {
        self->found.held.count = self->refuted.count = 0;
        self->found.lacks_tails = false;
    }
    return list_windows(&self->found) && plan_columns(self) ? 0 : et_fail_memory(error);
}

/* Adding. */

/* A frame's scores under one protocol. */
typedef struct selection {
    et_segments scores;
    double sums[HELD_SUMS];
} selection;

static bool select_held(et_arena *arena, const et_frame *frame, const et_held *protocol, et_loss_unit unit,
                        selection *chosen)
{
    const et_scores *scores = &frame->dumps[protocol->run];
    chosen->scores = scores->selected;
    if (!protocol->is_own && !et_select_protocol(arena, scores->all, protocol->window, protocol->stride,
                                                 scores->shift, &chosen->scores))
        return false;
    chosen->sums[LOSS] = et_sum_losses(chosen->scores);
    chosen->sums[TOKENS] = (double)et_count_scores(chosen->scores);
    chosen->sums[DIVISOR] = et_divisor_of(unit, chosen->scores);
    return true;
}

static void add_curse(const selection *apart, const selection *sliding, double *cell)
{
    et_segments a = apart->scores, b = sliding->scores;
    double tokens = (double)et_count_shared(a, b);
    cell[ET_CELL_COUNT] += tokens;
    if (tokens == apart->sums[TOKENS] && tokens == sliding->sums[TOKENS]) {
        cell[ET_CELL_SUM] += apart->sums[LOSS] - sliding->sums[LOSS];
        return;
    }
    for (et_pair pair; et_take_pair(&a, &b, &pair);)
        cell[ET_CELL_SUM] += et_sum_differences(et_losses(&pair.a), et_losses(&pair.b), pair.a.count).sum;
}

static bool add_window(const windows_state *self, size_t index, et_work *work, const et_frame *frame,
                       const selection *chosen, double *sums)
{
    const et_window *row = &self->found.windows.at[index];
    const window_plan *plan = &self->plans.at[index];
    if (row->whole &&
        !et_sampled_add(&plan->sampled, work->arena, chosen[place_of(&self->found, row->whole)].scores,
                        frame->dumps[row->whole->run].shift, &frame->dumps[row->sample->run], sums))
        return false;
    if (!row->nonoverlapping)
        return true;
    sums += plan->first;
    const selection *apart = &chosen[place_of(&self->found, row->nonoverlapping)];
    if (row->standing == ET_MEASURED)
        add_curse(apart, &chosen[place_of(&self->found, row->finest)], sums);
    if (row->standing != ET_ESTIMATED)
        return true;
    const et_design *design = &plan->design;
    et_shape_cache *cache = &((shape_caches *)work->partial)->at[index];
    if (!et_smooth_add(design, cache, apart->scores, frame->dumps[row->nonoverlapping->run].shift, sums))
        return false;
    if (et_ends_sums(work, frame))
        et_smooth_settle(design, cache, sums);
    return true;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const windows_state *self = user;
    const et_held_list *held = &self->found.held;
    double *sums = et_frame_sums(work, frame, 0, self->width);
    selection *chosen = et_arena_take(work->arena, held->count, sizeof *chosen);
    if (!sums || !chosen || !et_extend((shape_caches *)work->partial, self->plans.count))
        return et_fail_memory(error);
    for (size_t i = 0; i < held->count; i++) {
        if (!select_held(work->arena, frame, &held->at[i], self->found.options.unit, &chosen[i]))
            return et_fail_memory(error);
        et_add_into(sums + i * HELD_SUMS, chosen[i].sums, HELD_SUMS);
    }
    for (size_t i = 0; i < self->plans.count; i++)
        if (!add_window(self, i, work, frame, chosen, sums))
            return et_fail_memory(error);
    return 0;
}

/* Finishing. */

/* Turns nats a token into the result's unit, by the mean length of a protocol's tokens. */
static et_estimate in_unit(et_estimate nats, const et_held *protocol)
{
    return et_divided(nats, protocol->divisor / protocol->tokens);
}

/* Measures each protocol, and refutes those that left out some of their run's tokens. */
static bool measure_held(windows_state *self)
{
    et_model_windows *found = &self->found;
    for (size_t i = 0; i < found->held.count; i++) {
        et_held *protocol = &found->held.at[i];
        const et_groups *groups = &found->base.groups;
        size_t first = i * HELD_SUMS;
        protocol->tokens = et_total(groups, first + TOKENS);
        protocol->divisor = et_total(groups, first + DIVISOR);
        protocol->loss = et_own_mean(groups, first + LOSS, first + DIVISOR, found->options.confidence);
        double all = (double)found->base.runs[protocol->run].facts.tokens;
        if (protocol->is_own || protocol->tokens == all)
            continue;
        found->lacks_tails |= 2 * protocol->tokens > all;
        if (!et_push(&self->refuted, *protocol))
            return false;
    }
    return true;
}

typedef struct curse_columns {
    size_t apart, curse; /* the first of each */
} curse_columns;

static void find_sliding(void *user, const double *sums, double *values)
{
    const curse_columns *columns = user;
    const double *apart = sums + columns->apart, *curse = sums + columns->curse;
    *values = (apart[LOSS] - apart[TOKENS] * curse[ET_CELL_SUM] / curse[ET_CELL_COUNT]) / apart[DIVISOR];
}

/* A sliding run on part of the text has another mix of tokens, so only its paired gain is carried over. */
static bool conclude_measured(const et_model_windows *found, const window_plan *plan, et_window *row)
{
    row->source = row->finest;
    row->is_coarse = row->stride > et_fine_stride(row->window);
    row->sliding = row->finest->loss;
    row->curse = in_unit(et_ratio(&found->base.groups, plan->first + ET_CELL_SUM, plan->first + ET_CELL_COUNT,
                                  found->options.confidence),
                         row->finest);
    if (!row->nonoverlapping || isnan(row->curse.value))
        return true;
    if (row->finest->tokens >= LEAST_MEASURED_SHARE * row->nonoverlapping->tokens)
        return true;
    row->standing = ET_SAMPLED;
    row->cost *= row->finest->tokens / row->nonoverlapping->tokens;
    curse_columns columns = {place_of(found, row->nonoverlapping) * HELD_SUMS, plan->first};
    et_statistics_of_sums sliding = {find_sliding, &columns, 1, plan->first + ET_CELL,
                                     columns.apart + TOKENS};
    et_resampling resampling;
    if (!et_resample(&resampling, &found->base.groups, sliding, found->options.confidence))
        return false;
    row->sliding = et_own_mean_of(&resampling, 0);
    et_resampling_free(&resampling);
    return true;
}

static bool conclude_estimated(const et_model_windows *found, const window_plan *plan, et_window *row)
{
    if (!et_smooth_estimate(&plan->design, &found->base.groups, plan->first, found->options.confidence,
                            &row->sliding, &row->curse))
        return false;
    row->sliding = in_unit(row->sliding, row->nonoverlapping);
    row->curse = in_unit(row->curse, row->nonoverlapping);
    row->standing = isnan(row->sliding.value) ? ET_UNIDENTIFIED : ET_ESTIMATED;
    return true;
}

static void take_sample(const et_model_windows *found, const et_sampled_window *sampled, et_window *row)
{
    row->standing = ET_SAMPLED;
    row->sliding = in_unit(sampled->sliding, row->whole);
    row->curse = in_unit(sampled->curse, row->whole);
    row->source = row->sample;
    row->stride = row->sample->stride;
    row->cost = (double)found->base.runs[row->sample->run].facts.scores / row->whole->tokens;
    if (!row->nonoverlapping) {
        row->apart_standing = ET_SAMPLED;
        row->apart = in_unit(sampled->nonoverlapping, row->whole);
    }
}

static bool conclude_window(const et_model_windows *found, const window_plan *plan, et_window *row)
{
    row->apart_standing = row->nonoverlapping ? ET_MEASURED : ET_UNIDENTIFIED;
    row->apart = row->nonoverlapping ? row->nonoverlapping->loss : ET_NO_ESTIMATE;
    row->sliding = row->curse = ET_NO_ESTIMATE;
    row->cost = (double)row->window / (double)row->stride;
    et_sampled_window sampled = {0};
    if (row->whole &&
        !et_sampled_estimate(&plan->sampled, &found->base.groups, found->options.confidence, &sampled))
        return false;
    if (sampled.qualifies)
        take_sample(found, &sampled, row);
    else if (row->standing == ET_MEASURED)
        return conclude_measured(found, plan, row);
    else if (row->standing == ET_ESTIMATED)
        return conclude_estimated(found, plan, row);
    return true;
}

static et_next_step finish(void *user, et_error *error)
{
    windows_state *self = user;
    et_model_windows *found = &self->found;
    et_held_list next = {0};
    if (!measure_held(self) ||
        !et_list_held(found->base.runs, found->base.run_count, &self->refuted, &next)) {
        free(next.at);
        return et_fail_memory(error);
    }
    if (!et_is_same_held(&found->held, &next)) {
        free(found->held.at);
        found->held = next;
        return ET_PLAN_AGAIN;
    }
    free(next.at);
    for (size_t i = 0; i < found->windows.count && found->base.is_whole; i++) {
        et_window *row = &found->windows.at[i];
        if (!conclude_window(found, &self->plans.at[i], row))
            return et_fail_memory(error);
        row->curse = et_lopsided(row->curse, found->options.confidence);
    }
    return ET_GO_ON;
}

static void release_partial(void *partial)
{
    shape_caches *caches = partial;
    for (size_t i = 0; i < caches->count; i++)
        et_shape_cache_free(&caches->at[i]);
    free(caches->at);
}

static void release(void *user)
{
    windows_state *self = user;
    drop_plans(self);
    free(self->plans.at);
    free(self->refuted.at);
    free(self->found.held.at);
    free(self->found.windows.at);
}

static int refuse_all_scores(const et_dump *dump, et_error *error)
{
    if (!dump->keys.at_all)
        return 0;
    et_fail(error, "at=all is not a protocol");
    et_remedy(error, "leave it out: every protocol that the dump holds is listed");
    return et_in_file(error, dump->path);
}

const et_model_windows *et_add_windows(et_scan *scan, et_dump_list dumps, et_window_options options,
                                       et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(windows_state),
                                             .partial_size = sizeof(shape_caches),
                                             .guesses = true,
                                             .finishes_alone = true,
                                             .plan = plan,
                                             .add = add,
                                             .finish = finish,
                                             .release_partial = release_partial,
                                             .release = release};
    for (size_t i = 0; i < dumps.count; i++)
        if (refuse_all_scores(et_scan_dump(scan, dumps.at[i]), error))
            return NULL;
    et_model_windows *found = et_scan_add(scan, &type, dumps, error);
    if (!found || et_require_same_text(&found->base, error))
        return NULL;
    found->dumps = dumps;
    found->options = options;
    for (size_t i = 0; i < dumps.count; i++)
        found->base.runs[i].wants |= et_fields_for(options.unit);
    return found;
}
