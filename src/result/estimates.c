#include "result/estimates.h"

#include "base/text.h"

et_point et_point_of(double x, et_estimate y, const char *label)
{
    return (et_point){.x = x, .y = y.value, .low = y.low, .high = y.high, .label = label};
}

et_phrase et_number_phrase(double number, int decimals)
{
    et_phrase phrase = {"over 1e+308"};
    if (!isinf(number))
        et_format_into(phrase.text, sizeof phrase.text, number < 1e7 ? "%.*f" : "%.*e",
                       number < 1e7 ? decimals : 3, number);
    return phrase;
}

et_phrase et_estimate_phrase(et_estimate estimate, int decimals, const char *unit)
{
    et_phrase phrase;
    et_format_into(phrase.text, sizeof phrase.text, "%.*f %s ", decimals, estimate.value, unit);
    if (isnan(estimate.low))
        et_append(phrase.text, sizeof phrase.text, "(no interval)");
    else
        et_append(phrase.text, sizeof phrase.text, "(%.*f to %.*f)", decimals, estimate.low, decimals,
                  estimate.high);
    return phrase;
}

et_phrase et_range_phrase(int64_t from, const char *between, int64_t to)
{
    et_phrase phrase;
    et_format_into(phrase.text, sizeof phrase.text, "%lld", (long long)from);
    if (to != from)
        et_append(phrase.text, sizeof phrase.text, "%s%lld", between, (long long)to);
    return phrase;
}

et_phrase et_context_phrase(int64_t from, int64_t to)
{
    et_phrase phrase;
    et_format_into(phrase.text, sizeof phrase.text, "context %s", et_range_phrase(from, " to ", to).text);
    return phrase;
}
