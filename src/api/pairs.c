#include "result/pairs.h"

#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "analysis/split/splitter.h"
#include "api/call.h"
#include "api/pair_rows.h"

#include <earlytok/pairs.h>

/* Where the table goes. */
typedef struct destination {
    const et_target *target;
    const char *path;
    et_receiver receiver;
    void *user;
} destination;

static void describe_sheet(et_sheet *sheet, const et_split *split, const et_name *names)
{
    const et_attribute attributes[] = {{"baseline", .text = et_run_name(names, &split->base.runs[0])},
                                       {"candidate", .text = et_run_name(names, &split->base.runs[1])},
                                       {"horizon", .number = split->terms.horizon}};
    memcpy(sheet->attributes, attributes, sizeof attributes);
    sheet->attribute_count = ET_LENGTH(attributes);
    sheet->shortens_floats = true;
}

static int require_one_tokenizer(et_scan *scan, et_error *error)
{
    et_loss_unit unit = ET_NATS_A_TOKEN;
    if (et_settle_pair_unit(scan, 0, 1, &unit, error))
        return -1;
    if (unit == ET_NATS_A_TOKEN)
        return 0;
    et_fail(error, "it has another tokenizer than %s, so their tokens do not pair",
            et_scan_dump(scan, 0)->path);
    et_remedy(error, "earlytok compare splits the gain in bits per byte; for the candidate's own tokens, "
                     "give CANDIDATE CANDIDATE [MORE...] --horizon K");
    return et_in_file(error, et_scan_dump(scan, 1)->path);
}

static int analyse(et_call *call, et_error *error)
{
    const destination *to = call->arguments;
    et_split_options options;
    if (et_option_split(call->options, &options, error) || require_one_tokenizer(call->scan, error))
        return -1;
    const et_split *split = et_add_split(call->scan, et_every_dump(call->scan), &options, error);
    et_pair_writer *pairs = split ? et_add_pair_writer(split, to->target, to->path, error) : NULL;
    if (!pairs || et_scan_await(&split->base, error) || et_require_no_stray_sample(split->base.runs, error))
        return -1;
    et_sheet *sheet = &pairs->writer.sheet;
    sheet->receiver = to->receiver;
    sheet->receiver_user = to->user;
    describe_sheet(sheet, split, call->names);
    if (et_scan_await(&pairs->writer.base, error))
        return -1;
    call->result = et_present_pairs(split, call->names, pairs->text.speller.source);
    return 0;
}

static et_result *export_pairs(et_dump *const *dumps, size_t count, const destination *to,
                               const et_options *options, et_error *error)
{
    const et_command command = {.options = "horizon", .least_dumps = 2, .analyse = analyse, .arguments = to};
    return et_call_command(&command, dumps, count, options, error);
}

et_result *et_write_pairs(et_dump *const *dumps, size_t count, const char *path, const et_options *options,
                          et_error *error)
{
    destination to = {&et_csv_target, .path = "/dev/fd/1"};
    if (path)
        to = (destination){et_choose_target("pairs", path, error), .path = path};
    return to.target ? export_pairs(dumps, count, &to, options, error) : NULL;
}

et_result *et_receive_pairs(et_dump *const *dumps, size_t count, et_receiver receiver, void *user,
                            const et_options *options, et_error *error)
{
    destination to = {&et_native_target, .receiver = receiver, .user = user};
    return export_pairs(dumps, count, &to, options, error);
}
