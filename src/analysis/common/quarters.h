/* Quarter doublings of context, which show what a whole doubling averages away.
 *
 * Up to 64 they are the octaves 1, 2, 3-4... 33-64. Each later octave is cut into four equal parts: 65-80,
 * 81-96, 97-112, 113-128, 129-160 and so on. */
#ifndef ET_ANALYSIS_COMMON_QUARTERS_H
#define ET_ANALYSIS_COMMON_QUARTERS_H

#include "stats/octave.h"

enum { ET_WHOLE_OCTAVES = 7 };

static inline size_t et_quarter_of(int64_t context)
{
    size_t octave = et_octave_of(context);
    if (octave < ET_WHOLE_OCTAVES)
        return octave;
    size_t eighths = (size_t)(context - 1) >> (octave - 3); /* of the octave's last context: 4 to 7 */
    return ET_WHOLE_OCTAVES + 4 * (octave - ET_WHOLE_OCTAVES) + eighths - 4;
}

static inline size_t et_octave_of_quarter(size_t quarter)
{
    return quarter < ET_WHOLE_OCTAVES ? quarter : ET_WHOLE_OCTAVES + (quarter - ET_WHOLE_OCTAVES) / 4;
}

static inline int64_t et_quarter_last(size_t quarter)
{
    if (quarter < ET_WHOLE_OCTAVES)
        return INT64_C(1) << quarter;
    int64_t eighths = 5 + (int64_t)((quarter - ET_WHOLE_OCTAVES) % 4);
    return eighths << (et_octave_of_quarter(quarter) - 3);
}

#endif
