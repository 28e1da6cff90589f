/* The default bins, cut finer where a whole doubling would average too much away. Up to a context of 64 they
 * are the octaves, and beyond it the levels: 65-80, 81-96, 97-112, 113-128, 129-160 and so on. */
#ifndef ET_ANALYSIS_COMMON_QUARTERS_H
#define ET_ANALYSIS_COMMON_QUARTERS_H

#include "analysis/common/levels.h"
#include "stats/octave.h"

/* How many of each lie within 64. */
enum { ET_WHOLE_OCTAVES = 7, ET_JOINED_LEVELS = 20 };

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
