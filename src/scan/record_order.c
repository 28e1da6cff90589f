/* A radix sort. Keys are first made as short as they can be, so that it takes few rounds. */
#include "scan/record_order.h"

#include "base/assert.h"
#include "base/system.h"

#include <stdlib.h>

enum { HALF = 32, MOST_DIGIT_BITS = 13 };

void et_record_order_free(et_record_order *order)
{
    free(order->sorted.at);
    free(order->spare.at);
    free(order->tallies.at);
}

/* Lists the records as they lie, with their keys in spare. Returns whether that is their order. */
static bool list_records(et_record_layout layout, et_bytes records, et_record_order *order)
{
    uint64_t *offsets = order->sorted.at, *keys = order->spare.at, previous = 0;
    size_t count = 0;
    bool is_sorted = true;
    for (size_t offset = 0; offset < records.count; count++) {
        uint64_t key = et_record_key(records.at + offset);
        is_sorted &= key >= previous;
        keys[count] = previous = key;
        offsets[count] = offset;
        offset += et_record_size(&layout, records.at + offset, SIZE_MAX);
    }
    order->sorted.count = order->spare.count = count;
    return is_sorted;
}

/* Numbers the keys from 0, as if every document had just the positions that any of them has. */
typedef struct ruler {
    uint64_t least_key, most_key;
    uint64_t positions;
} ruler;

ET_VECTORISED static ruler measure_keys(const uint64_t *keys, size_t count)
{
    uint64_t least_key = UINT64_MAX, most_key = 0, least_pos = UINT32_MAX, most_pos = 0;
    for (size_t i = 0; i < count; i++) {
        least_key = ET_MIN(least_key, keys[i]);
        most_key = ET_MAX(most_key, keys[i]);
        least_pos = ET_MIN(least_pos, keys[i] & UINT32_MAX);
        most_pos = ET_MAX(most_pos, keys[i] & UINT32_MAX);
    }
    return (ruler){least_key, most_key, most_pos - least_pos + 1};
}

static inline uint64_t shorten(ruler scale, uint64_t key)
{
    uint64_t docs = (key >> HALF) - (scale.least_key >> HALF);
    return docs * scale.positions + (key & UINT32_MAX) - (scale.least_key & UINT32_MAX);
}

/* Puts 32 bits of each short key, from shift on, above its item's offset. */
ET_VECTORISED static void label_items(uint64_t *restrict items, const uint64_t *restrict keys, size_t count,
                                      ruler scale, int shift)
{
    for (size_t i = 0; i < count; i++)
        items[i] = shorten(scale, keys[i]) >> shift << HALF | (items[i] & UINT32_MAX);
}

static int bit_length(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

static bool sort_by_digit(et_record_order *order, int shift, int bits)
{
    size_t count = order->sorted.count, digits = (size_t)1 << bits;
    order->tallies.count = 0;
    if (!et_extend(&order->tallies, digits))
        return false;
    const uint64_t *from = order->sorted.at;
    uint64_t *to = order->spare.at;
    uint32_t *next = order->tallies.at;
    for (size_t i = 0; i < count; i++)
        next[from[i] >> shift & (digits - 1)]++;
    uint32_t before = 0;
    for (size_t digit = 0; digit < digits; digit++) {
        uint32_t tally = next[digit];
        next[digit] = before;
        before += tally;
    }
    for (size_t i = 0; i < count; i++)
        to[next[from[i] >> shift & (digits - 1)]++] = from[i];
    *order = (et_record_order){order->spare, order->sorted, order->tallies};
    return true;
}

/* Where the keys leave few gaps, as when they come back from a spill, one round puts each item in its place.
 * Otherwise a digit is kept small enough for the cache. */
static bool sort_by_bits(et_record_order *order, int bits)
{
    ET_ASSERT(bits > 0);
    int count_bits = bit_length(order->sorted.count);
    int most = bits <= count_bits + 1 ? bits : ET_MIN(ET_MAX(count_bits, 8), MOST_DIGIT_BITS);
    for (int done = 0, rounds = (bits + most - 1) / most; rounds; rounds--) {
        int digit_bits = (bits - done) / rounds;
        if (!sort_by_digit(order, HALF + done, digit_bits))
            return false;
        done += digit_bits;
    }
    return true;
}

bool et_sort_records(const et_record_layout *layout, const et_bytes *records, et_record_order *order)
{
    size_t most = records->count / et_least_record_size(layout);
    if (!et_reserve(&order->sorted, most) || !et_reserve(&order->spare, most))
        return false;
    if (list_records(*layout, *records, order))
        return true;
    size_t count = order->sorted.count;
    ruler scale = measure_keys(order->spare.at, count);
    int bits = bit_length(shorten(scale, scale.most_key));
    label_items(order->sorted.at, order->spare.at, count, scale, 0);
    if (!sort_by_bits(order, ET_MIN(bits, HALF)))
        return false;
    if (bits <= HALF)
        return true;
    for (size_t i = 0; i < count; i++)
        order->spare.at[i] = et_record_key(et_sorted_record(records, order, i));
    label_items(order->sorted.at, order->spare.at, count, scale, HALF);
    return sort_by_bits(order, bits - HALF);
}
