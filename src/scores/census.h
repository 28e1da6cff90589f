/* Counts of the values that can only be judged beside all the others of their dump.
 *
 * Each batch counts its own, on any thread, and the sequencer adds them up. scores/zeros.h and
 * scores/sentinels.h do the judging.
 */
#ifndef ET_SCORES_CENSUS_H
#define ET_SCORES_CENSUS_H

#include <stddef.h>
#include <stdint.h>

enum {
    ET_PILE_OCTAVES = 27,   /* of losses, from 2^-24 nats to 8; the first takes all below it too */
    ET_STREAK_OCTAVES = 11, /* of a streak's length; the last takes all above it too */
    ET_FAR_BINS = 32,       /* of losses, four to an octave from ET_ORDINARY_LIMIT */
    ET_MOST_SENTINELS = 8
};

/* How near to 0 a loss is. */
typedef enum et_ease { ET_EASE_ORDINARY, ET_EASE_SMALL, ET_EASE_TINY } et_ease;

typedef struct et_zero_streak {
    uint64_t length, row; /* the line or row of its first zero */
} et_zero_streak;

/* See scores/pile.h. Octaves far above the least loss are not complete. */
typedef struct et_pile {
    uint64_t octaves[ET_PILE_OCTAVES];
    double least; /* above 0 */
    uint64_t least_count;
    unsigned sampled,
        ruled_out; /* losses that were looked at, and a bit for each rounding that one did not fit */
} et_pile;

typedef struct et_zero_census {
    uint64_t zeros;
    et_pile pile;

    /* Runs of zeros. A gradual one has a tiny loss beside it, and an abrupt one has none. */
    double tiny; /* in a batch: the losses below this are */
    uint64_t abrupt[ET_STREAK_OCTAVES], gradual[ET_STREAK_OCTAVES];
    uint64_t streak_zeros[ET_STREAK_OCTAVES];
    int64_t abruptness; /* the evidence of masks that their neighbours give, in nats */
    uint64_t lone;      /* single zeros between ordinary losses, each of which adds 1 to that */
    et_zero_streak longest;
} et_zero_census;

/* The large losses of about one size. If most of them are one value, `commonest` is that value, and `lead` is
 * at least its count less that of the others. This is Boyer and Moore's majority vote. */
typedef struct et_far_bin {
    uint64_t count, lead;
    double commonest;
} et_far_bin;

typedef struct et_far_census {
    et_far_bin bins[ET_FAR_BINS];
} et_far_census;

/* The losses that an earlier read of the dump showed to be no scores. */
typedef struct et_sentinels {
    double at[ET_MOST_SENTINELS];
    size_t count;
} et_sentinels;

#endif
