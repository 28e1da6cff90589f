#include "analysis/split/sums.h"

#include "analysis/split/halves.h"

#include <math.h>

static bool is_fitted(const et_splitting *self, et_term term)
{
    return self->plan.fitted & ET_TERM_BIT(term);
}

/* The spline that a term is fitted with. */
static bool add_part(et_design *design, const et_split_plan *plan, et_term term)
{
    int64_t horizon = plan->horizons[0];
    et_part model = {.sign = {1, 0}, .least = 1, .most = horizon};
    et_part early = {.sign = {1, -1}, .least = 1, .most = horizon, .ends_at_zero = true};
    et_part baseline_beyond = {.sign = {1, 0}, .least = horizon + 1, .most = plan->largest[0]};
    et_part candidate_beyond = {.sign = {0, 1}, .least = horizon + 1, .most = plan->largest[1]};
    switch (term) {
    case ET_MODEL:
        return et_design_add(design, model, ET_LINEAR, 1, 2);
    case ET_EARLY:
        return et_design_add(design, early, ET_QUADRATIC, 1, 1);
    case ET_LONG_RANGE:
        return et_design_add(design, candidate_beyond, ET_QUADRATIC, horizon, 1);
    default:
        return et_design_add(design, baseline_beyond, ET_QUADRATIC, horizon, 1);
    }
}

/* Its gaps take the columns at first_fit, which moves past them. */
static et_chain_columns lay_out_chain(et_splitting *self, size_t index)
{
    const et_split_plan *plan = &self->plan;
    et_chain_columns chain = {.first = et_horizon_column(index)};
    if (plan->has_gaps) {
        chain.gaps = et_lay_out_gaps(self->first_fit, plan->horizons[0], self->split.base.run_count,
                                     plan->reads_samples);
        self->first_fit = chain.gaps.end;
    }
    return chain;
}

bool et_lay_out_sums(et_splitting *self)
{
    et_design_free(&self->design);
    for (et_term term = 0; term < ET_TERMS; term++) {
        self->part_of[term] = self->design.part_count;
        if (is_fitted(self, term) && !add_part(&self->design, &self->plan, term))
            return false;
    }
    self->first_fit = et_horizon_column(self->plan.horizon_count + self->plan.has_other_order);
    self->own = lay_out_chain(self, 0);
    if (self->plan.has_other_order)
        self->mirrored = lay_out_chain(self, self->plan.horizon_count);
    self->first_distance = self->first_fit + et_design_width(&self->design);
    self->first_slice = et_distance_column(self, self->split.base.run_count, 0);
    self->slices = et_slices_of(&self->split.options.bins);
    return true;
}

et_filling et_filling_of(const et_splitting *self, const et_chain_columns *chain)
{
    const et_groups *groups = &self->split.base.groups;
    double terms[ET_TERMS];
    for (et_term term = 0; term < ET_TERMS; term++)
        terms[term] = et_total(groups, chain->first + term);
    return et_plan_filling(&chain->gaps, groups, terms, et_total(groups, ET_SHARED));
}

/* A missing loss settles the sum at once. */
static double sum_of(const double *losses, size_t count)
{
    return isnan(*losses) ? NAN : et_sum(losses, count);
}

/* Returns its sum of long_range. */
static double add_terms(const et_link *link, int64_t horizon, double *sums)
{
    size_t count = link->pair.a.count;
    double previous = et_sum(link->losses[0], count), shortfall = 0, terms[ET_TERMS] = {0};
    for (size_t place = 1; place <= ET_TERMS; place++) {
        if (link->losses[place] != link->losses[place - 1]) {
            double sum = sum_of(link->losses[place], count);
            sums[place - 1] += terms[place - 1] = previous - sum;
            previous = sum;
            if (link->contexts[place])
                shortfall =
                    isnan(sum) ? NAN : (double)count * (double)horizon - et_sum(link->contexts[place], count);
        }
        if (link->contexts[place])
            sums[ET_SHORTFALLS + place - 1] += shortfall;
    }
    sums[ET_BEYOND] += link->pair.a.context > horizon ? (double)count : 0;
    sums[ET_BEYOND + 1] += link->pair.b.context > horizon ? (double)count : 0;
    return terms[ET_LONG_RANGE];
}

