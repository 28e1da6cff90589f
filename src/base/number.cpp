#include "base/number.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <fast_float/fast_float.h>

const char *et_parse_number(const char *text, const char *end, char point, double *value)
{
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    const fast_float::parse_options options(fast_float::chars_format::general, point);
    const auto parsed = fast_float::from_chars_advanced(text, end, *value, options);
    // Newer releases call 1e999 an error but still give infinity, which the callers refuse by name.
    return parsed.ec == std::errc::invalid_argument ? nullptr : parsed.ptr;
}

size_t et_shortest_digits(char digits[ET_DIGITS_SIZE], double number)
{
    char *const end = digits + ET_DIGITS_SIZE;
    const bool is_whole =
        std::fabs(number) <= 0x1p53 && number == static_cast<double>(static_cast<int64_t>(number));
    const auto written = is_whole ? std::to_chars(digits, end, static_cast<int64_t>(number))
                                  : std::to_chars(digits, end, number);
    return static_cast<size_t>(written.ptr - digits);
}

size_t et_float_digits(char digits[ET_DIGITS_SIZE], float number)
{
    return static_cast<size_t>(std::to_chars(digits, digits + ET_DIGITS_SIZE, number).ptr - digits);
}

size_t et_whole_digits(char digits[ET_DIGITS_SIZE], uint32_t number)
{
    return static_cast<size_t>(std::to_chars(digits, digits + ET_DIGITS_SIZE, number).ptr - digits);
}
