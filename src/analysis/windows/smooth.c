#include "analysis/windows/smooth.h"

#include "analysis/common/nearest.h"
#include "base/kernels.h"

#include <stdlib.h>

/* The columns. The design's come last. */
enum { TOKENS, LOSS, FIRST_WINDOW_LOSS, LATER_TOKENS, DESIGN_SUMS };

enum { SLIDING, CURSE, STATISTICS };

bool et_smooth_design(et_design *design, int64_t window)
{
    return et_design_add(design, (et_part){.sign = {1, 0}, .least = 1, .most = window}, ET_QUADRATIC, 1, 1);
}

size_t et_smooth_width(const et_design *design)
{
    return DESIGN_SUMS + et_design_width(design);
}

bool et_smooth_add(const et_design *design, et_shape_cache *cache, et_segments scores, int64_t shift,
                   double *sums)
{
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        double loss = et_sum(et_losses(next), next->count);
        sums[TOKENS] += next->count;
        sums[LOSS] += loss;
        if (next->pos - shift <= next->context) {
            sums[FIRST_WINDOW_LOSS] += loss;
            continue;
        }
        sums[LATER_TOKENS] += next->count;
        if (et_last_context(next) > design->parts[0].most)
            continue; /* The window was guessed too short, and this pass will be repeated. */
        et_stretch_shape shape = {
            .context = {next->context, 1}, .count = next->count, .step = {next->step, 0}};
        if (!et_design_observe(design, cache, shape, et_losses(next), sums + DESIGN_SUMS))
            return false;
    }
    return true;
}

void et_smooth_settle(const et_design *design, et_shape_cache *cache, double *sums)
{
    et_design_settle(design, cache, sums + DESIGN_SUMS);
}

typedef struct estimator {
    const et_design *design;
    size_t first;
    const double *totals;                 /* of all the groups */
    double weights[ET_MOST_COEFFICIENTS]; /* the mean basis over the window's last eighth */
    et_fit fit;
} estimator;

static void weigh_last_eighth(const et_part *part, double *weights)
{
    int64_t least = et_least_stand_in(part->most);
    for (int64_t context = least, same; context <= part->most; context += same) {
        et_basis basis = et_spline_at(&part->spline, context);
        same = ET_MIN(et_spline_cell_room(context), part->most - context + 1);
        for (size_t k = 0; k < part->spline.order; k++)
            weights[basis.first + k] += basis.weights[k] * (double)same / (double)(part->most - least + 1);
    }
}

static void find_sliding(void *user, const double *row, double *values)
{
    estimator *self = user;
    const double *sums = row + self->first;
    et_fit_solve(&self->fit, self->design, sums + DESIGN_SUMS, self->totals + self->first + DESIGN_SUMS);
    double settled = et_dot(self->weights, self->fit.coefficients, self->design->size);
    values[SLIDING] = (sums[FIRST_WINDOW_LOSS] + sums[LATER_TOKENS] * settled) / sums[TOKENS];
    values[CURSE] = sums[LOSS] / sums[TOKENS] - values[SLIDING];
}

/* Unless later windows reach their last eighth, the fit would only extrapolate. */
static bool is_determined(estimator *self)
{
    double values[STATISTICS];
    find_sliding(self, self->totals, values);
    size_t last = self->design->parts[0].spline.size - 1;
    return et_fit_totals(&self->fit)[last] > 0 && et_fit_determines(&self->fit, self->weights);
}

bool et_smooth_estimate(const et_design *design, const et_groups *groups, size_t first, double confidence,
                        et_estimate *sliding, et_estimate *curse)
{
    estimator *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->design = design;
    self->first = first;
    self->totals = groups->total;
    weigh_last_eighth(&design->parts[0], self->weights);
    et_statistics_of_sums losses = {find_sliding, self, STATISTICS, first + et_smooth_width(design),
                                    first + TOKENS};
    et_resampling resampling = {0};
    bool has_memory = !is_determined(self) || et_resample(&resampling, groups, losses, confidence);
    *sliding = resampling.whole ? et_own_mean_of(&resampling, SLIDING) : ET_NO_ESTIMATE;
    *curse = resampling.whole ? et_estimate_of(&resampling, CURSE) : ET_NO_ESTIMATE;
    et_resampling_free(&resampling);
    free(self);
    return has_memory;
}
