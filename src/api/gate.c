#include "result/gate.h"

#include "api/call.h"
#include "result/gate_checks.h"

#define LARGEST_LIMIT 1e6

static bool is_in_nats(et_check_kind kind)
{
    return kind == ET_MIN_LONG_RANGE || et_measure_of_check(kind) == ET_FIELD_KL;
}

/* Read as a fraction, a 2 that was meant as 2% would let nearly anything pass. */
static bool could_be_percentage(et_check_kind kind, double number)
{
    if (et_measure_of_check(kind) == ET_FIELD_AGREE)
        return number > 1;
    return number >= (kind == ET_MAX_EARLY_SHARE ? 1 : 0.1);
}

static int refuse_limit(et_check_kind kind, const char *text, et_error *error)
{
    et_fail(error, "--%s cannot be '%s'", et_check_name(kind), text);
    if (is_in_nats(kind))
        return et_remedy(error, "give 0 or more nats, such as 0.01");
    if (et_measure_of_check(kind) == ET_FIELD_AGREE)
        return et_remedy(error, "give a percentage from 0 to 100, such as 95%%");
    return et_remedy(error, "give a percentage of 0 or more, such as 2%%");
}

static int read_limit(const et_options *options, et_check_kind kind, double *limit, et_error *error)
{
    const char *name = et_check_name(kind), *text = et_option_text(options, name);
    *limit = NAN;
    if (!text)
        return 0;
    if (et_option_number(options, name, 0, LARGEST_LIMIT, limit, error))
        return refuse_limit(kind, text, error);
    bool is_percentage = strchr(text, '%');
    if (is_in_nats(kind))
        return is_percentage ? refuse_limit(kind, text, error) : 0;
    if (!is_percentage && could_be_percentage(kind, *limit)) {
        et_fail(error, "--%s %s could mean %g%% or %g%%", name, text, *limit, 100 * *limit);
        return et_remedy(error, "write the %% sign");
    }
    return et_measure_of_check(kind) == ET_FIELD_AGREE && *limit > 1 ? refuse_limit(kind, text, error) : 0;
}

static int read_limits(const et_options *options, double limits[ET_LIMITS], et_error *error)
{
    bool has_check = false;
    for (size_t kind = 0; kind < ET_LIMITS; kind++) {
        if (read_limit(options, kind, &limits[kind], error))
            return -1;
        has_check |= !isnan(limits[kind]);
    }
    /* A measure's limit holds in each bin too, unless the bins have their own. */
    if (isnan(limits[ET_MAX_BIN_KL]))
        limits[ET_MAX_BIN_KL] = limits[ET_MAX_KL];
    if (isnan(limits[ET_MIN_BIN_AGREEMENT]))
        limits[ET_MIN_BIN_AGREEMENT] = limits[ET_MIN_AGREEMENT];
    if (has_check)
        return 0;
    et_fail(error, "the gate has no check, so there is nothing to pass");
    return et_remedy(error, "give --max-increase, --max-bin-increase, --max-decrease, --max-kl, "
                            "--min-agreement, --min-long-range or --max-early-share");
}

static int analyse(et_call *call, et_error *error)
{
    et_gate_options options;
    if (read_limits(call->options, options.limits, error) ||
        et_option_split(call->options, &options.split, error))
        return -1;
    et_judgements judgements;
    if (et_run_gate(call->scan, &options, &call->arena, &judgements, error))
        return -1;
    call->result = et_present_gate(&judgements, call->confidence, call->names);
    return 0;
}

et_result *et_gate(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "max-increase max-bin-increase max-decrease min-long-range max-early-share max-kl "
                   "max-bin-kl min-agreement min-bin-agreement horizon bins per",
        .least_dumps = 1,
        .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
