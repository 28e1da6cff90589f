#include "result/reach.h"

#include "analysis/common/tokenizers.h"
#include "api/call.h"

static int find_new_tokenizers(et_scan *scan, const et_models *models, bool *is_new, et_error *error)
{
    for (size_t i = 0; i < models->count; i++) {
        bool is_shared = true;
        if (i &&
            et_share_tokenizer(scan, models->dumps[i - 1].at[0], models->dumps[i].at[0], &is_shared, error))
            return -1;
        is_new[i] = !is_shared;
    }
    return 0;
}

static int analyse(et_call *call, et_error *error)
{
    const et_models *models = et_call_models(call, error);
    if (!models)
        return -1;
    bool *is_new_tokenizer = et_arena_take(&call->arena, models->count, sizeof *is_new_tokenizer);
    const et_model_reach **found = et_arena_take(&call->arena, models->count, sizeof(et_model_reach *));
    if (!is_new_tokenizer || !found)
        return et_fail_memory(error);
    if (find_new_tokenizers(call->scan, models, is_new_tokenizer, error))
        return -1;
    for (size_t i = 0; i < models->count; i++)
        if (!(found[i] = et_add_reach(call->scan, models->dumps[i], call->confidence, error)))
            return -1;
    if (et_scan_await_all(call->scan, error))
        return -1;
    call->result =
        et_present_reach(found, models->count, et_every_dump(call->scan), is_new_tokenizer, call->names);
    return 0;
}

et_result *et_reach(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {.options = "axis range", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
