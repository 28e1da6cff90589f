#include "result/windows.h"

#include "api/call.h"

/* A sampled figure stands for the whole run that it is paired with. */
static void note_row(et_texts_covered *coverage, const et_model_windows *model, const et_window *row)
{
    const et_held *shown[] = {row->nonoverlapping, row->standing == ET_SAMPLED ? row->whole : row->source};
    for (size_t i = 0; i < ET_LENGTH(shown); i++)
        if (shown[i])
            et_note_coverage(coverage, &model->base.runs[shown[i]->run],
                             et_token_size(coverage->unit, shown[i]->divisor, shown[i]->tokens));
}

static void say_coverage(const et_call *call, const et_model_windows *const *models, size_t count)
{
    et_texts_covered coverage = {.unit = models[0]->options.unit};
    for (size_t i = 0; i < count; i++)
        for (size_t row = 0; row < models[i]->windows.count; row++)
            note_row(&coverage, models[i], &models[i]->windows.at[row]);
    et_say_coverage(call->result, &coverage, call->names);
}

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
    say_coverage(call, found, models->count);
    return 0;
}

et_result *et_windows(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "per axis range y-range", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
