#include "render/digits.h"

#include <charconv>
#include <cmath>
#include <cstdint>

size_t et_shortest_digits(char digits[ET_DIGITS_SIZE], double number)
{
    char *const end = digits + ET_DIGITS_SIZE;
    const bool is_whole =
        std::fabs(number) <= 0x1p53 && number == static_cast<double>(static_cast<int64_t>(number));
    const auto written = is_whole ? std::to_chars(digits, end, static_cast<int64_t>(number))
                                  : std::to_chars(digits, end, number);
    return static_cast<size_t>(written.ptr - digits);
}
