#include "result/plan.h"

#include "analysis/ppl.h"
#include "analysis/split/splitter.h"
#include "api/call.h"
#include "result/terms.h"

#define DEFAULT_WIDTH 0.01
#define MOST_TOKENS INT64_C(1000000000000000)

static int check_lengths(const et_options *options, et_plan_options lengths, et_error *error)
{
    if (!lengths.window || !lengths.horizon) {
        et_fail(error, "a plan needs --%s", lengths.window ? "horizon" : "window");
        return et_remedy(error,
                         "give the candidate's window with --window, and the baseline's with --horizon");
    }
    if (lengths.window > lengths.horizon && (!lengths.tokens || lengths.tokens > lengths.horizon))
        return 0;
    const char *name = lengths.window <= lengths.horizon ? "window" : "tokens";
    et_fail(error, "--%s %s does not exceed the horizon of %lld, so no context would be long range", name,
            et_option_text(options, name), (long long)lengths.horizon);
    return et_remedy(error, "give a larger --%s or a smaller --horizon", name);
}

static int read_lengths(const et_options *options, et_plan_options *lengths, et_error *error)
{
    if (et_option_length(options, "window", &lengths->window, error) ||
        et_option_length(options, "horizon", &lengths->horizon, error))
        return -1;
    if (et_option_integer(options, "tokens", 1, MOST_TOKENS, &lengths->tokens, error))
        return -1;
    return check_lengths(options, *lengths, error);
}

/* A lone dump shows only how its own mean loss varies. */
static int add_need_of_loss(et_call *call, et_pilot pilot, double width, et_error *error)
{
    const et_run_loss *loss = et_add_ppl(call->scan, 0, call->confidence, error);
    if (!loss || et_scan_await(&loss->base, error))
        return -1;
    pilot.tokens = loss->whole.tokens;
    pilot.documents = (double)loss->base.groups.documents;
    et_pilot_figure figure = {.estimate = loss->whole.nats_per_token};
    et_named_need need = {"loss", et_find_need(pilot, figure, width)};
    et_add_needs(call->result, &need, 1, width);
    et_say(call->result, ET_NOTE,
           "A paired gain needs far less text than one run's loss. To see how much, give a baseline, a "
           "candidate and a sample as the pilot.");
    return 0;
}

static int add_needs_of_terms(et_call *call, et_pilot pilot, double width, et_error *error)
{
    et_split_options options = {.horizon = pilot.horizon, .confidence = call->confidence};
    const et_split *split = et_add_split(call->scan, et_every_dump(call->scan), &options, error);
    if (!split || et_scan_await(&split->base, error))
        return -1;
    pilot.tokens = split->tokens;
    pilot.documents = split->documents;
    const et_terms *terms = &split->terms;
    et_pilot_figure total = {.estimate = terms->total, .is_lopsided = true};
    et_named_need needs[1 + ET_TERMS] = {{"total", et_find_need(pilot, total, width)}};
    size_t count = 1;
    for (size_t i = 0; i < ET_TERMS; i++) {
        et_term term = et_shown_terms[i];
        et_pilot_figure figure = {.estimate = terms->nats[term],
                                  .bias = split->stand_in_biases[term],
                                  .is_lopsided = term == ET_EARLY,
                                  .is_exact = terms->standings[term] == ET_MEASURED};
        if (figure.estimate.se > 0)
            needs[count++] = (et_named_need){et_term_name(term), et_find_need(pilot, figure, width)};
    }
    et_add_needs(call->result, needs, count, width);
    return 0;
}

static int plan_from_pilot(et_call *call, et_error *error)
{
    et_plan_options lengths = {0};
    double width = DEFAULT_WIDTH;
    if (read_lengths(call->options, &lengths, error) ||
        et_option_number(call->options, "width", 1e-6, 100, &width, error))
        return -1;
    et_study_plan plan = et_plan_study(lengths);
    call->result = et_present_plan(&plan);
    et_pilot pilot = {.horizon = lengths.horizon, .confidence = call->confidence};
    return call->count == 1 ? add_need_of_loss(call, pilot, width, error)
                            : add_needs_of_terms(call, pilot, width, error);
}

et_result *et_plan(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "window horizon tokens width", .least_dumps = 1, .analyse = plan_from_pilot};
    if (count)
        return et_call_command(&command, dumps, count, options, error);
    if (et_option_text(options, "width")) {
        et_fail(error, "--width needs a pilot, to show how the losses vary");
        et_remedy(error, "score a few documents, and give those dumps as for compare");
        return NULL;
    }
    et_plan_options lengths = {0};
    if (et_options_allow(options, command.options, error) || read_lengths(options, &lengths, error))
        return NULL;
    et_study_plan plan = et_plan_study(lengths);
    return et_result_finish(et_present_plan(&plan), 0, error);
}
