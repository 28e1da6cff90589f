/* Within a lane every step is arithmetic, since a branch would keep the compiler from vectorising. */
#include "base/digits.h"

#include "base/kernels.h"
#include "base/vector.h"

#include <math.h>

enum { LANES = 64, VECTOR_LANES = 16, SHORT_DECIMAL = 14 };

/* The first byte is the lowest. */
static inline uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* Keeps the first count bytes, from 0 to 8, behind zeros. */
static inline uint64_t keep_bytes(uint64_t word, uint64_t count)
{
    return word << (32 - 4 * count) << (32 - 4 * count);
}

/* Turns each digit into its value. */
static inline uint64_t load_digits(const char *at)
{
    return load_word(at) ^ ET_EACH_BYTE('0');
}

/* The top bit is set in the first byte that was no digit, and in none before it. */
static inline uint64_t other_bytes(uint64_t digits)
{
    return ((digits + ET_EACH_BYTE(0x80 - 10)) | digits) & ET_EACH_BYTE(0x80);
}

/* The values of the first four digits and of the last four, in the low and high halves. */
static inline uint64_t join_fours(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    return (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
}

static inline uint64_t join_digits(uint64_t digits)
{
    uint64_t fours = join_fours(digits);
    return (fours & UINT32_MAX) * 10000 + (fours >> 32);
}

/* The first bytes of some texts, side by side, with each digit turned into its value. */
typedef struct lanes {
    uint64_t word[3][LANES], length[LANES];
} lanes;

/* A loop's odd lanes would go one at a time, and cost more than all the others. */
static inline size_t whole_vectors(size_t count)
{
    return (count + VECTOR_LANES - 1) / VECTOR_LANES * VECTOR_LANES;
}

ET_ALWAYS_INLINE void fill_lanes(lanes *text, const et_span *texts, size_t count, size_t words)
{
    for (size_t i = 0; i < whole_vectors(count); i++) {
        et_span own = texts[ET_MIN(i, count - 1)];
        text->length[i] = own.length;
        for (size_t j = 0; j < words; j++)
            text->word[j][i] = load_digits(own.at + 8 * j);
    }
}

static inline size_t longest(const et_span *texts, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = ET_MAX(most, texts[i].length);
    return most;
}

ET_VECTORISED static bool read_eight_digits(const et_span *texts, size_t count, int64_t *numbers)
{
    uint64_t faults = 0;
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int64_t)load_word(texts[i].at);
    for (size_t i = 0; i < count; i++) {
        uint64_t unused = 8 - texts[i].length;
        uint64_t digits = ((uint64_t)numbers[i] ^ ET_EACH_BYTE('0')) << (unused * 8 & 63);
        faults |= other_bytes(digits) | unused >> 3;
        numbers[i] = (int64_t)join_digits(digits);
    }
    return !faults;
}

bool et_read_wholes(const et_span *texts, size_t count, int64_t *numbers)
{
    if (read_eight_digits(texts, count, numbers))
        return true;
    /* Longer ones are rare, as in a document of a billion tokens. */
    for (size_t i = 0; i < count; i++) {
        size_t length = texts[i].length;
        if (length - 1 >= 16)
            return false;
        size_t head = length > 8 ? length - 8 : 0;
        uint64_t high = keep_bytes(load_digits(texts[i].at), head);
        uint64_t low = keep_bytes(load_digits(texts[i].at + head), length - head);
        if (other_bytes(high) | other_bytes(low))
            return false;
        numbers[i] = (int64_t)(join_digits(high) * 100000000 + join_digits(low));
    }
    return true;
}

/* Zeroes all but the first count bytes, where count may be below 0 or above 8. */
static inline uint64_t first_bytes(uint64_t word, int64_t count)
{
    uint64_t half = 4 * (uint64_t)ET_MIN(ET_MAX(count, 0), 8);
    return word ^ word >> half >> half << half << half;
}

