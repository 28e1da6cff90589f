#include "result/curve.h"

#include "analysis/common/tokenizers.h"
#include "api/call.h"
#include "result/measure.h"

#include <stdlib.h>

static int require_one_tokenizer(const et_call *call, et_error *error)
{
    for (size_t dump = 1; dump < call->count; dump++) {
        bool is_shared;
        if (et_share_tokenizer(call->scan, 0, dump, &is_shared, error))
            return -1;
        if (is_shared)
            continue;
        et_fail(error,
                "it seems to have another tokenizer than %s, so their means over tokens do not compare",
                et_scan_dump(call->scan, 0)->path);
        et_remedy(error,
                  "give each its own command; or, if the tokenizers are the same, name them alike with "
                  "--tokenizer NAME");
        return et_in_file(error, et_scan_dump(call->scan, dump)->path);
    }
    return 0;
}

static int read_unit(const et_call *call, et_curve_options *options, et_error *error)
{
    if (!options->measure.field)
        return et_call_unit(call, &options->unit, error);
    if (et_option_unit(call->options, &options->unit, error))
        return -1;
    if (options->unit == ET_NATS_A_TOKEN)
        return require_one_tokenizer(call, error);
    et_fail(error, "a measure is a mean over tokens, so --per byte does not apply to it");
    return et_remedy(error, "drop --per or --measure");
}

static void say_coverage(const et_call *call, const et_loss_curve *const *curves, et_loss_unit unit)
{
    et_texts_covered coverage = {.unit = unit};
    for (size_t dump = 0; dump < call->count; dump++) {
        const et_run *run = curves[dump]->base.runs;
        double divisor = 0;
        for (size_t bin = 0; bin < curves[dump]->bins.count; bin++)
            divisor += curves[dump]->bins.at[bin].divisor;
        et_note_coverage(&coverage, run, et_token_size(unit, divisor, (double)run->facts.selected));
    }
    et_say_coverage(call->result, &coverage, call->names);
}

static int analyse(et_call *call, et_error *error)
{
    const et_measure *measure = call->arguments;
    et_curve_options options = {.confidence = call->confidence, .measure = *measure};
    if (et_option_bins(call->options, &options.bins, error))
        return -1;
    if (read_unit(call, &options, error))
        return -1;
    const et_loss_curve **curves = et_arena_take(&call->arena, call->count, sizeof(et_loss_curve *));
    if (!curves)
        return et_fail_memory(error);
    for (size_t dump = 0; dump < call->count; dump++)
        if (!(curves[dump] = et_add_curve(call->scan, dump, &options, error)))
            return -1;
    if (et_scan_await_all(call->scan, error))
        return -1;
    call->result = measure->field ? et_present_measure(curves, call->count, call->names)
                                  : et_present_curves(curves, call->count, call->names, NULL);
    say_coverage(call, curves, options.unit);
    return 0;
}

/* A measure changes how a dump is read, and the caller's dumps must stay as they were. */
static et_result *call_on_copies(const et_command *command, et_dump *const *dumps, size_t count,
                                 const et_options *options, et_error *error)
{
    et_dump **copies = (et_dump **)calloc(count, sizeof(et_dump *));
    if (!copies) {
        et_fail_memory(error);
        return NULL;
    }
    size_t made = 0;
    while (made < count && (copies[made] = et_dump_for_measure(dumps[made], command->arguments, error)))
        made++;
    et_result *result = made == count ? et_call_command(command, copies, count, options, error) : NULL;
    while (made)
        et_dump_close(copies[--made]);
    free((void *)copies);
    return result;
}

et_result *et_curve(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    const char *name = et_option_text(options, "measure");
    if (name && !*name) {
        et_fail(error, "--measure cannot be ''");
        et_remedy(error, "give kl, agree, entropy, correct or the name of a column");
        return NULL;
    }
    et_measure measure = name ? et_find_measure(name, dumps, count) : (et_measure){0};
    const et_command command = {.options = "bins per measure axis range y-range",
                                .least_dumps = 1,
                                .analyse = analyse,
                                .arguments = &measure};
    return measure.field && count ? call_on_copies(&command, dumps, count, options, error)
                                  : et_call_command(&command, dumps, count, options, error);
}
