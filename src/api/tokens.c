#include "result/tokens.h"

#include "analysis/common/models.h"
#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "analysis/split/splitter.h"
#include "analysis/tokens/excerpter.h"
#include "analysis/tokens/gatherer.h"
#include "analysis/tokens/key_spans.h"
#include "api/call.h"
#include "result/longppl.h"

/* The dumps, parted into the evaluator's and the rest. */
typedef struct parted_dumps {
    size_t *runs, run_count; /* the first stands before the list too, to serve as its own baseline */
    size_t evaluator[2], evaluator_count;
} parted_dumps;

static int part_dumps(et_call *call, parted_dumps *parted, et_error *error)
{
    size_t *room = et_arena_take(&call->arena, 1 + call->count, sizeof *room);
    if (!room)
        return et_fail_memory(error);
    *parted = (parted_dumps){.runs = room + 1};
    for (size_t dump = 0; dump < call->count; dump++)
        if (et_is_evaluator(et_scan_dump(call->scan, dump)))
            parted->evaluator[parted->evaluator_count++ % 2] = dump;
        else
            parted->runs[parted->run_count++] = dump;
    room[0] = parted->run_count ? parted->runs[0] : 0;
    bool wants_longppl = parted->evaluator_count || et_option_text(call->options, "alpha") ||
                         et_option_text(call->options, "beta");
    if (!wants_longppl || (parted->evaluator_count == 2 && parted->run_count))
        return 0;
    et_fail(error, "LongPPL needs a run and two dumps of an evaluator, one long and one short");
    return et_remedy(error, "give them as: run.h5 long.h5,model=evaluator short.h5,model=evaluator");
}

/* With no baseline, the first run is the candidate and its own baseline. */
static const et_gains *add_gains(et_call *call, const parted_dumps *parted, bool has_baseline,
                                 et_error *error)
{
    et_split_options options;
    size_t shown;
    if (et_option_split(call->options, &options, error) || et_option_show(call->options, &shown, error))
        return NULL;
    et_dump_list dumps = {parted->runs - !has_baseline, parted->run_count + !has_baseline};
    if (et_settle_pair_unit(call->scan, dumps.at[0], dumps.at[1], &options.unit, error))
        return NULL;
    const et_split *split = et_add_split(call->scan, dumps, &options, error);
    if (!split || (split->text && et_scan_await(&split->base, error)))
        return NULL;
    const et_gains *gains = et_add_gains(split, error);
    if (gains && shown && !et_add_excerpts(gains, shown, error))
        return NULL;
    return gains;
}

/* Whether the split's second run is no candidate, but the first one's model at a shorter window. */
static bool only_adds_to_first(const et_split *split)
{
    const et_run *runs = split->base.runs;
    if (!split->base.is_whole || !et_is_near(split->roles[1].distances[0], INFINITY))
        return false;
    bool is_untested = split->terms.standings[ET_LONG_RANGE] == ET_UNTESTED;
    et_run_protocol second = et_protocol_of(&runs[1]);
    bool slides = second.is_sample || (second.stride && second.stride < second.window);
    return runs[1].facts.selected_largest < runs[0].facts.selected_largest && (is_untested || slides);
}

/* Only the scores tell whether there is a baseline, and two tokenizers may agree on the start of the text. */
static const et_gains *settle_runs(et_call *call, const parted_dumps *parted, const et_gains *gains,
                                   et_error *error)
{
    const et_split *split = gains->with_baseline;
    int status = et_scan_await(&split->base, error);
    if (!split->text && only_adds_to_first(split))
        return add_gains(call, parted, false, error);
    if (status && et_may_pair_by_bytes_instead(&split->base))
        return add_gains(call, parted, true, error);
    return status ? NULL : gains;
}

static const et_longppl *add_longppl(const et_call *call, const parted_dumps *parted, et_error *error)
{
    size_t count = ET_MIN(parted->run_count, 2);
    et_longppl_options options = {.rule = {.alpha = 2, .beta = -2},
                                  .evaluator = {parted->evaluator[0], parted->evaluator[1]},
                                  .runs = {parted->runs[0], parted->runs[count - 1]},
                                  .run_count = count,
                                  .confidence = call->confidence};
    if (et_option_number(call->options, "alpha", 0, 1000, &options.rule.alpha, error) ||
        et_option_number(call->options, "beta", -1000, 0, &options.rule.beta, error))
        return NULL;
    return et_add_longppl(call->scan, &options, error);
}

static int show_longppl(const et_call *call, const et_longppl *found, et_error *error)
{
    if (et_scan_await(&found->base, error)) {
        if (!et_longppl_may_go_by_bytes(found))
            return -1;
        if (!(found = et_find_longppl_by_bytes(call->scan, &found->options, error)))
            return -1;
    }
    et_show_longppl(call->result, found, call->names);
    return 0;
}

static int analyse(et_call *call, et_error *error)
{
    parted_dumps parted;
    if (part_dumps(call, &parted, error))
        return -1;
    const et_gains *gains = add_gains(call, &parted, parted.run_count > 1, error);
    const et_longppl *longppl = NULL;
    if (!gains || (parted.evaluator_count && !(longppl = add_longppl(call, &parted, error))))
        return -1;
    if (!(gains = settle_runs(call, &parted, gains, error)))
        return -1;
    const et_accumulator *split = &gains->with_baseline->base;
    if (et_scan_await(split, error) || et_require_no_stray_sample(split->runs, error))
        return -1;
    /* LongPPL is an answer even where there are no gains. */
    if (et_scan_await(&gains->base, error) && !(gains->is_lacking && longppl))
        return -1;
    if (gains->excerpts && !gains->is_lacking && et_scan_await(&gains->excerpts->base, error))
        return -1;
    call->result = et_present_gains(gains, call->names);
    return longppl ? show_longppl(call, longppl, error) : 0;
}

et_result *et_tokens(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "show horizon alpha beta", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
