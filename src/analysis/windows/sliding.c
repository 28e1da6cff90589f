#include "analysis/windows/sliding.h"

#include "analysis/common/nearest.h"
#include "api/options.h"
#include "base/kernels.h"
#include "stats/regression.h"

#include <stdlib.h>

/* Columns: these for each protocol, then for each window those below and its fit's. */
enum { LOSS, TOKENS, HELD_SUMS };
enum { CURSE, PAIRED, FIRST_LOSS, LATER_TOKENS, WINDOW_SUMS };

typedef struct window_plan {
    size_t first;     /* column */
    et_design design; /* empty unless the sliding loss is estimated */
} window_plan;

typedef struct survey {
    et_sliding *out;
    ET_VECTOR(et_held) refuted; /* protocols that a pass found not to be held */
    ET_VECTOR(window_plan) plans;
    size_t width;
} survey;

typedef ET_VECTOR(et_shape_cache) caches; /* a thread's, one for each window */

void et_sliding_free(et_sliding *sliding)
{
    et_paired_close(&sliding->paired);
    free(sliding->held.at);
    free(sliding->windows.at);
    *sliding = (et_sliding){0};
}

static int by_protocol(const void *first, const void *second)
{
    const et_held *a = first, *b = second;
    int64_t order = a->window != b->window   ? a->window - b->window
                    : a->stride != b->stride ? a->stride - b->stride
                    : a->is_own != b->is_own ? b->is_own - a->is_own
                                             : (int64_t)a->dump - (int64_t)b->dump;
    return (order > 0) - (order < 0);
}

static bool propose(survey *self, size_t dump, int64_t window, int64_t stride)
{
    et_held protocol = {.dump = dump, .window = window, .stride = stride, .has_slid = true};
    for (size_t i = 0; i < self->refuted.count; i++)
        if (by_protocol(&self->refuted.at[i], &protocol) == 0)
            return true;
    return et_push(&self->out->held, protocol);
}

/* Windows that keep all positions hold every shorter window, at any multiple of their stride. */
static bool propose_derived(survey *self, size_t dump, int64_t window, bool at_every_stride)
{
    const et_paired *paired = &self->out->paired;
    const et_facts *facts = &paired->scan->last->runs[dump].facts;
    const et_dump *own = paired->dumps[dump];
    int64_t spacing = facts->spacing, longest = facts->largest;
    if (facts->scores == facts->tokens || own->keys.at_window || !spacing || window > longest ||
        (window < longest && own->metadata.prefixes == ET_PREFIXES_NO))
        return true;
    for (int64_t stride = spacing; stride < window && (at_every_stride || stride == spacing); stride *= 2)
        if (!propose(self, dump, window, stride))
            return false;
    return window % spacing || propose(self, dump, window, window);
}

static bool list_protocols(survey *self)
{
    et_sliding *out = self->out;
    size_t count = out->paired.count, kept = 0;
    out->held.count = 0;
    for (size_t dump = 0; dump < count; dump++) {
        et_run_protocol own = et_protocol_of(&out->paired.scan->last->runs[dump]);
        if (!et_push(&out->held, (et_held){.dump = dump,
                                           .window = own.window,
                                           .stride = own.stride,
                                           .is_own = true,
                                           .has_slid = own.has_slid}))
            return false;
    }
    for (size_t dump = 0; dump < count; dump++) {
        for (size_t other = 0; other < count; other++)
            if (!propose_derived(self, dump, out->held.at[other].window, true))
                return false;
        for (int64_t window = 2; window < out->held.at[dump].window; window *= 2)
            if (!propose_derived(self, dump, window, false))
                return false;
    }
    if (out->held.count > 1)
        qsort(out->held.at, out->held.count, sizeof(et_held), by_protocol);
    for (const et_held *next = out->held.at; next < out->held.at + out->held.count; next++)
        if (!kept || out->held.at[kept - 1].window != next->window ||
            out->held.at[kept - 1].stride != next->stride)
            out->held.at[kept++] = *next;
    out->held.count = kept;
    return true;
}

