#include "analysis/reach/law.h"

/* The columns. SQUARES are those of the contexts. */
enum { ALL_SCORES, FIRST_LEVEL };
enum { SCORES, LOSS, CONTEXT, SQUARES, LEVEL_SUMS };

/* The statistics. Each level has a residual. */
enum { A, B, P, RESIDUALS };

static size_t column_of(size_t level)
{
    return FIRST_LEVEL + level * LEVEL_SUMS;
}

static void add_to_levels(const et_stack *stack, double *sums)
{
    const et_segment *segment = stack->layers;
    const double *losses = stack->losses;
    double height = (double)stack->height;
    sums[ALL_SCORES] += height * segment->count;
    int64_t context = segment->context, left = segment->count;
    for (size_t level = et_level_of(context); left; level++) {
        int64_t count = segment->step ? ET_MIN(left, et_level_last(level) - context + 1) : left;
        double n = (double)count, mean = (double)context + (n - 1) / 2 * segment->step;
        double *to = sums + column_of(level);
        to[SCORES] += height * n;
        to[LOSS] += et_sum(losses, (size_t)count);
        to[CONTEXT] += height * n * mean;
        to[SQUARES] += height * n * (mean * mean + (n * n - 1) / 12 * segment->step);
        losses += count;
        context += count;
        left -= count;
    }
}

bool et_law_add(const et_usable *usable, et_work *work)
{
    double *sums = et_frame_sums(work, usable->frame, 0, column_of(et_level_of(usable->largest) + 1));
    if (!sums)
        return false;
    for (size_t i = 0; i < usable->stacks.count; i++)
        add_to_levels(&usable->stacks.at[i], sums);
    return true;
}

typedef struct fitting {
    et_law_fitter *fitter;
    size_t count, levels[ET_LEVELS];
    double tokens, exponent; /* of all the data; NaN until that is fitted */
    et_law_point points[ET_LEVELS];
} fitting;

static void make_points(const fitting *self, const double *sums, et_law_point *points)
{
    for (size_t i = 0; i < self->count; i++) {
        const double *level = sums + column_of(self->levels[i]);
        double count = level[SCORES], mean = level[CONTEXT] / count;
        points[i] = count > 0 ? (et_law_point){count / self->tokens, level[LOSS] / count, log(mean),
                                               level[SQUARES] / count / mean / mean - 1}
                              : (et_law_point){0};
    }
}

static void fit(void *user, const double *sums, double *values)
{
    fitting *self = user;
    make_points(self, sums, self->points);
    et_power_law law = et_fit_power_law(self->fitter, self->points, self->exponent);
    self->exponent = isnan(self->exponent) ? law.p : self->exponent;
    values[A] = law.a;
    values[B] = law.b;
    values[P] = law.p;
    for (size_t i = 0; i < self->count; i++) {
        const et_law_point *point = &self->points[i];
        values[RESIDUALS + i] = point->weight > 0 ? point->y - et_power_law_at(law, point) : NAN;
    }
}

/* A level that few groups reach has too unsure an error to judge by. */
static void check_residuals(et_reach_law *law, const fitting *self, const et_groups *groups,
                            const et_estimate *residuals, double confidence)
{
    double worst = -INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        et_estimate residual = residuals[i];
        residual.groups = et_groups_reached(groups, column_of(self->levels[i]) + SCORES);
        residual = et_with_interval(residual, et_bonferroni(confidence, self->count));
        double clearance = fmax(residual.low, -residual.high);
        if (residual.groups >= ET_LEAST_GROUPS && clearance > worst) {
            worst = clearance;
            law->residual = residual;
            law->residual_level = self->levels[i];
        }
    }
    law->lacks_fit = worst > ET_ONE_PERCENT;
}

bool et_law_conclude(et_reach_law *law, const et_groups *groups, int64_t last, double confidence)
{
    fitting self = {.exponent = NAN};
    law->a = law->b = law->p = law->residual = ET_NO_ESTIMATE;
    for (size_t level = 0; level < ET_LEVELS && et_level_last(level) <= last; level++) {
        double count = et_total(groups, column_of(level) + SCORES);
        self.tokens += count;
        if (count > 0)
            self.levels[self.count++] = level;
    }
    if (self.count < ET_LEAST_LAW_POINTS)
        return true;
    et_estimate estimates[RESIDUALS + ET_LEVELS];
    self.fitter = et_law_fitter_new(self.count);
    bool has_memory = self.fitter && et_jackknife(groups, ET_LAW_SUMS, ALL_SCORES, fit, &self, confidence,
                                                  estimates, RESIDUALS + self.count);
    et_law_fitter_free(self.fitter);
    if (!has_memory)
        return false;
    *law = (et_reach_law){estimates[A],
                          estimates[B],
                          estimates[P],
                          .count = self.count,
                          .last = et_level_last(self.levels[self.count - 1]),
                          .residual = ET_NO_ESTIMATE};
    make_points(&self, groups->total, law->points);
    check_residuals(law, &self, groups, estimates + RESIDUALS, confidence);
    return true;
}
