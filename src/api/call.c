#include "api/call.h"

#include "analysis/common/protocol.h"
#include "analysis/common/tokenizers.h"
#include "api/figure_options.h"

#include <stdlib.h>

et_result *et_call_command(const et_command *command, et_dump *const *dumps, size_t count,
                           const et_options *options, et_error *error)
{
    if (et_options_allow(options, command->options, error))
        return NULL;
    et_figure_options figures;
    if (et_option_figures(options, &figures, error))
        return NULL;
    et_call call = {.options = options,
                    .arguments = command->arguments,
                    .confidence = et_option_confidence(options),
                    .count = count};
    if (!(call.names = et_name_runs(dumps, count, command->least_dumps, error)))
        return NULL;
    call.scan = et_scan_open(dumps, count, et_option_settings(options), error);
    int status = call.scan ? command->analyse(&call, error) : -1;
    if (!status)
        status = et_check_range(options, call.result, error);
    et_apply_figure_options(&figures, call.result);
    et_scan_close(call.scan);
    et_arena_free(&call.arena);
    free(call.names);
    return et_result_finish(call.result, status, error);
}

int et_call_unit(const et_call *call, et_loss_unit *unit, et_error *error)
{
    if (et_option_unit(call->options, unit, error))
        return -1;
    return et_settle_unit(call->scan, et_every_dump(call->scan), unit, error);
}

const et_models *et_call_models(et_call *call, et_error *error)
{
    const et_models *models = et_add_models(call->scan, et_every_dump(call->scan), error);
    if (!models || et_require_context(models->base.runs, call->count, error))
        return NULL;
    return et_scan_await(&models->base, error) ? NULL : models;
}
