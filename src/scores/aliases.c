#include "scores/aliases.h"

/* An unpaired document's key has these high bits flipped, so that it cannot pass for a small id. */
#define UNPAIRED UINT64_C(0xa5a5a5a500000000)

bool et_add_alias(et_aliases *aliases, uint64_t own, uint64_t given)
{
    return et_index_add(&aliases->own, own) != ET_NO_INDEX &&
           et_index_add(&aliases->given, given) != ET_NO_INDEX;
}

static uint64_t translate(const et_index *from, const et_index *to, uint64_t key)
{
    if (!from->keys.count)
        return key;
    uint32_t number = et_index_find(from, key);
    return number == ET_NO_INDEX ? key ^ UNPAIRED : to->keys.at[number];
}

uint64_t et_alias_of(const et_aliases *aliases, uint64_t own)
{
    return translate(&aliases->own, &aliases->given, own);
}

uint64_t et_own_key_of(const et_aliases *aliases, uint64_t given)
{
    return translate(&aliases->given, &aliases->own, given);
}

void et_aliases_free(et_aliases *aliases)
{
    et_index_free(&aliases->own);
    et_index_free(&aliases->given);
    *aliases = (et_aliases){0};
}