static inline uint64_t ones_unless_zero(uint64_t bits)
{
    return -((bits | -bits) >> 63);
}

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The bits of (picos + rest / 1e8) / 1e12, or all ones if its rounding is in doubt. */
static inline uint64_t add_further_places(double picos, double rest)
{
    /* Veltkamp's split leaves 25 bits in high, so that high * 1e12 is exact, and so is the difference. */
    double rough = picos * 1e-12;
    double spread = rough * (0x1p28 + 1);
    double high = spread - (spread - rough);
    double low = ((picos - high * 1e12) + rest * 1e-8) * 1e-12;
    double doubt = (fabs(low) + 1e-12) * 0x1p-48; /* several times what rounding can have done to low */
    uint64_t above = bits_of(high + (low + doubt));
    return above | ones_unless_zero(above ^ bits_of(high + (low - doubt)));
}

/* The bits of a decimal's double, or all ones. */
ET_ALWAYS_INLINE uint64_t read_decimal(const lanes *text, size_t i, uint64_t point, bool is_long)
{
    uint64_t first = text->word[0][i];
    uint64_t second = text->word[1][i];
    uint64_t is_negative = (first & 0xff) == ('-' ^ '0') ? 1 : 0;
    uint64_t start = first >> 8 * is_negative;
    uint64_t lacks_tens = (start >> 8 & 0xff) == point ? 1 : 0;
    start <<= 8 * lacks_tens; /* now the tens, the units and the point */
    uint64_t head = is_negative + 3 - lacks_tens;
    int64_t places = (int64_t)(text->length[i] - head);

    /* The fraction is filled with zeros to twelve places, which makes a whole number that a double holds. */
    uint64_t to_eight = first_bytes(first >> 8 * head | second << (64 - 8 * head), places);
    uint64_t whole_and_to_twelve = (start & 0xffff) << 16 | first_bytes(second >> 8 * head, places - 8) << 32;
    uint64_t fours = join_fours(whole_and_to_twelve);
    double picos = (double)(int32_t)fours * 1e12 + (double)(int32_t)join_digits(to_eight) * 1e4 +
                   (double)(int32_t)(fours >> 32);
    uint64_t faults = other_bytes(to_eight) | other_bytes(whole_and_to_twelve) |
                      ((start >> 16 & 0xff) ^ point) | (uint64_t)(places | (20 - places)) >> 63;
    uint64_t bits = 0;
    if (is_long) {
        uint64_t to_twenty =
            first_bytes(second >> 32 >> 8 * head | text->word[2][i] << (32 - 8 * head), places - 12);
        faults |= other_bytes(to_twenty);
        bits = add_further_places(picos, (double)(int32_t)join_digits(to_twenty));
    } else {
        bits = bits_of(picos / 1e12);
    }
    return bits | is_negative << 63 | ones_unless_zero(faults);
}

ET_ALWAYS_INLINE bool read_lanes(const et_span *texts, size_t count, char point, double *values, bool is_long)
{
    lanes text;
    fill_lanes(&text, texts, count, is_long ? 3 : 2);
    uint64_t has_other = 0, bits[LANES];
    for (size_t i = 0; i < whole_vectors(count); i++) {
        bits[i] = read_decimal(&text, i, (uint8_t)point ^ '0', is_long);
        has_other |= bits[i] == UINT64_MAX ? 1 : 0;
    }
    memcpy(values, bits, count * sizeof *bits);
    return !has_other;
}

ET_VECTORISED bool et_read_decimals(const et_span *texts, size_t count, char point, double *values)
{
    bool are_all_read = true;
    for (size_t done = 0; done < count; done += LANES) {
        size_t some = ET_MIN(count - done, LANES);
        if (longest(texts + done, some) > SHORT_DECIMAL)
            are_all_read &= read_lanes(texts + done, some, point, values + done, true);
        else
            are_all_read &= read_lanes(texts + done, some, point, values + done, false);
    }
    return are_all_read;
}
