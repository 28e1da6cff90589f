/* Octaves: the doublings of a count, such as a context. From octave 0, they hold 1, 2, 3-4, 5-8... */
#ifndef ET_STATS_OCTAVE_H
#define ET_STATS_OCTAVE_H

#include <stddef.h>
#include <stdint.h>

static inline size_t et_octave_of(int64_t number)
{
    return number > 1 ? (size_t)(64 - __builtin_clzll((uint64_t)number - 1)) : 0;
}

#endif
