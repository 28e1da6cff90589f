/* Numbers 64-bit keys in the order in which they are first seen, in at most 32 bytes a key. */
#ifndef ET_BASE_INDEX_H
#define ET_BASE_INDEX_H

#include "base/text.h"
#include "base/vector.h"

#include <stdint.h>

#define ET_NO_INDEX UINT32_MAX

/* A zeroed index is empty. */
typedef struct et_index {
    ET_VECTOR(uint64_t) keys;
    uint32_t *slots; /* a key's number plus 1, or 0; NULL while the keys are consecutive */
    size_t mask;
} et_index;

/* The key's number, which is keys.count if it is new. ET_NO_INDEX when memory is short. */
uint32_t et_index_add(et_index *index, uint64_t key);

/* The slot that has the key, or else the empty one that it would take. There must be slots. */
static inline uint32_t *et_index_slot(const et_index *index, uint64_t key)
{
    size_t slot = et_mix(key) & index->mask;
    while (index->slots[slot] && index->keys.at[index->slots[slot] - 1] != key)
        slot = (slot + 1) & index->mask;
    return &index->slots[slot];
}

/* ET_NO_INDEX if the key has not been added. */
static inline uint32_t et_index_find(const et_index *index, uint64_t key)
{
    if (index->slots)
        return *et_index_slot(index, key) - 1; /* an empty slot wraps round to ET_NO_INDEX */
    uint64_t number = index->keys.count ? key - index->keys.at[0] : 0;
    return number < index->keys.count ? (uint32_t)number : ET_NO_INDEX;
}

/* Forgets all but the first count keys. */
void et_index_truncate(et_index *index, size_t count);

void et_index_free(et_index *index);

#endif