/* Adds a link's long_range apart for tokens in and after their document's first window. */
static void add_far_gain(const et_link *link, const et_frame *frame, double gain, bool fills_gaps,
                         double *sums)
{
    const et_segment *b = &link->pair.b;
    bool is_later = b->pos - frame->dumps[1].shift > b->context;
    double *stratum = sums + ET_FAR_GAINS + is_later * ET_STRATUM_SUMS;
    stratum[ET_STRATUM_TOKENS] += b->count;
    if (!isnan(gain)) {
        stratum[ET_STRATUM_SUM] += gain;
        stratum[ET_STRATUM_SAMPLED] += b->count;
    } else if (fills_gaps) {
        et_observe(stratum, link->losses[ET_LONG_RANGE], link->losses[ET_TERMS], b->count);
    }
}

static void add_slopes(const et_chain *chain, double *sums)
{
    for (size_t side = 0; side < 2; side++) {
        sums[ET_SLOPES + 2 * side] += chain->slopes[side].fall;
        sums[ET_SLOPES + 2 * side + 1] += chain->slopes[side].distance;
    }
}

/* The fit explains what is left of each token's gain once the measured terms are taken off. */
static bool add_to_fit(const et_splitting *self, et_work *work, const et_chain *chain, double *sums)
{
    double *gain = et_arena_take(work->arena, (size_t)2 * ET_FRAME_LENGTH, sizeof *gain);
    if (!gain)
        return false;
    double *term_gain = gain + ET_FRAME_LENGTH;
    for (const et_link *link = chain->links; link < chain->links + chain->count; link++) {
        const et_segment *a = &link->pair.a, *b = &link->pair.b;
        /* The plan has guessed too low at the largest contexts, and will be made again. */
        if (et_last_context(a) > self->plan.largest[0] || et_last_context(b) > self->plan.largest[1])
            continue;
        et_subtract(gain, link->losses[0], link->losses[ET_TERMS], a->count);
        for (et_term term = 0; term < ET_TERMS; term++)
            if (!is_fitted(self, term) && link->losses[term] != link->losses[term + 1]) {
                et_subtract(term_gain, link->losses[term + 1], link->losses[term], a->count);
                et_add_into(gain, term_gain, a->count);
            }
        et_stretch_shape shape = {{a->context, b->context}, a->count, {a->step, b->step}};
        if (!et_design_observe(&self->design, work->partial, shape, gain, sums))
            return false;
    }
    return true;
}

static bool add_distances(const et_splitting *self, et_work *work, const et_lookup *lookup, double *sums)
{
    for (size_t dump = 1; dump < lookup->run_count; dump++) {
        et_pairs at_candidate = {0};
        if (dump > 1 && !et_pair_scores(work->arena, lookup->frame->dumps[1].selected,
                                        lookup->frame->dumps[dump].all, &at_candidate))
            return false;
        et_add_distance(sums + et_distance_column(self, dump, 0), lookup->at_baseline[dump]);
        et_add_distance(sums + et_distance_column(self, dump, 1), at_candidate);
    }
    return true;
}

/* Adds each pair to the bins of the candidate's context, and to the totals. */
static void add_pairs(const et_splitting *self, et_pairs pairs, double *sums)
{
    const et_bins *slices = &self->slices;
    double shared[ET_BIN_DIVISOR + 1] = {0};
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
        size_t slice = et_bin_of(slices, pair->b.context);
        for (uint32_t done = 0, count; done < pair->b.count; done += count, slice++) {
            count = et_count_in_bin(slices, slice, &pair->b, done);
            double part[] = {count, et_sum(a + done, count), et_sum(b + done, count),
                             et_divisor_of_part(self->split.options.unit, &pair->b, done, count)};
            double *of_slice = sums + et_slice_column(self, slice);
            for (size_t i = 0; i < ET_LENGTH(part); i++) {
                of_slice[i] += part[i];
                shared[i] += part[i];
            }
        }
    }
    sums[ET_SHARED] += shared[ET_BIN_TOKENS];
    et_add_into(sums + ET_SHARED_LOSS, shared + ET_BIN_LOSS, 2);
    sums[ET_DIVISOR] += shared[ET_BIN_DIVISOR];
}

