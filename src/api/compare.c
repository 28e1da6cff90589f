#include "result/compare.h"

#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "api/call.h"

#include <stdlib.h>

/* Only the first split's runs are shown by name, so their names need not tell them from other seeds'. */
static int shorten_names(et_call *call, const et_split *split, et_error *error)
{
    size_t count = split->base.run_count, *numbers = et_arena_take(&call->arena, count, sizeof *numbers);
    if (!numbers)
        return et_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        numbers[i] = split->base.runs[i].number;
    et_name *names = et_name_listed(call->scan, (et_dump_list){numbers, count}, error);
    if (!names)
        return -1;
    for (size_t i = 0; i < count; i++)
        call->names[numbers[i]] = names[i];
    free(names);
    return 0;
}

static const et_comparison *add_comparison(const et_call *call, et_split_options options, et_error *error)
{
    if (et_settle_pair_unit(call->scan, 0, 1, &options.unit, error))
        return NULL;
    return et_add_comparison(call->scan, et_every_dump(call->scan), &options, error);
}

static const et_comparison *compare(const et_call *call, et_split_options options, et_error *error)
{
    const et_comparison *comparison = add_comparison(call, options, error);
    if (!comparison || !et_scan_await(&comparison->base, error))
        return comparison;
    /* Two tokenizers may agree on the start of the text. */
    if (!et_may_pair_by_bytes_instead(&comparison->splits[0]->base))
        return NULL;
    comparison = add_comparison(call, options, error);
    return comparison && !et_scan_await(&comparison->base, error) ? comparison : NULL;
}

static int analyse(et_call *call, et_error *error)
{
    et_split_options options;
    if (et_option_split(call->options, &options, error))
        return -1;
    const et_comparison *comparison = compare(call, options, error);
    if (!comparison || shorten_names(call, comparison->splits[0], error))
        return -1;
    call->result = et_present_comparison(comparison, call->names);
    et_error stray;
    if (et_require_no_stray_sample(comparison->splits[0]->base.runs, &stray))
        et_say(call->result, ET_FINDING, "%s: %s; %s.", stray.file, stray.cause, stray.remedy);
    return 0;
}

et_result *et_compare(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "horizon bins per axis range y-range", .least_dumps = 2, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
