#include "result/reach.h"

#include "analysis/common/tokenizers.h"
#include "api/call.h"

static const bool *find_new_tokenizers(et_call *call, const et_models *models, et_error *error)
{
    bool *is_new = et_arena_take(&call->arena, models->count, sizeof *is_new);
    if (!is_new) {
        et_fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < models->count; i++) {
        bool is_shared = true;
        if (i && et_share_tokenizer(call->scan, models->dumps[i - 1].at[0], models->dumps[i].at[0],
                                    &is_shared, error))
            return NULL;
        is_new[i] = !is_shared;
    }
    return is_new;
}

static int analyse(et_call *call, et_error *error)
{
    const et_models *models = et_call_models(call, error);
    const bool *is_new_tokenizer = models ? find_new_tokenizers(call, models, error) : NULL;
    if (!is_new_tokenizer)
        return -1;
    const et_model_reach **found = et_arena_take(&call->arena, models->count, sizeof(et_model_reach *));
    if (!found)
        return et_fail_memory(error);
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
