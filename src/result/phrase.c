#include "result/phrase.h"

#include "base/text.h"
#include "result/rounding.h"

#include <string.h>

enum { MOST_EXTRA_DECIMALS = 3 };

et_phrase et_phrase_of(const char *format, ...)
{
    et_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    et_vformat(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

et_phrase et_number_phrase(double number, int decimals)
{
    if (isinf(number))
        return (et_phrase){"over 1e+308"};
    return number < 1e7 ? et_phrase_of("%.*f", decimals, number) : et_phrase_of("%.3e", number);
}

int et_decimals_apart(double low, double high, int wanted)
{
    for (int decimals = wanted; decimals <= wanted + MOST_EXTRA_DECIMALS; decimals++)
        if (strcmp(et_decimal_of(low, decimals, false).text, et_decimal_of(high, decimals, false).text) != 0)
            return decimals;
    return wanted;
}

et_phrase et_estimate_phrase(et_estimate estimate, int decimals, const char *unit)
{
    if (isnan(estimate.low))
        return et_phrase_of("%.*f %s (no interval)", decimals, estimate.value, unit);
    decimals = et_decimals_apart(estimate.low, estimate.high, decimals);
    return et_phrase_of("%.*f %s (%.*f to %.*f)", decimals, estimate.value, unit, decimals, estimate.low,
                        decimals, estimate.high);
}

et_phrase et_range_phrase(int64_t from, const char *between, int64_t to)
{
    if (to == from)
        return et_phrase_of("%lld", (long long)from);
    return et_phrase_of("%lld%s%lld", (long long)from, between, (long long)to);
}

et_phrase et_context_phrase(int64_t from, int64_t to)
{
    return et_phrase_of("context %s", et_range_phrase(from, " to ", to).text);
}
