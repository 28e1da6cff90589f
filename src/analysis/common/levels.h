/* Levels of context, four to a doubling: 1, 2, ... 8, 9-10, 11-12, 13-14, 15-16, 17-20 and so on. */
#ifndef ET_ANALYSIS_COMMON_LEVELS_H
#define ET_ANALYSIS_COMMON_LEVELS_H

#include "stats/octave.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ET_LEVELS = 124 }; /* enough for ET_MOST_CONTEXT */

static inline size_t et_level_of(int64_t context)
{
    uint64_t below = (uint64_t)context - 1;
    if (below < 8)
        return (size_t)below;
    size_t shift = (size_t)(61 - __builtin_clzll(below));
    return 4 * shift + (size_t)(below >> shift);
}

static inline int64_t et_level_last(size_t level)
{
    return level < 8 ? (int64_t)level + 1 : (int64_t)(5 + level % 4) << (level / 4 - 1);
}

static inline int64_t et_level_first(size_t level)
{
    return level ? et_level_last(level - 1) + 1 : 1;
}

static inline bool et_ends_octave(size_t level)
{
    return level < 2 || level % 4 == 3;
}

/* Quarters are the default bins, cut finer where a whole doubling would average too much away. Up to a
 * context of 32 they are the octaves, and beyond it the levels: 33-40, 41-48, 49-56, 57-64, 65-80 and so on.
 */

/* How many of each lie within 32. */
enum { ET_WHOLE_OCTAVES = 6, ET_JOINED_LEVELS = 16 };

static inline size_t et_quarter_of(int64_t context)
{
    size_t octave = et_octave_of(context);
    return octave < ET_WHOLE_OCTAVES ? octave : et_level_of(context) - ET_JOINED_LEVELS + ET_WHOLE_OCTAVES;
}

static inline size_t et_octave_of_quarter(size_t quarter)
{
    return quarter < ET_WHOLE_OCTAVES ? quarter : ET_WHOLE_OCTAVES + (quarter - ET_WHOLE_OCTAVES) / 4;
}

static inline int64_t et_quarter_last(size_t quarter)
{
    if (quarter < ET_WHOLE_OCTAVES)
        return INT64_C(1) << quarter;
    return et_level_last(quarter - ET_WHOLE_OCTAVES + ET_JOINED_LEVELS);
}

#endif
