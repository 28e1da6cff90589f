#include "result/check.h"

#include "api/call.h"

/* Pairs each dump that has context with the first that does. */
static int check_pairs(const et_call *call, et_checked_pair *pairs, size_t *count, et_error *error)
{
    size_t first = 0;
    while (first < call->count && !et_scan_dump(call->scan, first)->has_context)
        first++;
    for (size_t dump = first + 1; dump < call->count; dump++)
        if (et_scan_dump(call->scan, dump)->has_context &&
            et_check_pair(call->scan, first, dump, &pairs[(*count)++], error))
            return -1;
    return 0;
}

static int analyse(et_call *call, et_error *error)
{
    const et_checked_run **runs = et_arena_take(&call->arena, call->count, sizeof(et_checked_run *));
    et_checked_pair *pairs = et_arena_take(&call->arena, call->count, sizeof *pairs);
    if (!runs || !pairs)
        return et_fail_memory(error);
    for (size_t dump = 0; dump < call->count; dump++)
        if (!(runs[dump] = et_add_run_check(call->scan, dump, error)))
            return -1;
    if (et_read_together(call->scan, error) || et_scan_await_all(call->scan, error))
        return -1;
    et_scan_stop_reading(call->scan);
    size_t pair_count = 0;
    if (check_pairs(call, pairs, &pair_count, error))
        return -1;
    call->result = et_present_check(runs, call->count, pairs, pair_count, call->names);
    return 0;
}

et_result *et_check(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {.options = "", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
