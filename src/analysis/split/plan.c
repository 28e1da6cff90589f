#include "analysis/split/plan.h"

#include "analysis/common/sample.h"
#include "analysis/split/advice.h"

/* The most by which a sample widened the whole run's intervals, in the trials of docs/methods.md. */
#define SAMPLE_WIDENING 1.7

static et_planned_run plan_run(int64_t window, int64_t stride, int64_t tokens)
{
    if (!tokens)
        return (et_planned_run){window, stride, NAN, NAN, (double)window / (double)stride};
    /* Windows start at every multiple of the stride, even after one has reached the end of the text, since
     * the baseline's last window starts there too. Each that is cut short is a stride shorter than the last.
     */
    int64_t windows = (tokens + stride - 1) / stride;
    int64_t whole = tokens < window ? 0 : (tokens - window) / stride + 1;
    double cut = (double)(windows - whole), longest_cut = (double)(tokens - whole * stride);
    double positions = (double)whole * (double)window + cut * (longest_cut - (cut - 1) * (double)stride / 2);
    return (et_planned_run){window, stride, (double)windows, positions, positions / (double)tokens};
}

et_study_plan et_plan_study(et_plan_options options)
{
    int64_t horizon = options.horizon, stride = et_measuring_stride(horizon, horizon);
    et_study_plan plan = {.baseline = plan_run(horizon, horizon, options.tokens),
                          .candidate = plan_run(options.window, options.window, options.tokens),
                          .extra = plan_run(horizon, stride, options.tokens),
                          .cheaper_horizon = 8 * stride < horizon / 2 ? horizon / 8 * 8 : 0};
    plan.cost = plan.baseline.cost + plan.candidate.cost + plan.extra.cost;
    plan.sample = plan_run(horizon, et_fine_stride(horizon) * ET_ONE_WINDOW_IN, options.tokens);
    plan.sampled_cost = plan.baseline.cost + plan.candidate.cost + plan.sample.cost;
    return plan;
}

/* The width of the interval that so many groups would give, if one has that standard deviation. */
static double width_with(double groups, double spread, bool is_lopsided, double confidence)
{
    et_estimate estimate = {.se = spread / sqrt(groups), .groups = (size_t)groups};
    estimate = et_with_interval(estimate, confidence);
    if (is_lopsided)
        estimate = et_lopsided(estimate, confidence);
    return estimate.high - estimate.low;
}

et_need et_find_need(et_pilot pilot, et_pilot_figure figure, double width)
{
    et_estimate estimate = figure.estimate;
    et_need need = {estimate, NAN, NAN, NAN};
    if (isnan(estimate.low))
        return need;
    double room = width - fmax(fabs(figure.bias), 0); /* fmax passes over a NaN */
    double widening = figure.is_exact ? SAMPLE_WIDENING : 1;
    double groups = (double)estimate.groups, spread = estimate.se * sqrt(groups) * widening;
    double needed = room > 0 ? ET_LEAST_GROUPS : INFINITY;
    while (room > 0 && width_with(needed, spread, figure.is_lopsided, pilot.confidence) > room)
        needed = ceil(needed * 1.02);
    need.tokens = ceil(pilot.tokens * needed / groups);
    need.documents = pilot.documents > 1 ? ceil(pilot.documents * needed / groups) : 1;
    need.sample_windows = ceil(need.tokens * et_sample_cost(pilot.horizon) / (double)pilot.horizon);
    return need;
}
