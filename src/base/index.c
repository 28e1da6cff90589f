#include "base/index.h"

#include "base/text.h"

#include <stdlib.h>

static uint32_t *find_slot(const et_index *index, uint64_t key)
{
    size_t slot = et_mix(key) & index->mask;
    while (index->slots[slot] && index->keys.at[index->slots[slot] - 1] != key)
        slot = (slot + 1) & index->mask;
    return &index->slots[slot];
}

/* A small table can afford to be sparse, which saves a mispredicted branch on most look-ups. */
static size_t slots_for(size_t keys)
{
    return ET_MAX(2 * keys, ET_MIN(16 * keys, (size_t)1 << 15));
}

static bool rebuild(et_index *index)
{
    size_t size = 64;
    while (size < slots_for(index->keys.count + 2))
        size *= 2;
    free(index->slots);
    index->slots = calloc(size, sizeof *index->slots);
    index->mask = size - 1;
    for (size_t i = 0; index->slots && i < index->keys.count; i++)
        *find_slot(index, index->keys.at[i]) = (uint32_t)i + 1;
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
    uint32_t *slot = find_slot(index, key);
    if (!*slot && et_push(&index->keys, key))
        *slot = (uint32_t)count + 1;
    return *slot ? *slot - 1 : ET_NO_INDEX;
}

uint32_t et_index_find(const et_index *index, uint64_t key)
{
    if (index->slots)
        return *find_slot(index, key) - 1; /* an empty slot wraps round to ET_NO_INDEX */
    uint64_t number = index->keys.count ? key - index->keys.at[0] : 0;
    return number < index->keys.count ? (uint32_t)number : ET_NO_INDEX;
}

void et_index_truncate(et_index *index, size_t count)
{
    index->keys.count = count;
    free(index->slots);
    index->slots = NULL;
    index->mask = count ? index->mask : 0;
}

void et_index_free(et_index *index)
{
    free(index->keys.at);
    free(index->slots);
    *index = (et_index){0};
}