static bool list_windows(et_sliding *out)
{
    out->windows.count = 0;
    for (const et_held *next = out->held.at; next < out->held.at + out->held.count; next++) {
        if ((next == out->held.at || next[-1].window != next->window) &&
            !et_push(&out->windows, (et_window){.window = next->window}))
            return false;
        et_window *row = &out->windows.at[out->windows.count - 1];
        if (next->stride >= next->window)
            row->nonoverlapping = next;
        else if (!row->finest)
            row->finest = next;
        row->standing = !next->has_slid ? ET_UNTESTED : row->finest ? ET_MEASURED : ET_ESTIMATED;
        row->stride = row->finest ? row->finest->stride : et_measuring_stride(row->window, 0);
    }
    return true;
}

static void drop_plans(survey *self)
{
    while (self->plans.count)
        et_design_free(&self->plans.at[--self->plans.count].design);
}

static bool plan_columns(survey *self)
{
    drop_plans(self);
    self->width = self->out->held.count * HELD_SUMS;
    if (!et_extend(&self->plans, self->out->windows.count))
        return false;
    for (size_t i = 0; i < self->plans.count; i++) {
        const et_window *row = &self->out->windows.at[i];
        window_plan *plan = &self->plans.at[i];
        et_part curve = {.sign = {1, 0}, .least = 1, .most = row->window};
        if (row->standing == ET_ESTIMATED && !et_design_add(&plan->design, curve, ET_QUADRATIC, 1, 1))
            return false;
        plan->first = self->width;
        self->width += WINDOW_SUMS + et_design_width(&plan->design);
    }
    return true;
}

/* Tokens in a document's first window lose nothing to the curse, so only the others are fitted. */
static bool add_to_fit(const window_plan *plan, et_shape_cache *cache, et_segments scores, int64_t shift,
                       double *sums)
{
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        if (next->pos - shift <= next->context) {
            sums[FIRST_LOSS] += et_sum(et_losses(next), next->count);
            continue;
        }
        sums[LATER_TOKENS] += next->count;
        et_stretch_shape shape = {
            .context = {next->context, 1}, .count = next->count, .step = {next->step, 0}};
        bool fits_plan = et_last_context(next) <= plan->design.parts[0].most; /* else this pass is repeated */
        if (fits_plan && !et_design_observe(&plan->design, cache, shape, et_losses(next), sums + WINDOW_SUMS))
            return false;
    }
    return true;
}

/* A frame's scores under one protocol. */
typedef struct selection {
    et_segments scores;
    double loss, tokens;
} selection;

static bool add_curse(et_arena *arena, const selection *apart, const selection *sliding, double *sums)
{
    et_pairs pairs;
    if (!et_pair_tokens(arena, apart->scores, sliding->scores, &pairs))
        return false;
    double tokens = 0;
    for (size_t i = 0; i < pairs.count; i++)
        tokens += pairs.at[i].a.count;
    sums[PAIRED] += tokens;
    bool shares_all = tokens == apart->tokens && tokens == sliding->tokens;
    sums[CURSE] += shares_all ? apart->loss - sliding->loss : 0;
    for (const et_pair *pair = pairs.at; !shares_all && pair < pairs.at + pairs.count; pair++)
        sums[CURSE] +=
            et_sum(et_losses(&pair->a), pair->a.count) - et_sum(et_losses(&pair->b), pair->a.count);
    return true;
}

