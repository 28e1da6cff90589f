/* Other ids for a dump's documents, under which they pair with another dump's. */
#ifndef ET_SCORES_ALIASES_H
#define ET_SCORES_ALIASES_H

#include "base/index.h"

/* Zeroed, every document keeps its key. The two indexes number their keys alike. */
typedef struct et_aliases {
    et_index own, given;
} et_aliases;

/* Neither key may have been added before. False when memory is short. */
bool et_add_alias(et_aliases *aliases, uint64_t own, uint64_t given);

/* These undo each other. Once there are any aliases, a key without one is changed too, so that it pairs with
 * nothing by chance. */
uint64_t et_alias_of(const et_aliases *aliases, uint64_t own);
uint64_t et_own_key_of(const et_aliases *aliases, uint64_t given);

static inline bool et_has_aliases(const et_aliases *aliases)
{
    return aliases->own.keys.count;
}

void et_aliases_free(et_aliases *aliases);

#endif
