#include "formats/chunk.h"

#include "base/kernels.h"
#include "base/text.h"

#include <math.h>

enum { CONVERTED_AT_ONCE = 256, FEW_ITEMS = 4, COMPARED_AT_ONCE = 128 };

static const char *item_at(const et_items *items, size_t index)
{
    return (const char *)items->at + index * et_type_size(items->type);
}

bool et_read_truth(et_span text, double *value)
{
    text = et_span_trim(text);
    *value = et_span_is_one_of(text, "true");
    return et_span_is_one_of(text, "true false");
}

bool et_item_real(const et_items *items, size_t index, double *value)
{
    if (items->type != ET_STRING) {
        et_widen(value, item_at(items, index), items->type, 1, 1, INFINITY);
        return true;
    }
    et_span text = et_item_text(items, index);
    *value = NAN;
    return !text.at || et_span_number(text, 0, value) || et_read_truth(text, value);
}

static int64_t whole_of_real(double value)
{
    if (isnan(value))
        return ET_NO_NUMBER;
    bool is_whole = fabs(value) < 0x1p63 && value == (double)(int64_t)value;
    return is_whole ? (int64_t)value : ET_NOT_WHOLE;
}

static int64_t whole_of_text(et_span text, char point)
{
    if (!text.at)
        return ET_NO_NUMBER;
    /* pandas writes 3 as 3.0 once a column has held a NaN. */
    bool ends_in_zero = text.length > 2 && memcmp(text.at + text.length - 2, ".0", 2) == 0;
    int64_t whole;
    if (et_parse_integer(text.at, text.length - (ends_in_zero ? 2 : 0), &whole) ||
        et_span_whole_number(text, point ? point : '.', &whole))
        return whole;
    double value;
    if (et_span_number(text, 0, &value))
        return isnan(value) ? ET_NO_NUMBER : ET_NOT_WHOLE;
    return et_read_truth(text, &value) ? (int64_t)value : ET_NOT_WHOLE;
}

static void floats_to_wholes(const et_items *items, size_t first, size_t count, int64_t *wholes)
{
    double values[CONVERTED_AT_ONCE];
    for (size_t done = 0; done < count; done += CONVERTED_AT_ONCE) {
        size_t step = ET_MIN(CONVERTED_AT_ONCE, count - done);
        et_widen(values, item_at(items, first + done), items->type, step, 1, INFINITY);
        for (size_t i = 0; i < step; i++)
            wholes[done + i] = whole_of_real(values[i]);
    }
}

#define TO_WHOLES(stored_type)                                                                               \
    for (size_t i = 0; i < count; i++) {                                                                     \
        stored_type stored;                                                                                  \
        memcpy(&stored, bytes + i * sizeof stored, sizeof stored);                                           \
        wholes[i] = (int64_t)stored;                                                                         \
    }                                                                                                        \
    break

ET_VECTORISED
static void integers_to_wholes(const char *restrict bytes, et_type type, size_t count,
                               int64_t *restrict wholes)
{
    // clang-format off
    switch (type) {
    case ET_INT32: TO_WHOLES(int32_t);
    case ET_INT16: TO_WHOLES(int16_t);
    case ET_INT8: TO_WHOLES(int8_t);
    case ET_UINT32: TO_WHOLES(uint32_t);
    case ET_UINT16: TO_WHOLES(uint16_t);
    case ET_UINT8: TO_WHOLES(uint8_t);
    default: TO_WHOLES(int64_t);
    }
    // clang-format on
}

void et_items_wholes(const et_items *items, size_t first, size_t count, int64_t *wholes)
{
    if (items->type == ET_STRING) {
        for (size_t i = 0; i < count; i++)
            wholes[i] = whole_of_text(et_item_text(items, first + i), items->point);
    } else if (et_is_float(items->type)) {
        floats_to_wholes(items, first, count, wholes);
    } else if (count) {
        integers_to_wholes(item_at(items, first), items->type, count, wholes);
    }
}

/* Most ids are a few bytes long, and a call to memcmp would cost more than comparing them. */
static inline bool are_equal_texts(et_span a, et_span b)
{
    if (a.length != b.length)
        return false;
    if (a.length > sizeof(uint64_t))
        return memcmp(a.at, b.at, a.length) == 0;
    for (size_t i = 0; i < a.length; i++)
        if (a.at[i] != b.at[i])
            return false;
    return !a.at == !b.at;
}

/* Equal items are usually one or very many, so after a few this goes on in steps. */
static size_t count_equal_numbers(const char *bytes, size_t size, size_t most)
{
    size_t count = 1;
    while (count < most && memcmp(bytes, bytes + count * size, size) == 0) {
        if (++count != FEW_ITEMS)
            continue;
        for (size_t step; (step = ET_MIN(most - count, COMPARED_AT_ONCE)); count += step)
            if (memcmp(bytes + (count - 1) * size, bytes + count * size, step * size) != 0)
                break;
    }
    return count;
}

size_t et_equal_items_end(const et_items *items, size_t first, size_t end)
{
    if (items->type != ET_STRING)
        return first + count_equal_numbers(item_at(items, first), et_type_size(items->type), end - first);
    const et_span *texts = items->at;
    size_t next = first + 1;
    while (next < end && are_equal_texts(texts[next], texts[first]))
        next++;
    return next;
}