static bool add_frame(const survey *self, et_work *work, const et_frame *frame)
{
    const et_sliding *out = self->out;
    caches *own = work->partial;
    double *sums = et_frame_sums(work, frame, 0, self->width);
    selection *chosen = et_arena_take(work->arena, out->held.count, sizeof *chosen);
    if (!sums || !chosen || !et_extend(own, out->windows.count))
        return false;
    for (size_t i = 0; i < out->held.count; i++) {
        const et_held *protocol = &out->held.at[i];
        const et_scores *scores = &frame->dumps[protocol->dump];
        chosen[i].scores = scores->selected;
        if (!protocol->is_own && !et_select_protocol(work->arena, scores->all, protocol->window,
                                                     protocol->stride, scores->shift, &chosen[i].scores))
            return false;
        sums[i * HELD_SUMS + LOSS] += chosen[i].loss = et_sum_losses(chosen[i].scores);
        sums[i * HELD_SUMS + TOKENS] += chosen[i].tokens = (double)et_count_scores(chosen[i].scores);
    }
    for (size_t i = 0; i < out->windows.count; i++) {
        const et_window *row = &out->windows.at[i];
        const window_plan *plan = &self->plans.at[i];
        if (!row->nonoverlapping)
            continue;
        const selection *apart = &chosen[row->nonoverlapping - out->held.at];
        if ((row->finest &&
             !add_curse(work->arena, apart, &chosen[row->finest - out->held.at], sums + plan->first)) ||
            (plan->design.size &&
             !add_to_fit(plan, &own->at[i], apart->scores, frame->dumps[row->nonoverlapping->dump].shift,
                         sums + plan->first)))
            return false;
        if (et_ends_sums(work, frame))
            et_design_settle(&plan->design, &own->at[i], sums + plan->first + WINDOW_SUMS);
    }
    return true;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    return add_frame(user, work, frame) ? 0 : et_fail_memory(error);
}

static void release_caches(void *state)
{
    caches *own = state;
    for (size_t i = 0; i < own->count; i++)
        et_shape_cache_free(&own->at[i]);
    free(own->at);
}

static bool refute(survey *self)
{
    et_sliding *out = self->out;
    if (out->paired.scan->started_over) {
        self->refuted.count = 0;
        out->lacks_tails = false;
    }
    for (size_t i = 0; i < out->held.count; i++) {
        double tokens = et_total(&out->paired.scan->groups, i * HELD_SUMS + TOKENS);
        double all = (double)out->paired.scan->last->runs[out->held.at[i].dump].facts.tokens;
        if (out->held.at[i].is_own || tokens == all)
            continue;
        out->lacks_tails |= 2 * tokens > all;
        if (!et_push(&self->refuted, out->held.at[i]))
            return false;
    }
    return true;
}

/* Lists the protocols again from what the last pass showed. Returns 1 if they are the same, 0 if not, or -1.
 */
static int revise(survey *self)
{
    et_sliding *out = self->out;
    if (!refute(self))
        return -1;
    et_held *before = out->held.at;
    size_t count = out->held.count;
    out->held.at = NULL;
    out->held.capacity = 0;
    bool has_memory = list_protocols(self) && list_windows(out) && plan_columns(self),
         is_same = count == out->held.count;
    for (size_t i = 0; i < count && has_memory && is_same; i++)
        is_same =
            by_protocol(&before[i], &out->held.at[i]) == 0 && before[i].has_slid == out->held.at[i].has_slid;
    free(before);
    return has_memory ? is_same : -1;
}

typedef struct estimator {
    const window_plan *plan;
    size_t held; /* the nonoverlapping protocol's columns */
    const double *whole;
    double weights[ET_MOST_COEFFICIENTS]; /* the mean basis over the window's last eighth */
    et_fit fit;
} estimator;

static void find_sliding(void *user, const double *sums, double *values)
{
    estimator *self = user;
    const double *own = sums + self->plan->first;
    et_fit_solve(&self->fit, &self->plan->design, own + WINDOW_SUMS,
                 self->whole + self->plan->first + WINDOW_SUMS);
    double level = et_dot(self->weights, self->fit.coefficients, self->plan->design.size),
           tokens = sums[self->held + TOKENS];
    values[0] = (own[FIRST_LOSS] + own[LATER_TOKENS] * level) / tokens;
    values[1] = sums[self->held + LOSS] / tokens - values[0];
}