/* Adds some of the baseline's scores to the bins of their own context. */
static void add_own_bins(const et_splitting *self, const et_segment *scores, double *sums)
{
    size_t slice = et_bin_of(&self->slices, scores->context);
    for (uint32_t done = 0, count; done < scores->count; done += count, slice++) {
        count = et_count_in_bin(&self->slices, slice, scores, done);
        double *own = sums + et_slice_column(self, slice);
        own[ET_BIN_OWN_TOKENS] += count;
        own[ET_BIN_OWN_DIVISOR] += et_divisor_of_part(self->split.options.unit, scores, done, count);
        own[ET_BIN_OWN_LOSS] += et_sum(et_losses(scores) + done, count);
    }
}

static void add_shared(const et_splitting *self, const et_lookup *lookup, double *sums)
{
    et_pairs pairs = lookup->pairs;
    uint64_t tokens = 0;
    add_pairs(self, pairs, sums);
    for (size_t i = 0; i < pairs.count; i++) {
        tokens += pairs.at[i].a.count;
        if (!self->split.options.is_terms_only)
            add_own_bins(self, &pairs.at[i].a, sums);
    }
    for (size_t side = 0; side < 2; side++) {
        et_segments own = lookup->frame->dumps[side].selected;
        if (et_count_scores(own) == tokens)
            continue;
        sums[ET_UNSHARED_LOSS + side] += et_sum_losses(own);
        for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++)
            sums[ET_UNSHARED_LOSS + side] -= et_sum(et_losses(side ? &pair->b : &pair->a), pair->a.count);
    }
}

/* half is NULL where the runs pair by token. */
static bool add_chain(const et_splitting *self, et_work *work, const et_lookup *lookup, const et_half *half,
                      int64_t horizon, const et_chain_columns *columns, double *sums)
{
    et_arena before = *work->arena;
    et_lookup of_half;
    if (half && !et_look_up_half(work->arena, lookup, half, horizon, &of_half))
        return false;
    if (half)
        lookup = &of_half;
    et_chain chain;
    if (!et_make_chain(work->arena, lookup, horizon, &chain))
        return false;
    bool fills_gaps = columns->gaps.horizon, is_own = columns == &self->own;
    for (const et_link *link = chain.links; link < chain.links + chain.count; link++) {
        double far_gain = add_terms(link, horizon, sums + columns->first);
        if (is_own && link->pair.b.context > horizon)
            add_far_gain(link, lookup->frame, far_gain, fills_gaps, sums + columns->first);
    }
    add_slopes(&chain, sums + columns->first);
    if (fills_gaps)
        et_add_gap_sums(&columns->gaps, lookup, &chain, sums);
    if (is_own && self->plan.fitted && !add_to_fit(self, work, &chain, sums + self->first_fit))
        return false;
    et_arena_rewind(work->arena, before);
    return true;
}

static bool add_chains(const et_splitting *self, et_work *work, const et_lookup *lookup, const et_half *half,
                       double *sums)
{
    const et_split_plan *plan = &self->plan;
    for (size_t i = 0; i < plan->horizon_count; i++) {
        et_chain_columns other = {.first = et_horizon_column(i)};
        if (!add_chain(self, work, lookup, half, plan->horizons[i], i ? &other : &self->own, sums))
            return false;
    }
    if (!plan->has_other_order)
        return true;
    et_lookup mirrored;
    et_half mirrored_half = {half && !half->side, plan->protocols[1]};
    return et_mirror(work->arena, lookup, &mirrored) &&
           add_chain(self, work, &mirrored, half ? &mirrored_half : NULL, plan->horizons[0], &self->mirrored,
                     sums);
}

