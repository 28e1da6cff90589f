/* Seeded random numbers that are the same on every machine. */
#ifndef ET_TESTS_RANDOM_H
#define ET_TESTS_RANDOM_H

#include "base/text.h"

#include <math.h>

static inline uint64_t random_bits(uint64_t *state)
{
    return et_mix(*state += 0x9e3779b97f4a7c15U);
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)(random_bits(state) % limit);
}

/* Between 0 and 1, and never either. */
static inline double random_uniform(uint64_t *state)
{
    return ((double)(random_bits(state) >> 11) + 0.5) * 0x1p-53;
}

static inline double random_normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(random_uniform(state)));
    return radius * cos(2 * M_PI * random_uniform(state));
}

#endif
