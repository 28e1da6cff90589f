/* Growable arrays. A zeroed one is empty; free(vector.at) releases it. */
#ifndef ET_BASE_VECTOR_H
#define ET_BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define ET_VECTOR(...)                                                                                       \
    struct {                                                                                                 \
        __VA_ARGS__ *at;                                                                                     \
        size_t count, capacity;                                                                              \
    }

typedef ET_VECTOR(char) et_bytes;
typedef ET_VECTOR(double) et_doubles;

/* items is the address of the array's pointer. */
bool et_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for needed items in all. False when memory is short. */
#define et_reserve(vector, needed)                                                                           \
    ((needed) <= (vector)->capacity ||                                                                       \
     et_vector_grow(&(vector)->at, &(vector)->capacity, needed, sizeof *(vector)->at))

/* Appends an item. False when memory is short. */
#define et_push(vector, ...)                                                                                 \
    (et_reserve(vector, (vector)->count + 1) ? ((vector)->at[(vector)->count++] = (__VA_ARGS__), true)       \
                                             : false)

/* Appends zeroed items until there are at least needed. False when memory is short. */
#define et_extend(vector, needed)                                                                            \
    ((needed) <= (vector)->count ||                                                                          \
     (et_reserve(vector, needed) &&                                                                          \
      (memset((vector)->at + (vector)->count, 0, ((needed) - (vector)->count) * sizeof *(vector)->at),       \
       (vector)->count = (needed), true)))

#define ET_LENGTH(array) (sizeof(array) / sizeof *(array))
#define ET_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ET_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