/* The frame's sums, with room for the bins that the sides from first_side up to end_side reach. */
static double *take_sums(const et_splitting *self, et_work *work, const et_frame *frame, size_t first_side,
                         size_t end_side, et_error *error)
{
    size_t slice_count = 0;
    for (size_t side = first_side; side < end_side; side++) {
        size_t first, end;
        if (et_find_bin_range(&self->slices, frame->dumps[side].selected, &first, &end, error))
            return NULL;
        slice_count = ET_MAX(slice_count, end);
    }
    double *sums = et_frame_sums(work, frame, 0, et_slice_column(self, slice_count));
    if (!sums)
        et_fail_memory(error);
    return sums;
}

static int add_paired(const et_splitting *self, et_work *work, const et_frame *frame, et_error *error)
{
    const et_split *split = &self->split;
    double *sums = take_sums(self, work, frame, split->options.is_terms_only ? 1 : 0, 2, error);
    if (!sums)
        return -1;
    et_lookup lookup;
    if (!et_look_up(work->arena, frame, split->roles, split->base.run_count, &lookup))
        return et_fail_memory(error);
    add_shared(self, &lookup, sums);
    if (!add_distances(self, work, &lookup, sums) || !add_chains(self, work, &lookup, NULL, sums))
        return et_fail_memory(error);
    if (et_ends_sums(work, frame))
        et_design_settle(&self->design, work->partial, sums + self->first_fit);
    return 0;
}

/* Across tokenizers. */

static bool add_baseline_tokens(const et_splitting *self, et_arena *arena, const et_frame *frame,
                                double *sums)
{
    et_segments own = frame->dumps[0].selected, expected;
    et_pairs regular;
    if (!et_blank_scores(arena, frame, &frame->dumps[0], &self->plan.protocols[0], ET_MOST_CONTEXT,
                         &expected) ||
        !et_pair_scores(arena, own, expected, &regular))
        return false;
    for (size_t i = 0; i < own.count; i++)
        add_own_bins(self, &own.at[i], sums);
    sums[ET_SHARED_LOSS] += et_sum_losses(own);
    sums[ET_BASELINE_TOKENS] += (double)et_count_scores(own);
    sums[ET_IRREGULAR_TOKENS] += (double)et_count_scores(own);
    for (size_t i = 0; i < regular.count; i++)
        sums[ET_IRREGULAR_TOKENS] -= regular.at[i].a.count;
    return true;
}

static bool add_candidate_tokens(const et_splitting *self, et_arena *arena, const et_frame *frame,
                                 double *sums)
{
    et_segments blank;
    et_pairs pairs;
    if (!et_blank_scores(arena, frame, &frame->dumps[1], &(et_protocol){0}, ET_MOST_CONTEXT, &blank) ||
        !et_pair_tokens(arena, blank, frame->dumps[1].selected, &pairs))
        return false;
    add_pairs(self, pairs, sums);
    return true;
}

static bool add_distances_to(const et_splitting *self, et_arena *arena, const et_frame *frame, size_t side,
                             double *sums)
{
    for (size_t run = 2; run < self->split.base.run_count; run++) {
        et_pairs coinciding;
        if (!et_pair_scores(arena, frame->dumps[side].selected, frame->dumps[run].all, &coinciding))
            return false;
        et_add_distance(sums + et_distance_column(self, run, side), coinciding);
    }
    return true;
}

static int add_half(const void *user, et_work *work, const et_common_part *part, et_error *error)
{
    const et_splitting *self = user;
    const et_frame *frame = &part->frame;
    et_half half = {part->run, self->plan.protocols[0]};
    double *sums = take_sums(self, work, frame, half.side, half.side + 1, error);
    if (!sums)
        return -1;
    et_lookup sides = {.frame = frame, .run_count = self->split.base.run_count, .roles = self->split.roles};
    bool has_memory = half.side ? add_candidate_tokens(self, work->arena, frame, sums)
                                : add_baseline_tokens(self, work->arena, frame, sums);
    if (!has_memory || !add_distances_to(self, work->arena, frame, half.side, sums))
        return et_fail_memory(error);
    return add_chains(self, work, &sides, &half, sums) ? 0 : et_fail_memory(error);
}

int et_add_split_sums(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_splitting *self = user;
    if (self->split.text)
        return et_add_common_parts(&self->parts, &self->split.base, work, frame, add_half, error);
    return add_paired(self, work, frame, error);
}
