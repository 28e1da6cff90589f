#include "result/phrase.h"

#include "base/text.h"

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

et_phrase et_estimate_phrase(et_estimate estimate, int decimals, const char *unit)
{
    if (isnan(estimate.low))
        return et_phrase_of("%.*f %s (no interval)", decimals, estimate.value, unit);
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
