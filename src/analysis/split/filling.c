#include "analysis/split/filling.h"

#include "analysis/split/split.h"

#include <math.h>

/* A leg that this share of its tokens have is still measured. */
#define NEARLY_ALL 0.99

/* The strata that a leg's tokens lie in. */
typedef struct strata {
    size_t first_column, count;
} strata;

static strata strata_of(const et_gap_layout *layout, const size_t first_columns[ET_LEGS], et_leg leg)
{
    if (leg == ET_LEG_CONTEXT)
        return (strata){first_columns[leg], layout->near_strata};
    return (strata){first_columns[leg] + layout->near_strata * ET_STRATUM_SUMS,
                    layout->strata - layout->near_strata};
}

static et_standing standing_of(const et_gap_layout *layout, const et_groups *groups, et_leg leg,
                               double tokens)
{
    if (!layout->horizon)
        return ET_UNIDENTIFIED;
    strata own = strata_of(layout, layout->own, leg), sampled = strata_of(layout, layout->sampled, leg);
    double needed = 0, present = 0;
    for (size_t i = 0; i < own.count; i++) {
        needed += et_total(groups, own.first_column + i * ET_STRATUM_SUMS + ET_STRATUM_TOKENS);
        present += et_total(groups, own.first_column + i * ET_STRATUM_SUMS + ET_STRATUM_SAMPLED);
    }
    if (present >= NEARLY_ALL * needed)
        return ET_MEASURED;
    return et_reaches_strata(groups, sampled.first_column, sampled.count, tokens) ? ET_SAMPLED
                                                                                  : ET_UNIDENTIFIED;
}

et_filling et_plan_filling(const et_gap_layout *layout, const et_groups *groups, const double terms[ET_TERMS],
                           double tokens)
{
    et_filling filling;
    et_standing *legs = filling.legs;
    for (et_leg leg = 0; leg < ET_LEGS; leg++)
        legs[leg] = standing_of(layout, groups, leg, tokens);
    et_standing beyond = isnan(terms[ET_BASELINE_BEYOND]) ? legs[ET_LEG_BASELINE] : ET_MEASURED;
    et_standing far = isnan(terms[ET_LONG_RANGE]) ? legs[ET_LEG_CANDIDATE] : ET_MEASURED;
    filling.terms[ET_BASELINE_BEYOND] = beyond;
    filling.terms[ET_LONG_RANGE] = far;
    if (isnan(terms[ET_MODEL]) && isnan(terms[ET_EARLY])) {
        filling.terms[ET_MODEL] = ET_MAX(beyond, legs[ET_LEG_CONTEXT]);
        filling.terms[ET_EARLY] = ET_MAX(far, legs[ET_LEG_CONTEXT]);
        return filling;
    }
    /* With one of the middle terms whole, the other is what the rest leave. */
    for (et_term term = ET_MODEL; term <= ET_EARLY; term++)
        filling.terms[term] = isnan(terms[term]) ? ET_MAX(beyond, far) : ET_MEASURED;
    return filling;
}

/* A sample's scores at one context come from tokens with all of the candidate's contexts, and the tokens that
 * they stand for may not: a sliding baseline has short contexts only where a document opens. This is what the
 * context leg gains from having its own tokens' mix, valued by the candidate's leg in each stratum. */
static double mix_adjustment(const et_gap_layout *layout, const double *sums)
{
    const double *context = sums + layout->sampled[ET_LEG_CONTEXT];
    double adjustment = 0;
    for (size_t own = 0; own < layout->strata; own++) {
        double mix[ET_MOST_STRATA][ET_STRATUM_SUMS];
        memcpy(mix, context, layout->near_strata * sizeof *mix);
        for (size_t near = 0; near < layout->near_strata; near++)
            mix[near][ET_STRATUM_SUM] = sums[layout->cells + near * layout->strata + own];
        double surplus = sums[layout->differing + own] - et_stratified_total(*mix, layout->near_strata);
        if (surplus != 0)
            adjustment +=
                surplus * et_stratum_mean(sums + layout->sampled[ET_LEG_CANDIDATE], layout->strata, own);
    }
    return adjustment;
}

