/* GSL's error handler aborts, and belongs to the program, not to a library. So GSL is only given what it
 * cannot object to: more points than parameters, residuals that are finite for any parameters, and the QR
 * solver, which unlike Cholesky takes a singular Jacobian. */
#include "stats/power_law.h"

#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>
#include <stdlib.h>

/* The third parameter is the logit of where p lies between its bounds. */
enum { A, B, LOGIT, PARAMETERS, MOST_STEPS = 100, STARTS = 24 };

#define EXPONENT_RANGE (ET_MOST_EXPONENT - ET_LEAST_EXPONENT)

struct et_law_fitter {
    gsl_multifit_nlinear_workspace *workspace;
    const et_law_point *points;
    size_t count;
};

static double decay(double p, const et_law_point *point)
{
    return exp(-p * point->log_c) * (1 + p * (p + 1) / 2 * point->variance);
}

double et_power_law_at(et_power_law law, const et_law_point *point)
{
    return law.a + law.b * decay(law.p, point);
}

static et_power_law law_of(const gsl_vector *x)
{
    return (et_power_law){gsl_vector_get(x, A), gsl_vector_get(x, B),
                          ET_LEAST_EXPONENT + EXPONENT_RANGE / (1 + exp(-gsl_vector_get(x, LOGIT)))};
}

static int find_residuals(const gsl_vector *x, void *user, gsl_vector *residuals)
{
    const et_law_fitter *self = user;
    et_power_law law = law_of(x);
    for (size_t i = 0; i < self->count; i++) {
        const et_law_point *point = &self->points[i];
        gsl_vector_set(residuals, i, sqrt(point->weight) * (et_power_law_at(law, point) - point->y));
    }
    return GSL_SUCCESS;
}

static int find_jacobian(const gsl_vector *x, void *user, gsl_matrix *jacobian)
{
    const et_law_fitter *self = user;
    et_power_law law = law_of(x);
    double p_by_logit = (law.p - ET_LEAST_EXPONENT) * (ET_MOST_EXPONENT - law.p) / EXPONENT_RANGE;
    for (size_t i = 0; i < self->count; i++) {
        const et_law_point *point = &self->points[i];
        double scale = sqrt(point->weight), value = decay(law.p, point);
        double by_p = exp(-law.p * point->log_c) * (law.p + 0.5) * point->variance - point->log_c * value;
        gsl_matrix_set(jacobian, i, A, scale);
        gsl_matrix_set(jacobian, i, B, scale * value);
        gsl_matrix_set(jacobian, i, LOGIT, scale * law.b * by_p * p_by_logit);
    }
    return GSL_SUCCESS;
}

/* Given p, the rest is a straight line. Returns how much of the sum of squares that explains. */
static double fit_line(const et_law_fitter *self, et_power_law *law)
{
    double weight = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (const et_law_point *point = self->points; point < self->points + self->count; point++) {
        if (point->weight == 0)
            continue;
        weight += point->weight;
        double dx = decay(law->p, point) - x, dy = point->y - y, share = point->weight / weight;
        x += share * dx;
        y += share * dy;
        xx += point->weight * (1 - share) * dx * dx;
        xy += point->weight * (1 - share) * dx * dy;
    }
    law->b = xx > 0 ? xy / xx : 0;
    law->a = y - law->b * x;
    return law->b * xy;
}

static et_power_law find_start(const et_law_fitter *self, double near)
{
    et_power_law best = {.p = isnan(near) ? 0.5 : near};
    double most = fit_line(self, &best);
    for (int i = 0; i < STARTS && isnan(near); i++) {
        et_power_law law = {.p = ET_LEAST_EXPONENT *
                                 pow(ET_MOST_EXPONENT / ET_LEAST_EXPONENT, (i + 0.5) / STARTS)};
        double explained = fit_line(self, &law);
        if (explained > most) {
            most = explained;
            best = law;
        }
    }
    return best;
}

et_power_law et_fit_power_law(et_law_fitter *fitter, const et_law_point *points, double near)
{
    size_t counting = 0;
    for (size_t i = 0; i < fitter->count; i++)
        counting += points[i].weight > 0;
    if (counting <= PARAMETERS)
        return (et_power_law){NAN, NAN, NAN};
    fitter->points = points;
    et_power_law start = find_start(fitter, near);
    double place = fmin(fmax((start.p - ET_LEAST_EXPONENT) / EXPONENT_RANGE, 1e-9), 1 - 1e-9);
    double x[PARAMETERS] = {start.a, start.b, log(place / (1 - place))};
    gsl_vector_view view = gsl_vector_view_array(x, PARAMETERS);
    gsl_multifit_nlinear_fdf problem = {
        .f = find_residuals, .df = find_jacobian, .n = fitter->count, .p = PARAMETERS, .params = fitter};
    /* A step is taken only if it helps, so wherever this stops is the best fit found. */
    int reason = 0;
    gsl_multifit_nlinear_init(&view.vector, &problem, fitter->workspace);
    gsl_multifit_nlinear_driver(MOST_STEPS, 1e-9, 1e-12, 0, NULL, NULL, &reason, fitter->workspace);
    et_power_law law = law_of(gsl_multifit_nlinear_position(fitter->workspace));
    return isfinite(law.a + law.b + law.p) ? law : start;
}

et_law_fitter *et_law_fitter_new(size_t count)
{
    et_law_fitter *fitter = calloc(1, sizeof *fitter);
    gsl_multifit_nlinear_parameters parameters = gsl_multifit_nlinear_default_parameters();
    parameters.solver = gsl_multifit_nlinear_solver_qr;
    if (!fitter)
        return NULL;
    fitter->count = count;
    fitter->workspace =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &parameters, count, PARAMETERS);
    if (fitter->workspace)
        return fitter;
    free(fitter);
    return NULL;
}

void et_law_fitter_free(et_law_fitter *fitter)
{
    if (fitter)
        gsl_multifit_nlinear_free(fitter->workspace);
    free(fitter);
}
