#include "result/windows.h"

#include "api/call.h"

static int analyse(et_call *call, et_error *error)
{
    et_window_options options = {.confidence = call->confidence};
    if (et_call_unit(call, &options.unit, error))
        return -1;
    const et_models *models = et_call_models(call, error);
    if (!models)
        return -1;
    const et_model_windows **found = et_arena_take(&call->arena, models->count, sizeof(et_model_windows *));
    if (!found)
        return et_fail_memory(error);
    for (size_t i = 0; i < models->count; i++)
        if (!(found[i] = et_add_windows(call->scan, models->dumps[i], options, error)))
            return -1;
    if (et_scan_await_all(call->scan, error))
        return -1;
    call->result = et_present_windows(found, models->count, et_every_dump(call->scan), call->names);
    return 0;
}

et_result *et_windows(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "per axis range y-range", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