static double leg_total(const et_gap_layout *layout, const et_filling *filling, const double *sums,
                        et_leg leg)
{
    if (filling->legs[leg] == ET_UNIDENTIFIED)
        return NAN;
    bool is_sampled = filling->legs[leg] == ET_SAMPLED;
    strata own = strata_of(layout, is_sampled ? layout->sampled : layout->own, leg);
    double total = et_stratified_total(sums + own.first_column, own.count);
    return is_sampled && leg == ET_LEG_CONTEXT ? total + mix_adjustment(layout, sums) : total;
}

void et_fill_terms(const et_gap_layout *layout, const et_filling *filling, const double *sums, double total,
                   double terms[ET_TERMS])
{
    if (isnan(terms[ET_BASELINE_BEYOND]))
        terms[ET_BASELINE_BEYOND] = -leg_total(layout, filling, sums, ET_LEG_BASELINE);
    if (isnan(terms[ET_LONG_RANGE]))
        terms[ET_LONG_RANGE] = leg_total(layout, filling, sums, ET_LEG_CANDIDATE);
    if (isnan(terms[ET_MODEL]) && isnan(terms[ET_EARLY])) {
        double context = leg_total(layout, filling, sums, ET_LEG_CONTEXT);
        terms[ET_MODEL] = total - terms[ET_BASELINE_BEYOND] - context;
        terms[ET_EARLY] = context - terms[ET_LONG_RANGE];
        return;
    }
    double middle = total - terms[ET_BASELINE_BEYOND] - terms[ET_LONG_RANGE];
    if (isnan(terms[ET_MODEL]))
        terms[ET_MODEL] = middle - terms[ET_EARLY];
    else if (isnan(terms[ET_EARLY]))
        terms[ET_EARLY] = middle - terms[ET_MODEL];
}

/* A stratified total is linear in the strata's sums, so a stratum's weight is the total for a sum of 1 there.
 */
void et_find_far_weights(const et_gap_layout *layout, const et_filling *filling, const double *sums,
                         double *weights)
{
    et_standing standing = filling->legs[ET_LEG_CANDIDATE];
    strata far = strata_of(layout, standing == ET_SAMPLED ? layout->sampled : layout->own, ET_LEG_CANDIDATE);
    for (size_t doubling = 0; doubling < ET_DOUBLINGS_BEYOND; doubling++) {
        weights[doubling] = 1;
        if (standing == ET_UNIDENTIFIED)
            continue;
        double unit[ET_DOUBLINGS_BEYOND][ET_STRATUM_SUMS];
        memcpy(unit, sums + far.first_column, sizeof unit);
        for (size_t i = 0; i < ET_DOUBLINGS_BEYOND; i++)
            unit[i][ET_STRATUM_SUM] = i == doubling;
        weights[doubling] = et_stratified_total(*unit, ET_DOUBLINGS_BEYOND);
    }
}

double et_mean_shortfall(const et_gap_layout *layout, const double *sums, size_t side)
{
    const double *own = sums + layout->stand_ins + side * ET_GAP_SIDE_SUMS;
    return own[ET_GAP_SHORTFALLS] / own[ET_GAP_STAND_INS];
}

et_slope_sums et_sampled_slope(const et_gap_layout *layout, const double *sums, size_t side)
{
    const double *fifth = sums + layout->stand_ins + side * ET_GAP_SIDE_SUMS + ET_GAP_EIGHTHS;
    const double *last = fifth + ET_GAP_EIGHTH_SUMS;
    double lower = fifth[ET_GAP_EIGHTH_SCORES], upper = last[ET_GAP_EIGHTH_SCORES];
    if (!lower || !upper)
        return (et_slope_sums){0};
    return (et_slope_sums){.fall = fifth[ET_GAP_EIGHTH_GAINS] / lower - last[ET_GAP_EIGHTH_GAINS] / upper,
                           .distance =
                               last[ET_GAP_EIGHTH_CONTEXTS] / upper - fifth[ET_GAP_EIGHTH_CONTEXTS] / lower};
}
