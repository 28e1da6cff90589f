/* The commonest numbers, such as 17 and -2.0397956, read a word at a time, or many at once in vector lanes.
 *
 * A loop over digits mispredicts its end about once a number, which costs more than the arithmetic. These
 * functions may look ET_SLACK bytes past a text's start, and leave every other form to et_parse_number.
 */
#ifndef ET_BASE_DIGITS_H
#define ET_BASE_DIGITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { ET_SLACK = 32 };

/* Text that has no terminator. */
typedef struct et_span {
    const char *at;
    size_t length;
} et_span;

/* Whether every text is 1 to 16 digits. If not, numbers holds nothing of use. */
bool et_read_wholes(const et_span *texts, size_t count, int64_t *numbers);

/* Takes an optional minus sign, one or two digits, the point and up to 20 digits, and gives the nearest
 * double. It gives NaN for other text, and for the rare number that lies almost halfway between two doubles.
 * Returns whether there is no NaN. */
bool et_read_decimals(const et_span *texts, size_t count, char point, double *values);

static inline bool et_is_digit(char c)
{
    return (unsigned)(c - '0') <= 9;
}

/* For code that must be compiled anew in each caller, with its constants and instruction set. */
#define ET_ALWAYS_INLINE static inline __attribute__((always_inline))

#define ET_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The first byte is the lowest. */
static inline uint64_t et_load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* Keeps the first count bytes, from 0 to 8, behind zeros. */
static inline uint64_t et_keep_bytes(uint64_t word, uint64_t count)
{
    return word << (32 - 4 * count) << (32 - 4 * count);
}

/* Turns each digit into its value. */
static inline uint64_t et_load_digits(const char *at)
{
    return et_load_word(at) ^ ET_EACH_BYTE('0');
}

/* The top bit is set in the first byte that was no digit, and in none before it. */
static inline uint64_t et_other_bytes(uint64_t digits)
{
    return ((digits + ET_EACH_BYTE(0x80 - 10)) | digits) & ET_EACH_BYTE(0x80);
}

static inline unsigned et_leading_digits(uint64_t digits)
{
    uint64_t others = et_other_bytes(digits);
    return (unsigned)(__builtin_ctzll(others >> 7 | UINT64_C(1) << 63) + 1) / 8;
}

/* The values of the first four digits and of the last four, in the low and high halves. */
static inline uint64_t et_join_fours(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    return (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
}

static inline uint64_t et_join_digits(uint64_t digits)
{
    uint64_t fours = et_join_fours(digits);
    return (fours & UINT32_MAX) * 10000 + (fours >> 32);
}

static const uint64_t et_powers_of_ten[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

/* Extends number by the digits among the eight bytes after the first *places, if those were all digits. */
static inline void et_add_places(const char *at, unsigned expected, unsigned *places, uint64_t *number)
{
    uint64_t digits = et_load_digits(at + expected);
    unsigned count = et_leading_digits(digits) & -(unsigned)(*places == expected);
    *number = *number * et_powers_of_ten[count] + et_join_digits(et_keep_bytes(digits, count));
    *places += count;
}

/* The double nearest to number / 10^places, for a number above 0 and at most 19 places. */
double et_divide_by_power_of_ten(uint64_t number, unsigned places);

/* Reads an optional minus sign, one or two digits, the point and further digits, and returns where those end,
 * or NULL. The caller checks that the number ends there too, and has no exponent. */
static inline const char *et_read_decimal(const char *at, char point, double *value)
{
    static const double divisors[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    static const double signs[] = {1, -1};
    bool is_negative = *at == '-';
    at += is_negative;
    unsigned has_tens = at[1] != point;
    if (!et_is_digit(at[0]) || !et_is_digit(at[has_tens]) || at[has_tens + 1] != point)
        return NULL;
    uint64_t whole = (uint64_t)(at[0] - '0') * has_tens * 10 + (uint64_t)(at[has_tens] - '0');
    uint64_t number = whole;
    unsigned places = 0;
    at += has_tens + 2;
    et_add_places(at, 0, &places, &number);
    et_add_places(at, 8, &places, &number);
    if (places <= 12) {
        /* Both are exact as doubles, so the quotient is rounded once. */
        *value = (double)(int64_t)number / divisors[places] * signs[is_negative];
        return at + places;
    }
    et_add_places(at, 16, &places, &number);
    if (places + (whole > 0) + has_tens > 19 || !number)
        return NULL;
    *value = et_divide_by_power_of_ten(number, places) * signs[is_negative];
    return at + places;
}

#endif
