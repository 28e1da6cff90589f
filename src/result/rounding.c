#include "result/rounding.h"

#include "base/text.h"

#include <math.h>

et_decimal et_decimal_of(double number, int decimals, bool with_commas)
{
    et_decimal fixed = {""};
    if (fabs(number) >= 1e15) {
        et_format_into(fixed.text, sizeof fixed.text, "%.3e", number);
        return fixed;
    }
    char digits[32], *next = fixed.text;
    et_format_into(digits, sizeof digits, "%.*f", decimals, fabs(number));
    if (number < 0 && strpbrk(digits, "123456789"))
        *next++ = '-';
    size_t whole = strcspn(digits, ".");
    for (size_t i = 0; digits[i]; i++) {
        if (with_commas && i > 0 && i < whole && (whole - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return fixed;
}

void et_put_rounded(et_output *out, double number, et_kind kind)
{
    bool is_huge = fabs(number) >= 1e7;
    if (kind == ET_FLAG)
        et_put(out, number != 0 ? "yes" : "no");
    else if (kind == ET_COUNT || kind == ET_INDEX)
        et_put(out, et_decimal_of(number, 0, kind == ET_COUNT).text);
    else if (kind == ET_SHARE && is_huge)
        et_print(out, "%.3e%%", 100 * number);
    else if (kind == ET_SHARE)
        et_print(out, "%s%%", et_decimal_of(100 * number, 1, false).text);
    else if (is_huge)
        et_print(out, "%.3e", number);
    else if (kind == ET_NATS || kind == ET_PPL)
        et_put(out, et_decimal_of(number, kind == ET_NATS ? 4 : 3, false).text);
    else if (number == 0 || fabs(number) >= 999.95)
        et_put(out, et_decimal_of(number, 0, true).text);
    else
        et_print(out, "%#.4g", number);
}
