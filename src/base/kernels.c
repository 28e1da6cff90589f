#include "base/kernels.h"

#include "base/assert.h"

#include <math.h>
#include <string.h>

enum { LANES = 16, CHECKED_AT_ONCE = 64 };

size_t et_type_size(et_type type)
{
    static const size_t sizes[] = {[ET_FLOAT64] = 8,
                                   [ET_FLOAT32] = 4,
                                   [ET_FLOAT16] = 2,
                                   [ET_BFLOAT16] = 2,
                                   [ET_INT64] = 8,
                                   [ET_INT32] = 4,
                                   [ET_INT16] = 2,
                                   [ET_INT8] = 1,
                                   [ET_UINT64] = 8,
                                   [ET_UINT32] = 4,
                                   [ET_UINT16] = 2,
                                   [ET_UINT8] = 1,
                                   [ET_STRING] = sizeof(const char *)};
    return sizes[type];
}

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float from_bfloat16(uint16_t bits)
{
    return float_from_bits((uint32_t)bits << 16);
}

/* Without branches, so that it vectorises, and without float subnormals, which are slow or flushed. */
static inline float from_float16(uint16_t bits)
{
    uint32_t magnitude = bits & 0x7fffU;
    uint32_t is_small = -(uint32_t)(magnitude < 0x0400), is_special = -(uint32_t)(magnitude >= 0x7c00);
    uint32_t normal = ((magnitude << 13) + (112U << 23)) | (is_special & 0x7f800000U);
    uint32_t small = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return float_from_bits((small & is_small) | (normal & ~is_small) | (bits & 0x8000U) << 16);
}

/* Has its top bit set unless 0 < value < limit. As unsigned integers, the bits of doubles are in the order
 * of their values, with negative numbers and NaN above the rest, so this needs no branch. */
static inline uint64_t outside_range(double value, double limit)
{
    return (bits_of_double(value) - 1) | (bits_of_double(limit) - 1 - bits_of_double(value));
}

/* One case of et_widen. */
#define WIDEN(stored_type, convert)                                                                          \
    for (size_t i = 0; i < count; i++) {                                                                     \
        stored_type stored;                                                                                  \
        memcpy(&stored, bytes + i * sizeof stored, sizeof stored);                                           \
        out[i] = (double)convert(stored) * scale;                                                            \
        unusual |= outside_range(out[i], limit);                                                             \
    }                                                                                                        \
    break

ET_VECTORISED
bool et_widen(double *restrict out, const void *restrict values, et_type type, size_t count, double scale,
              double limit)
{
    const char *bytes = values;
    uint64_t unusual = 0;
    // clang-format off
    switch (type) {
    case ET_FLOAT64: WIDEN(double, );
    case ET_FLOAT32: WIDEN(float, );
    case ET_FLOAT16: WIDEN(uint16_t, from_float16);
    case ET_BFLOAT16: WIDEN(uint16_t, from_bfloat16);
    case ET_INT64: WIDEN(int64_t, );
    case ET_INT32: WIDEN(int32_t, );
    case ET_INT16: WIDEN(int16_t, );
    case ET_INT8: WIDEN(int8_t, );
    case ET_UINT64: WIDEN(uint64_t, );
    case ET_UINT32: WIDEN(uint32_t, );
    case ET_UINT16: WIDEN(uint16_t, );
    case ET_UINT8: WIDEN(uint8_t, );
    case ET_STRING: return false;
    }
    // clang-format on
    if (!(unusual >> 63))
        return true;
    for (size_t i = 0; i < count; i++)
        out[i] += 0.0; /* which turns -0 into 0 */
    return false;
}

/* The body of a function that returns the first i, from start, at which fault is not 0, or else count. */
#define RETURN_FIRST_FAULT(start, fault)                                                                     \
    size_t first = (start);                                                                                  \
    for (; first + CHECKED_AT_ONCE <= count; first += CHECKED_AT_ONCE) {                                     \
        uint64_t faults = 0;                                                                                 \
        for (size_t i = first; i < first + CHECKED_AT_ONCE; i++)                                             \
            faults |= (fault);                                                                               \
        if (faults)                                                                                          \
            break;                                                                                           \
    }                                                                                                        \
    for (size_t i = first; i < count; i++)                                                                   \
        if (fault)                                                                                           \
            return i;                                                                                        \
    return count

ET_VECTORISED
size_t et_count_ordinary(const double *x, size_t count, double limit)
{
    RETURN_FIRST_FAULT(0, outside_range(x[i], limit) >> 63);
}

ET_VECTORISED
size_t et_count_steady(const int64_t *x, size_t count, uint64_t step)
{
    ET_ASSERT(count > 0);
    RETURN_FIRST_FAULT(1, (uint64_t)x[i] - (uint64_t)x[i - 1] - step);
}

static inline double add_lanes(const double lanes[LANES])
{
    double half[LANES / 2];
    for (size_t j = 0; j < 8; j++)
        half[j] = lanes[j] + lanes[j + 8];
    return ((half[0] + half[4]) + (half[2] + half[6])) + ((half[1] + half[5]) + (half[3] + half[7]));
}

/* The body of a function that returns the sum of term, an expression in i, over count items. */
#define RETURN_SUM(term)                                                                                     \
    double total = 0;                                                                                        \
    size_t whole = count - count % LANES;                                                                    \
    if (whole) {                                                                                             \
        double lanes[LANES] = {0};                                                                           \
        for (size_t first = 0; first < whole; first += LANES)                                                \
            for (size_t j = 0; j < LANES; j++) {                                                             \
                size_t i = first + j;                                                                        \
                lanes[j] += (term);                                                                          \
            }                                                                                                \
        total = add_lanes(lanes);                                                                            \
    }                                                                                                        \
    for (size_t i = whole; i < count; i++)                                                                   \
        total += (term);                                                                                     \
    return total

ET_VECTORISED
double et_sum(const double *x, size_t count)
{
    RETURN_SUM(x[i]);
}

ET_VECTORISED
double et_dot(const double *x, const double *y, size_t count)
{
    RETURN_SUM(x[i] * y[i]);
}

ET_VECTORISED
et_differences et_sum_differences(const double *x, const double *y, size_t count)
{
    et_eight sums[2] = {{0}}, squares[2] = {{0}};
    size_t whole = count - count % LANES;
    for (size_t first = 0; first < whole; first += LANES)
        for (size_t half = 0; half < 2; half++) {
            et_eight differences =
                ((const et_eight *)(x + first))[half] - ((const et_eight *)(y + first))[half];
            sums[half] += differences;
            squares[half] += differences * differences;
        }
    sums[0] += sums[1];
    squares[0] += squares[1];
    et_differences total = {et_sum_eight(sums), et_sum_eight(squares)};
    for (size_t i = whole; i < count; i++) {
        total.sum += x[i] - y[i];
        total.squares += (x[i] - y[i]) * (x[i] - y[i]);
    }
    return total;
}

ET_VECTORISED
size_t et_count_known(const double *x, size_t count)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        known += !isnan(x[i]);
    return known;
}

static inline double known_or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

ET_VECTORISED
double et_sum_known_differences(const double *x, const double *y, size_t count)
{
    RETURN_SUM(known_or_zero(x[i] - y[i]));
}

ET_VECTORISED
void et_add_into(double *restrict sums, const double *restrict x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += x[i];
}

ET_VECTORISED
void et_add_multiple(double *restrict sums, const double *restrict x, double times, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += times * x[i];
}

ET_VECTORISED
void et_subtract(double *out, const double *x, const double *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = x[i] - y[i];
}

ET_VECTORISED
void et_fill(double *out, double value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = value;
}
