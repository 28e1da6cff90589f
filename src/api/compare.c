#include "result/compare.h"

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

/* Two runs that seem to be on other texts may only have other tokenizers, which their bytes would show. */
static bool may_differ_in_tokenizer(const et_call *call, const et_comparison *comparison)
{
    const et_accumulator *split = &comparison->splits[0]->base;
    return call->count == 2 && et_is_on_other_text(split) && split->runs[0].dump->info.has[ET_FIELD_BYTES] &&
           split->runs[1].dump->info.has[ET_FIELD_BYTES];
}

/* error holds the split's refusal, which stands unless the documents have the same bytes in both runs. */
static int compare_bytes(et_call *call, et_error *error)
{
    et_error refusal = *error;
    const et_byte_gain *found = et_add_byte_gain(call->scan, 0, 1, call->confidence, error);
    if (!found || et_scan_await(&found->base, error))
        return -1;
    const struct et_unequal_document *unequal = &found->unequal;
    if (*unequal->name && !isnan(unequal->bytes[0] + unequal->bytes[1])) {
        et_fail(error,
                "its tokens are not those of %s, and the document has %.0f bytes here and %.0f there, so not "
                "even bits per byte compare",
                found->base.runs[0].dump->path, unequal->bytes[1], unequal->bytes[0]);
        et_place(error, "document %s", unequal->name);
        et_remedy(error, "score the same documents, whole or cut at the same byte; a limit in tokens cuts "
                         "each tokenizer's at another place");
        return et_in_file(error, found->base.runs[1].dump->path);
    }
    if (!found->is_one_text) {
        *error = refusal;
        return -1;
    }
    call->result = et_present_byte_gain(found, call->names);
    return 0;
}

static int analyse(et_call *call, et_error *error)
{
    et_split_options options;
    if (et_option_split(call->options, &options, error))
        return -1;
    const et_comparison *comparison =
        et_add_comparison(call->scan, et_every_dump(call->scan), &options, error);
    if (!comparison)
        return -1;
    if (et_scan_await(&comparison->base, error))
        return may_differ_in_tokenizer(call, comparison) ? compare_bytes(call, error) : -1;
    if (shorten_names(call, comparison->splits[0], error))
        return -1;
    call->result = et_present_comparison(comparison, call->names);
    return 0;
}

et_result *et_compare(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "horizon bins axis range y-range", .least_dumps = 2, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
