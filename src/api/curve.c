#include "result/curve.h"

#include "api/unit.h"

static int analyse(et_call *call, et_error *error)
{
    et_curve_options options = {.confidence = call->confidence};
    if (et_option_bins(call->options, &options.bins, error))
        return -1;
    if (et_call_unit(call, &options.unit, error))
        return -1;
    const et_loss_curve **curves = et_arena_take(&call->arena, call->count, sizeof(et_loss_curve *));
    if (!curves)
        return et_fail_memory(error);
    for (size_t dump = 0; dump < call->count; dump++)
        if (!(curves[dump] = et_add_curve(call->scan, dump, &options, error)))
            return -1;
    if (et_scan_await_all(call->scan, error))
        return -1;
    call->result = et_present_curves(curves, call->count, call->names, NULL);
    return 0;
}

et_result *et_curve(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "bins per axis range y-range", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
