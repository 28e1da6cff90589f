/* Within a lane every step is arithmetic, since a branch would keep the compiler from vectorising. */
#include "base/digits.h"

#include "base/kernels.h"
#include "base/vector.h"

#include <math.h>

enum { LANES = 64, VECTOR_LANES = 16, SHORT_DECIMAL = 14 };

/* In a word of text, the first byte is the lowest. */
static inline uint64_t in_text_order(uint64_t word)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

static inline uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return in_text_order(word);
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

ET_VECTORISED bool et_read_short_wholes(const uint64_t *restrict lengths, size_t count, bool takes_padding,
                                        int64_t *restrict numbers)
{
    uint64_t faults = 0, padding = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t unused = 8 - lengths[i];
        uint64_t word = in_text_order((uint64_t)numbers[i]) ^ ET_EACH_BYTE('0');
        uint64_t digits = word << (unused * 8 & 63);
        faults |= other_bytes(digits) | unused >> 3;
        padding |= word & 0xff ? 0 : lengths[i] - 1;
        numbers[i] = (int64_t)join_digits(digits);
    }
    return !faults && (takes_padding || !padding);
}

static bool read_eight_digits(const et_span *texts, size_t count, int64_t *numbers)
{
    enum { AT_ONCE = 256 };
    uint64_t lengths[AT_ONCE];
    for (size_t done = 0, some; done < count; done += some) {
        some = ET_MIN(count - done, AT_ONCE);
        for (size_t i = 0; i < some; i++) {
            memcpy(&numbers[done + i], texts[done + i].at, sizeof *numbers);
            lengths[i] = texts[done + i].length;
        }
        if (!et_read_short_wholes(lengths, some, true, numbers + done))
            return false;
    }
    return true;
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

/* The reverse of join_digits, for a number below 100,000,000. The products divide each part by 100, then
 * by 10. */
static inline uint64_t part_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

static inline void store_digits(char *at, uint64_t digits)
{
    uint64_t word = in_text_order(digits ^ ET_EACH_BYTE('0'));
    memcpy(at, &word, sizeof word);
}

/* How many of eight digits are left without the last zeros. They are not all zeros. */
static inline size_t count_needed(uint64_t digits)
{
    return 8 - (size_t)__builtin_clzll(digits) / 8;
}

size_t et_write_decimal(char *text, double number)
{
    /* For tens, units, tenths and so on: what gives nine whole digits, and where the first two go. A
     * float32's 24 bits times such a scale still fit a double, so those nine are exact. */
    static const struct decade {
        double scale;
        size_t first, second;
    } decades[] = {{1e7, 0, 2}, {1e8, 0, 2}, {1e9, 2, 3}, {1e10, 3, 4}, {1e11, 4, 5}, {1e12, 5, 6}};
    if (!(number >= 1e-4 && number < 100) || number != (float)number)
        return 0;
    const struct decade *decade =
        &decades[(number < 10) + (number < 1) + (number < 0.1) + (number < 0.01) + (number < 0.001)];
    double scaled = number * decade->scale;
    uint32_t nine = (uint32_t)scaled;
    uint64_t middle = part_digits(nine % 100000000);
    uint64_t last = part_digits((uint32_t)((scaled - nine) * 1e8 + 0.5));
    if (!last && middle < 10) /* it has at most two digits, and may need no point */
        return 0;

    store_digits(text, 0);
    text[1] = '.';
    text[decade->first] = (char)('0' + nine / 100000000);
    store_digits(text + decade->second, middle);
    store_digits(text + decade->second + 8, last);
    if (number >= 10) {
        text[1] = text[2];
        text[2] = '.';
    }
    return decade->second + (last ? 8 + count_needed(last) : count_needed(middle));
}
