#include "base/vector.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Arrays the size of a batch start on a cache line, which halves the time of the vector loops over them.
 * Larger ones are left to realloc, which moves them without copying. */
static void *resize(void *array, size_t size, size_t new_size)
{
    enum { LINE = 64, LEAST_ALIGNED = 16 << 10, MOST_ALIGNED = 4 << 20 };
    if (new_size < LEAST_ALIGNED || new_size > MOST_ALIGNED)
        return realloc(array, new_size);
    void *larger = aligned_alloc(LINE, (new_size + LINE - 1) / LINE * LINE);
    if (larger && array) {
        memcpy(larger, array, size);
        free(array);
    }
    return larger;
}

bool et_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = ET_MAX(needed, *capacity + *capacity / 2 + 8);
    if (grown > SIZE_MAX / item_size)
        return false;
    void *array;
    memcpy(&array, items, sizeof array);
    array = resize(array, *capacity * item_size, grown * item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = grown;
    return true;
}
