#include "result/ppl.h"

#include "analysis/common/tokenizers.h"
#include "api/call.h"

static void say_coverage(const et_call *call, const et_run_loss *const *losses, et_loss_unit unit)
{
    et_texts_covered coverage = {.unit = unit};
    for (size_t dump = 0; dump < call->count; dump++) {
        const et_mean_loss *whole = &losses[dump]->whole;
        et_note_coverage(&coverage, losses[dump]->base.runs,
                         unit == ET_BITS_PER_BYTE ? whole->bytes / whole->tokens : 1);
    }
    et_say_coverage(call->result, &coverage, call->names);
}

static int analyse(et_call *call, et_error *error)
{
    const et_run_loss **losses = et_arena_take(&call->arena, call->count, sizeof(et_run_loss *));
    if (!losses)
        return et_fail_memory(error);
    bool share_tokenizer = true;
    for (size_t dump = 1; dump < call->count && share_tokenizer; dump++)
        if (et_share_tokenizer(call->scan, 0, dump, &share_tokenizer, error))
            return -1;
    for (size_t dump = 0; dump < call->count; dump++)
        if (!(losses[dump] = et_add_ppl(call->scan, dump, call->confidence, error)))
            return -1;
    if (et_scan_await_all(call->scan, error))
        return -1;
    et_loss_unit unit = share_tokenizer ? ET_NATS_A_TOKEN : ET_BITS_PER_BYTE;
    call->result = et_present_ppl(losses, call->count, unit, call->names);
    say_coverage(call, losses, unit);
    return 0;
}

et_result *et_ppl(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {.options = "", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