static bool estimate_sliding(const survey *self, size_t index, double confidence)
{
    et_window *row = &self->out->windows.at[index];
    const et_groups *groups = &self->out->paired.scan->groups;
    estimator *own = calloc(1, sizeof *own);
    if (!own)
        return false;
    own->plan = &self->plans.at[index];
    own->held = (size_t)(row->nonoverlapping - self->out->held.at) * HELD_SUMS;
    own->whole = groups->total;
    const et_spline *spline = &own->plan->design.parts[0].spline;
    int64_t least = et_least_stand_in(row->window);
    for (int64_t context = least, same; context <= row->window; context += same) {
        et_basis basis = et_spline_at(spline, context);
        same = ET_MIN(et_spline_cell_room(context), row->window - context + 1);
        for (size_t k = 0; k < spline->order; k++)
            own->weights[basis.first + k] +=
                basis.weights[k] * (double)same / (double)(row->window - least + 1);
    }
    double values[2];
    find_sliding(own, groups->total, values);
    /* Unless later windows reach their last eighth, the fit would only extrapolate. */
    bool is_determined =
        et_fit_totals(&own->fit)[spline->size - 1] > 0 && et_fit_determines(&own->fit, own->weights);
    et_estimate estimates[2] = {ET_NO_ESTIMATE, ET_NO_ESTIMATE};
    bool has_memory =
        !is_determined ||
        et_jackknife(groups, own->plan->first + WINDOW_SUMS + et_design_width(&own->plan->design),
                     own->held + TOKENS, find_sliding, own, confidence, estimates, 2);
    row->standing = is_determined ? ET_ESTIMATED : ET_UNIDENTIFIED;
    row->sliding = estimates[0];
    row->curse = estimates[1];
    free(own);
    return has_memory;
}

static bool conclude(const survey *self)
{
    et_sliding *out = self->out;
    const et_groups *groups = &out->paired.scan->groups;
    double confidence = et_option_confidence(out->paired.options);
    for (size_t i = 0; i < out->held.count; i++) {
        out->held.at[i].tokens = et_total(groups, i * HELD_SUMS + TOKENS);
        out->held.at[i].loss = et_ratio(groups, i * HELD_SUMS + LOSS, i * HELD_SUMS + TOKENS, confidence);
    }
    for (size_t i = 0; i < out->windows.count; i++) {
        et_window *row = &out->windows.at[i];
        row->sliding = row->finest ? row->finest->loss : ET_NO_ESTIMATE;
        row->curse =
            et_ratio(groups, self->plans.at[i].first + CURSE, self->plans.at[i].first + PAIRED, confidence);
        if (row->standing == ET_UNTESTED)
            row->sliding = row->curse = ET_NO_ESTIMATE;
        if (row->standing == ET_ESTIMATED && !estimate_sliding(self, i, confidence))
            return false;
    }
    return true;
}

/* One sample lists the protocols, and a second drops those that are not held. Each later change drops one
 * more. */
static int run_until_settled(survey *self, et_error *error)
{
    enum { SAMPLES = 2 };
    for (size_t round = 0;; round++) {
        et_bridge_pass pass = {.user = self,
                               .is_sample = round < SAMPLES,
                               .reduce = reduce,
                               .state_size = sizeof(caches),
                               .release_state = release_caches};
        if (et_paired_run(&self->out->paired, &pass, error))
            return -1;
        int is_same = revise(self);
        if (is_same < 0)
            return et_fail_memory(error);
        if (is_same && self->out->paired.scan->last->is_whole)
            return conclude(self) ? 0 : et_fail_memory(error);
    }
}

int et_sliding_run(et_sliding *sliding, et_dump *const *dumps, size_t count, const et_options *options,
                   et_error *error)
{
    *sliding = (et_sliding){0};
    survey self = {.out = sliding};
    int status = et_paired_open(&sliding->paired, dumps, count, 1, 0, options, error) ||
                 run_until_settled(&self, error);
    drop_plans(&self);
    free(self.plans.at);
    free(self.refuted.at);
    return status ? -1 : 0;
}
