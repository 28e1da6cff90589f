#include "core/digits.h"

#include "core/kernels.h"
#include "core/vector.h"

enum { LANES = 64 };

/* The first 16 bytes of some texts, side by side, so that the arithmetic on them can be vectorised. */
typedef struct words {
    uint64_t low[LANES], high[LANES], length[LANES];
} words;

ET_VECTORISED bool et_read_short_wholes(const et_span *texts, size_t count, int64_t *numbers)
{
    uint64_t faults = 0;
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int64_t)et_load_word(texts[i].at);
    for (size_t i = 0; i < count; i++) {
        uint64_t unused = 8 - texts[i].length;
        uint64_t digits = ((uint64_t)numbers[i] ^ ET_EACH_BYTE('0')) << (unused * 8 & 63);
        faults |= et_other_bytes(digits) | unused >> 3;
        numbers[i] = (int64_t)et_join_digits(digits);
    }
    return !faults;
}

/* The first count bytes of word, for a count of up to 15. */
static inline uint64_t first_bytes(uint64_t word, uint64_t count)
{
    uint64_t rest = word >> 4 * count >> 4 * count;
    return word ^ rest << 4 * count << 4 * count;
}

/* The bits of a decimal's double, or all ones. Every step is arithmetic, since a branch would stop the lanes.
 */
static inline uint64_t read_short_decimal(uint64_t low, uint64_t high, uint64_t length, uint64_t point)
{
    low ^= ET_EACH_BYTE('0');
    high ^= ET_EACH_BYTE('0');
    uint64_t is_negative = (low & 0xff) == ('-' ^ '0') ? 1 : 0;
    uint64_t start = low >> 8 * is_negative;
    uint64_t lacks_tens = (start >> 8 & 0xff) == point ? 1 : 0;
    start <<= 8 * lacks_tens; /* now tens, units, point */
    uint64_t head = is_negative + 3 - lacks_tens;
    uint64_t places = length - head;
    /* The fraction is filled with zeros to twelve places. */
    uint64_t first = first_bytes(low >> 8 * head | high << (64 - 8 * head), places & 15);
    uint64_t last = first_bytes(high >> 8 * head, places & 7 & -(places >> 3 & 1));
    uint64_t whole_and_last = (start & 0xffff) << 16 | last << 32;
    uint64_t faults = et_other_bytes(first) | et_other_bytes(whole_and_last) |
                      ((start >> 16 & 0xff) ^ point) | ((12 - places) | places) >> 4;
    uint64_t fours = et_join_fours(whole_and_last);
    double number = (double)(int32_t)fours * 1e12 + (double)(int32_t)et_join_digits(first) * 1e4 +
                    (double)(int32_t)(fours >> 32);
    /* That is exact, so the quotient is rounded once. */
    double value = number / 1e12;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits | is_negative << 63 | (faults ? UINT64_MAX : 0);
}

ET_VECTORISED bool et_read_short_decimals(const et_span *texts, size_t count, char point, double *values)
{
    uint64_t has_other = 0;
    for (size_t done = 0; done < count; done += LANES) {
        size_t lanes = ET_MIN(count - done, LANES);
        words text;
        for (size_t i = 0; i < lanes; i++) {
            text.low[i] = et_load_word(texts[done + i].at);
            text.high[i] = et_load_word(texts[done + i].at + 8);
            text.length[i] = texts[done + i].length;
        }
        for (size_t i = 0; i < lanes; i++) {
            uint64_t bits =
                read_short_decimal(text.low[i], text.high[i], text.length[i], (uint8_t)point ^ '0');
            has_other |= bits == UINT64_MAX ? 1 : 0;
            memcpy(&values[done + i], &bits, sizeof bits);
        }
    }
    return !has_other;
}

double et_divide_by_power_of_ten(uint64_t number, unsigned places)
{
    uint64_t divisor = et_powers_of_ten[places / 3] * et_powers_of_ten[(places + 1) / 3] *
                       et_powers_of_ten[(places + 2) / 3];
    int number_shift = __builtin_clzll(number);
    int divisor_shift = __builtin_clzll(divisor);
    divisor <<= divisor_shift;
    unsigned __int128 dividend = (unsigned __int128)(number << number_shift) << 62;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    /* The quotient has 62 or 63 bits. Its last stands for any remainder, so converting it rounds correctly.
     */
    quotient |= (uint64_t)dividend != quotient * divisor;
    uint64_t scale_bits = (uint64_t)(1023 + divisor_shift - number_shift - 62) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (double)(int64_t)quotient * scale;
}
