#include "base/index.h"

#include <stdlib.h>

/* A small table can afford to be sparse, which saves a mispredicted branch on most look-ups. */
static size_t slots_for(size_t keys)
{
    return ET_MAX(2 * keys, ET_MIN(16 * keys, (size_t)1 << 15));
}

static void fill_slots(et_index *index)
{
    for (size_t i = 0; i < index->keys.count; i++)
        *et_index_slot(index, index->keys.at[i]) = (uint32_t)i + 1;
}

static bool rebuild(et_index *index)
{
    size_t size = 64;
    while (size < slots_for(index->keys.count + 2))
        size *= 2;
    free(index->slots);
    index->slots = calloc(size, sizeof *index->slots);
    index->mask = size - 1;
    if (index->slots)
        fill_slots(index);
    return index->slots;
}

uint32_t et_index_add(et_index *index, uint64_t key)
{
    size_t count = index->keys.count;
    if (count == ET_NO_INDEX - 1)
        return ET_NO_INDEX;
    if (!index->mask) {
        /* While each new key is one more than the last, its number is a subtraction and needs no table. */
        uint64_t number = count ? key - index->keys.at[0] : 0;
        if (number < count)
            return (uint32_t)number;
        if (number == count)
            return et_push(&index->keys, key) ? (uint32_t)number : ET_NO_INDEX;
    }
    if ((!index->slots || slots_for(count) > index->mask + 1) && !rebuild(index))
        return ET_NO_INDEX;
    uint32_t *slot = et_index_slot(index, key);
    if (!*slot && et_push(&index->keys, key))
        *slot = (uint32_t)count + 1;
    return *slot ? *slot - 1 : ET_NO_INDEX;
}

void et_index_truncate(et_index *index, size_t count)
{
    index->keys.count = count;
    if (!count) {
        et_index_free(index);
    } else if (index->slots) {
        memset(index->slots, 0, (index->mask + 1) * sizeof *index->slots);
        fill_slots(index);
    }
}

void et_index_free(et_index *index)
{
    free(index->keys.at);
    free(index->slots);
    *index = (et_index){0};
}
