#include "analysis/gate/rules.h"

#include "api/options.h"
#include "base/error.h"

#define LARGEST_LIMIT 1e6

const char *et_check_name(et_check_kind kind)
{
    return (const char *[]){"max-increase", "max-bin-increase", "max-decrease", "min-long-range",
                            "max-early-share"}[kind];
}

/* Read as a fraction, a 2 that was meant as 2% would let nearly anything pass. */
static bool has_clear_unit(et_check_kind kind, const char *text, double limit)
{
    bool is_percentage = strchr(text, '%');
    if (kind == ET_MIN_LONG_RANGE)
        return !is_percentage;
    return is_percentage || (kind == ET_MAX_EARLY_SHARE ? limit < 1 : limit < 0.1);
}

static int read_limit(const et_options *options, et_check_kind kind, double *limit, et_error *error)
{
    const char *name = et_check_name(kind), *text = et_option_text(options, name);
    *limit = NAN;
    if (!text)
        return 0;
    if (et_option_number(options, name, 0, LARGEST_LIMIT, limit, error) == 0) {
        if (has_clear_unit(kind, text, *limit))
            return 0;
        if (kind != ET_MIN_LONG_RANGE) {
            et_fail(error, "--%s %s could mean %g%% or %g%%", name, text, *limit, 100 * *limit);
            return et_remedy(error, "write the %% sign");
        }
        et_fail(error, "--%s cannot be '%s'", name, text);
    }
    return et_remedy(error, "give %s",
                     kind == ET_MIN_LONG_RANGE ? "0 or more nats, such as 0.01"
                                               : "a percentage of 0 or more, such as 2%");
}

int et_read_limits(const et_options *options, double limits[ET_CHECK_KINDS], et_error *error)
{
    if (et_options_allow(
            options, "max-increase max-bin-increase max-decrease min-long-range max-early-share horizon bins",
            error))
        return -1;
    bool has_check = false;
    for (et_check_kind kind = 0; kind < ET_CHECK_KINDS; kind++) {
        if (read_limit(options, kind, &limits[kind], error))
            return -1;
        has_check |= !isnan(limits[kind]);
    }
    if (has_check)
        return 0;
    et_fail(error, "the gate has no check, so there is nothing to pass");
    return et_remedy(
        error,
        "give --max-increase, --max-bin-increase, --max-decrease, --min-long-range or --max-early-share");
}

et_outcome et_judge_at_most(et_estimate estimate, double limit)
{
    return estimate.high <= limit ? ET_PASSED : estimate.low > limit ? ET_FAILED : ET_LACKS_EVIDENCE;
}

et_outcome et_judge_at_least(et_estimate estimate, double limit)
{
    return estimate.low >= limit ? ET_PASSED : estimate.high < limit ? ET_FAILED : ET_LACKS_EVIDENCE;
}

et_outcome et_worse_outcome(et_outcome a, et_outcome b)
{
    return a == ET_FAILED || b == ET_PASSED ? a : b;
}

const char *et_outcome_name(et_outcome outcome)
{
    return outcome == ET_PASSED ? "pass" : outcome == ET_FAILED ? "fail" : "lacks evidence";
}
