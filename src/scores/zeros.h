/* Telling exact zeros that are scores from masks, padding and data that was never written.
 *
 * Real zeros are the bottom step of a smooth pile of tiny losses (scores/pile.h), and their streaks are as
 * long as their rate allows. Masks are a spike above that pile, streaks that the rate cannot explain, or a
 * zero at the same edge of every row. Where the pile is too small to be sure, the zeros' neighbours decide,
 * as real ones stand among easy tokens. The judge weighs all of a dump's zeros together, at its end.
 *
 * A batch counts the pile and the streaks inside its strips. The streaks at a strip's ends may go on in
 * another, so the judge counts those as it is shown the strips in order. A row is a window, a list or a
 * table's document.
 */
#ifndef ET_SCORES_ZEROS_H
#define ET_SCORES_ZEROS_H

#include "scores/batch.h"
#include "scores/dump.h"

/* A text's first tokens are never certain, so this many zeros after its first input were not computed. */
enum { ET_CACHED_ZEROS = 2 };

/* Returns -1. */
int et_refuse_cached_zeros(uint64_t count, et_error *error);

/* Fills the batch's census of zeros and its strips' counts, once its values are sorted out. */
void et_count_batch_zeros(et_batch *batch);

/* Sets a strip's counts of zeros. If all its cells are zeros, they are both leading and trailing. */
void et_count_end_zeros(const et_batch *batch, et_strip *strip);

/* The rows that show their score at one edge, and the streaks of zeros that they have there. */
typedef struct et_edge_zeros {
    uint64_t rows, streaks, zeros;
} et_edge_zeros;

/* Starts zeroed. */
typedef struct et_zero_judge {
    et_zeros rule;   /* the user's, or 0 */
    bool is_trusted; /* the file has no masks, or its zeros were judged before it was written */
    uint64_t rows_before;
    size_t shard;

    /* The current row. */
    bool takes_left_padding; /* nothing but zeros has come, so the row may not have begun */
    bool follows_first_input, has_scores;
    et_zero_streak streak;                     /* the zeros that came last */
    et_ease beside;                            /* of the easier loss next to them */
    bool streak_opens_row, has_opening_streak; /* the latter if it starts at the first score of a text */

    /* The dump so far. */
    et_zero_census census;
    size_t longest_shard;
    uint64_t scores, strips, batches, batches_with_zeros;
    int64_t edge_excess[ET_STREAK_OCTAVES]; /* abrupt streaks less gradual ones, at either end of a row */
    et_edge_zeros openings, endings;
} et_zero_judge;

/* Before the strips of each batch. */
void et_zeros_take_file(et_zero_judge *judge, const et_keys *keys, const et_info *info, size_t shard);

/* first_row is that of the batch, here and below. */
void et_zeros_take_batch(et_zero_judge *judge, const et_batch *batch, uint64_t first_row);

/* A row begins. Zeros at its start may be left padding, unless something else stands before them. */
static inline void et_zeros_begin_row(et_zero_judge *judge, bool takes_left_padding)
{
    judge->takes_left_padding = takes_left_padding;
}

/* Some tools write 0 for the token that they cannot score. This takes a strip that starts where that would
 * be. */
static inline void et_zeros_note_opening(et_zero_judge *judge, const et_strip *strip)
{
    judge->openings.rows++;
    judge->openings.streaks += strip->leading_zeros > 0;
    judge->has_opening_streak = strip->leading_zeros > 0;
}

/* Whether a strip's first cell is such a placeholder. It is either an opening, or at position 0. */
static inline bool et_is_placeholder(const et_zero_judge *judge, const et_strip *strip, bool is_opening,
                                     bool is_at_0)
{
    return strip->leading_zeros &&
           ((is_opening && judge->rule == ET_ZEROS_PADDING) || (is_at_0 && judge->rule != ET_ZEROS_KEEP));
}

/* How many of a strip's first cells are left padding. */
static inline uint32_t et_leading_padding(const et_zero_judge *judge, const et_strip *strip)
{
    return strip->kind == ET_STRIP_ZEROS && judge->takes_left_padding ? strip->count : 0;
}

/* Takes each strip of scores. */
int et_zeros_take_strip(et_zero_judge *judge, const et_strip *strip, uint64_t first_row, et_error *error);

/* Stands for all the calls that whole rows would make, each of one strip with no zeros. */
static inline void et_zeros_take_plain_rows(et_zero_judge *judge, uint64_t rows, uint64_t width)
{
    judge->scores += rows * width;
    judge->strips += rows;
    judge->openings.rows += rows;
    judge->endings.rows += rows;
}

/* Takes a loose strip, whose cells count as strips of their own. rows is how often the document changes among
 * them, since each change ends a row. */
static inline void et_zeros_take_loose_strip(et_zero_judge *judge, const et_strip *strip, uint64_t rows)
{
    judge->scores += strip->count;
    judge->strips += strip->count;
    judge->endings.rows += rows;
    judge->beside = strip->last_ease;
}

void et_zeros_end_row(et_zero_judge *judge);

/* After the last row of the dump. */
int et_zeros_conclude(const et_zero_judge *judge, const et_dump *dump, et_error *error);

#endif
