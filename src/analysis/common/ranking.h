/* Keeping the best few of many items, in order. */
#ifndef ET_ANALYSIS_COMMON_RANKING_H
#define ET_ANALYSIS_COMMON_RANKING_H

#include <stdbool.h>
#include <string.h>

typedef bool et_outranks(const void *item, const void *other);

/* Copies item to its place in a list of *count items of that size, dropping the last if there would be more
 * than most. Returns the copy, or NULL if the item ranks too low. */
static inline void *et_rank(void *list, size_t *count, size_t most, const void *item, size_t size,
                            et_outranks *outranks)
{
    char *items = list;
    size_t place = *count;
    while (place && outranks(item, items + (place - 1) * size))
        place--;
    if (place == most)
        return NULL;
    *count += *count < most;
    memmove(items + (place + 1) * size, items + place * size, (*count - 1 - place) * size);
    return memcpy(items + place * size, item, size);
}

#endif
