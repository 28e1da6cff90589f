#include "analysis/split/doubts.h"

void et_find_offsets(et_splitting *self)
{
    et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    for (size_t run = 2; run < split->base.run_count; run++) {
        et_role *role = &split->roles[run];
        size_t column = et_distance_column(self, run, role->model == ET_OF_CANDIDATE);
        size_t to_candidate = et_distance_column(self, run, 1);
        if (role->model == ET_OF_BOTH &&
            et_total(groups, to_candidate + ET_DISTANCE_COUNT) > et_total(groups, column + ET_DISTANCE_COUNT))
            column = to_candidate;
        role->offset = et_ratio(groups, column + ET_DISTANCE_OFFSETS, column + ET_DISTANCE_COUNT,
                                split->options.confidence);
    }
}

/* The largest offset that any further run of the model may have. */
static double largest_offset(const et_split *split, unsigned model)
{
    double largest = 0;
    for (size_t run = 2; run < split->base.run_count; run++) {
        et_estimate offset = split->roles[run].offset;
        if (split->roles[run].supplies & model) /* fmax passes over a NaN */
            largest = fmax(largest, fmax(fabs(offset.value), fmax(-offset.low, offset.high)));
    }
    return largest;
}

/* A chain's sums, with the shortfalls and slopes that gaps have spoiled taken from what filled them. */
static void mend_sums(const double *whole, const et_chain_columns *chain, const et_filling *filling,
                      double sums[ET_HORIZON_SUMS])
{
    memcpy(sums, whole + chain->first, ET_HORIZON_SUMS * sizeof *sums);
    for (size_t place = 1; place < ET_TERMS; place++) {
        size_t model = place > 1, context = place == ET_TERMS - 1;
        double *shortfalls = &sums[ET_SHORTFALLS + place - 1];
        if (isnan(*shortfalls) && filling->legs[model] != ET_UNIDENTIFIED)
            *shortfalls = sums[ET_BEYOND + context] * et_mean_shortfall(&chain->gaps, whole, model);
    }
    for (size_t side = 0; side < 2; side++)
        if (filling->legs[side] == ET_SAMPLED && !sums[ET_SLOPES + 2 * side + 1]) {
            et_slope_sums slope = et_sampled_slope(&chain->gaps, whole, side);
            sums[ET_SLOPES + 2 * side] = slope.fall;
            sums[ET_SLOPES + 2 * side + 1] = slope.distance;
        }
}

/* What stand-ins are predicted to add to the loss at a place in the chain: their shortfall from the horizon
 * times the slope just below it. A shortfall counts half a token more, which makes that of a stride of K/8
 * half of the slope's distance. */
static double stand_in_bias(const double *sums, size_t place, double tokens)
{
    if (place == 0 || place == ET_TERMS || !(sums[ET_SHORTFALLS + place - 1] > 0))
        return 0;
    /* In the chain (split/chain.h), only the losses from the third on are the candidate's, and of those
     * between its ends only the fourth is at the candidate's context. */
    size_t model = place > 1, context = place == ET_TERMS - 1;
    const double *own = sums + ET_SLOPES + 2 * model, *other = sums + ET_SLOPES + 2 * !model;
    const double *slope = own[1] ? own : other;
    return (sums[ET_SHORTFALLS + place - 1] + sums[ET_BEYOND + context] / 2) / tokens * slope[0] / slope[1];
}

et_doubts et_doubts_of(const et_splitting *self, const et_chain_columns *chain, const et_filling *filling)
{
    const double *whole = self->split.base.groups.total;
    double sums[ET_HORIZON_SUMS];
    mend_sums(whole, chain, filling, sums);

    /* The chain's first and last losses are the two runs' own, and the rest may be a further run's. */
    bool is_mirrored = chain == &self->mirrored;
    double first = largest_offset(&self->split, is_mirrored ? ET_OF_CANDIDATE : ET_OF_BASELINE);
    double last = largest_offset(&self->split, is_mirrored ? ET_OF_BASELINE : ET_OF_CANDIDATE);
    double offsets[ET_TERMS + 1] = {0, sums[ET_BEYOND] ? first : 0, last, last, 0};

    et_doubts doubts = {0};
    for (et_term term = 0; term < ET_TERMS; term++) {
        double before = stand_in_bias(sums, term, whole[ET_SHARED]);
        doubts.has_stand_in |= before != 0;
        doubts.terms[term].bias = before - stand_in_bias(sums, term + 1, whole[ET_SHARED]);
        /* A term whose two losses are the same ones is 0 whatever they are. */
        if (sums[term] != 0)
            doubts.terms[term].offset = term == ET_EARLY ? last : offsets[term] + offsets[term + 1];
    }
    return doubts;
}

void et_widen_for(et_estimate *estimate, et_doubt doubt, double divisor)
{
    double bias = doubt.bias / divisor, offset = doubt.offset / fabs(divisor);
    estimate->low -= fmax(bias, 0) + offset;
    estimate->high += fmax(-bias, 0) + offset;
}
