/* A float32 is mantissa / 2^shift, with so few bits that its product with a power of ten is exact in 128. The
 * shortest decimal that reads back as the same double has 17 digits or 16, or else it is the nearest of 15
 * without its last zeros. So three roundings find it. */
#include "base/real_digits.h"

#include <stdbool.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

enum {
    FLOAT_FRACTION_BITS = 23,
    FLOAT_BIAS = 127,
    /* Half of a double's last place is this many bits below a float32's. */
    HALF_PLACE_BITS = 30,
    MOST_DIGITS = 17,
    MOST_DECIMALS = 19
};

static const uint64_t tens[MOST_DECIMALS + 1] = {1U,
                                                 10U,
                                                 100U,
                                                 1000U,
                                                 10000U,
                                                 100000U,
                                                 1000000U,
                                                 10000000U,
                                                 100000000U,
                                                 1000000000U,
                                                 10000000000U,
                                                 100000000000U,
                                                 1000000000000U,
                                                 10000000000000U,
                                                 100000000000000U,
                                                 1000000000000000U,
                                                 10000000000000000U,
                                                 100000000000000000U,
                                                 1000000000000000000U,
                                                 10000000000000000000U};

typedef struct rounding {
    uint64_t units; /* of the last decimal */
    bool reads_back;
} rounding;

/* Rounds fraction / 2^shift to so many decimals, with ties to even. shift is from 1 to 32. */
static rounding round_to(uint64_t fraction, unsigned shift, unsigned decimals)
{
    wide product = (wide)fraction * tens[decimals];
    uint64_t one = UINT64_C(1) << shift, units = (uint64_t)(product >> (shift & 63));
    uint64_t rest = (uint64_t)product & (one - 1);
    bool goes_up = rest + (units & 1) > one / 2;
    uint64_t distance = goes_up ? one - rest : rest;
    return (rounding){units + goes_up, distance << HALF_PLACE_BITS <= tens[decimals]};
}

/* Splits the number in halves, then quarters, then digits, with each part in its own lane of one word. */
static void write_eight_digits(char *out, uint64_t number)
{
    uint64_t halves = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t leading = (quarters * 103 >> 10) & 0x000f000f000f000fU;
    uint64_t digits = (leading | (quarters - 10 * leading) << 8) + 0x3030303030303030U;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    digits = __builtin_bswap64(digits);
#endif
    memcpy(out, &digits, sizeof digits);
}

size_t et_real_digits(char digits[ET_DIGITS_SIZE], double number)
{
    if (!(number >= 0x1p-9 && number < 1000) || (float)number != number)
        return et_shortest_digits(digits, number);
    uint32_t bits;
    memcpy(&bits, &(float){(float)number}, sizeof bits);
    unsigned shift = FLOAT_BIAS + FLOAT_FRACTION_BITS - (bits >> FLOAT_FRACTION_BITS);
    uint64_t mantissa = (bits & ((1U << FLOAT_FRACTION_BITS) - 1)) | 1U << FLOAT_FRACTION_BITS;
    uint64_t fraction = mantissa & ((UINT64_C(1) << shift) - 1);
    size_t length = et_whole_digits(digits, (uint32_t)(mantissa >> shift));
    if (!fraction)
        return length;

    unsigned decimals = MOST_DIGITS - (unsigned)length + (number < 1) + (number < 0.1) + (number < 0.01);
    rounding of_15 = round_to(fraction, shift, decimals - 2), of_16 = round_to(fraction, shift, decimals - 1);
    uint64_t units = round_to(fraction, shift, decimals).units;
    units = of_16.reads_back ? 10 * of_16.units : units;
    units = of_15.reads_back ? 100 * of_15.units : units;

    _Static_assert(sizeof "999." + 3 * 8 <= ET_DIGITS_SIZE, "there is room for three lots of eight digits");
    uint64_t padded = units * tens[MOST_DECIMALS - decimals];
    digits[length++] = '.';
    write_eight_digits(digits + length, padded / tens[11]);
    write_eight_digits(digits + length + 8, padded / tens[3] % tens[8]);
    write_eight_digits(digits + length + 16, padded % tens[3] * tens[5]);
    length += decimals - (of_15.reads_back ? 2 : of_16.reads_back);
    while (digits[length - 1] == '0')
        length--;
    return length;
}
