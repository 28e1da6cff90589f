#include "core/vector.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool et_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = ET_MAX(needed, *capacity + *capacity / 2 + 8);
    if (grown > SIZE_MAX / item_size)
        return false;
    void *array;
    memcpy(&array, items, sizeof array);
    array = realloc(array, grown * item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = grown;
    return true;
}
