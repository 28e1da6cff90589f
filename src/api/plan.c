#include "result/plan.h"

#include "api/options.h"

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
    if (et_options_allow(options, "window horizon tokens", error))
        return -1;
    if (et_option_length(options, "window", &lengths->window, error) ||
        et_option_length(options, "horizon", &lengths->horizon, error))
        return -1;
    if (et_option_integer(options, "tokens", 1, MOST_TOKENS, &lengths->tokens, error))
        return -1;
    return check_lengths(options, *lengths, error);
}

et_result *et_plan(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    (void)dumps;
    et_plan_options lengths = {0};
    if (count ? et_fail(error, "a plan reads no dumps") : read_lengths(options, &lengths, error))
        return NULL;
    et_study_plan plan = et_plan_study(lengths);
    return et_result_finish(et_present_plan(&plan), 0, error);
}
