#include "analysis/split/plan.h"

#include "analysis/split/advice.h"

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
    return plan;
}
