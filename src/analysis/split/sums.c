#include "analysis/split/sums.h"

#include "analysis/split/chain.h"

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
    self->first_bin = et_distance_column(self, self->split.base.run_count, 0);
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

static void add_terms(const et_chain *chain, int64_t horizon, double *sums)
{
    for (const et_link *link = chain->links; link < chain->links + chain->count; link++) {
        size_t count = link->pair.a.count;
        double previous = et_sum(link->losses[0], count), shortfall = 0;
        for (size_t place = 1; place <= ET_TERMS; place++) {
            if (link->losses[place] != link->losses[place - 1]) {
                double sum = sum_of(link->losses[place], count);
                sums[place - 1] += previous - sum;
                previous = sum;
                if (link->contexts[place])
                    shortfall = isnan(sum)
                                    ? NAN
                                    : (double)count * (double)horizon - et_sum(link->contexts[place], count);
            }
            if (link->contexts[place])
                sums[ET_SHORTFALLS + place - 1] += shortfall;
        }
        sums[ET_BEYOND] += link->pair.a.context > horizon ? (double)count : 0;
        sums[ET_BEYOND + 1] += link->pair.b.context > horizon ? (double)count : 0;
    }
    for (size_t side = 0; side < 2; side++) {
        sums[ET_SLOPES + 2 * side] += chain->slopes[side].fall;
        sums[ET_SLOPES + 2 * side + 1] += chain->slopes[side].distance;
    }
}

/* Adds long_range apart for tokens in and after their document's first window. */
static void add_far_gains(const et_chain *chain, const et_frame *frame, int64_t horizon, bool fills_gaps,
                          double *sums)
{
    for (const et_link *link = chain->links; link < chain->links + chain->count; link++) {
        const et_segment *b = &link->pair.b;
        if (b->context <= horizon)
            continue;
        bool is_later = b->pos - frame->dumps[1].shift > b->context;
        double *stratum = sums + ET_FAR_GAINS + is_later * ET_STRATUM_SUMS;
        const double *near = link->losses[ET_LONG_RANGE], *far = link->losses[ET_TERMS];
        double gain = sum_of(near, b->count) - et_sum(far, b->count);
        stratum[ET_STRATUM_TOKENS] += b->count;
        if (!isnan(gain)) {
            stratum[ET_STRATUM_SUM] += gain;
            stratum[ET_STRATUM_SAMPLED] += b->count;
        }
        for (size_t i = 0; isnan(gain) && fills_gaps && i < b->count; i++)
            et_observe(stratum, near[i] - far[i]);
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

/* Adds each pair to the bins of the candidate's context, and to shared. */
static void add_bins(const et_splitting *self, et_pairs pairs, double *bins, double shared[ET_UNSHARED_LOSS])
{
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
        size_t bin = et_bin_of(&self->split.options.bins, pair->b.context);
        for (uint32_t done = 0, count; done < pair->b.count; done += count, bin++) {
            count = et_count_in_bin(&self->split.options.bins, bin, &pair->b, done);
            double part[] = {count, et_sum(a + done, count), et_sum(b + done, count)};
            for (size_t i = 0; i < ET_LENGTH(part); i++) {
                bins[bin * ET_BIN_SUMS + i] += part[i];
                shared[i] += part[i];
            }
        }
        bin = et_bin_of(&self->split.options.bins, pair->a.context);
        for (uint32_t done = 0, count; self->plan.is_untested && done < pair->a.count; done += count, bin++) {
            count = et_count_in_bin(&self->split.options.bins, bin, &pair->a, done);
            bins[bin * ET_BIN_SUMS + ET_BIN_OWN_TOKENS] += count;
            bins[bin * ET_BIN_SUMS + ET_BIN_OWN_LOSS] += et_sum(a + done, count);
        }
    }
}

static void add_shared(const et_splitting *self, const et_lookup *lookup, double *sums)
{
    double shared[ET_UNSHARED_LOSS] = {0};
    add_bins(self, lookup->pairs, sums + self->first_bin, shared);
    et_add_into(sums, shared, ET_UNSHARED_LOSS);
    for (size_t side = 0; side < 2; side++) {
        et_segments own = lookup->frame->dumps[side].selected;
        if ((double)et_count_scores(own) > shared[ET_SHARED])
            sums[ET_UNSHARED_LOSS + side] += et_sum_losses(own) - shared[ET_SHARED_LOSS + side];
    }
}

static bool add_chain(const et_splitting *self, et_work *work, const et_lookup *lookup, int64_t horizon,
                      const et_chain_columns *columns, double *sums)
{
    et_arena before = *work->arena;
    et_chain chain;
    if (!et_make_chain(work->arena, lookup, horizon, &chain))
        return false;
    add_terms(&chain, horizon, sums + columns->first);
    bool fills_gaps = columns->gaps.horizon;
    if (fills_gaps && !et_add_gap_sums(&columns->gaps, work->arena, lookup, &chain, sums))
        return false;
    if (columns == &self->own) {
        add_far_gains(&chain, lookup->frame, horizon, fills_gaps, sums + columns->first);
        if (self->plan.fitted && !add_to_fit(self, work, &chain, sums + self->first_fit))
            return false;
    }
    et_arena_rewind(work->arena, before);
    return true;
}

static bool add_chains(const et_splitting *self, et_work *work, const et_lookup *lookup, double *sums)
{
    const et_split_plan *plan = &self->plan;
    for (size_t i = 0; i < plan->horizon_count; i++) {
        et_chain_columns other = {.first = et_horizon_column(i)};
        if (!add_chain(self, work, lookup, plan->horizons[i], i ? &other : &self->own, sums))
            return false;
    }
    if (!plan->has_other_order)
        return true;
    et_lookup mirrored;
    return et_mirror(work->arena, lookup, &mirrored) &&
           add_chain(self, work, &mirrored, plan->horizons[0], &self->mirrored, sums);
}

int et_add_split_sums(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_splitting *self = user;
    const et_split *split = &self->split;
    size_t first, end, own_end = 0;
    if (et_find_bin_range(&split->options.bins, frame->dumps[1].selected, &first, &end, error))
        return -1;
    if (self->plan.is_untested &&
        et_find_bin_range(&split->options.bins, frame->dumps[0].selected, &first, &own_end, error))
        return -1;
    et_lookup lookup;
    double *sums = et_frame_sums(work, frame, 0, self->first_bin + ET_MAX(end, own_end) * ET_BIN_SUMS);
    if (!sums || !et_look_up(work->arena, frame, split->roles, split->base.run_count, &lookup))
        return et_fail_memory(error);
    add_shared(self, &lookup, sums);
    if (!add_distances(self, work, &lookup, sums) || !add_chains(self, work, &lookup, sums))
        return et_fail_memory(error);
    if (et_ends_sums(work, frame))
        et_design_settle(&self->design, work->partial, sums + self->first_fit);
    return 0;
}
