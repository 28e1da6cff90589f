/* Telling exact zeros that are scores from padding, placeholders and data that was never written.
 *
 * Every rule about zeros stands here. The parallel half counts them in each strip, and the sequencer shows
 * the judge its strips in order. A row is a window, a list or a table's document.
 */
#ifndef ET_SCORES_ZEROS_H
#define ET_SCORES_ZEROS_H

#include "scores/batch.h"
#include "scores/info.h"

/* Sets a strip's counts of zeros, which are 0 unless it holds scores. If all its cells are zeros, they are
 * both leading and trailing. */
void et_count_zeros(const et_batch *batch, et_strip *strip);

/* Starts zeroed. */
typedef struct et_zero_judge {
    et_zeros rule;   /* the user's, or 0 */
    bool is_trusted; /* the file has no padding, or its zeros were judged before it was written */

    bool is_leading;                  /* the row has had nothing but zeros */
    uint64_t leading;                 /* how many */
    uint64_t trailing, trailing_row;  /* the zeros that came last, and the line or row of the first */
    uint64_t openings, zero_openings; /* rows that show their first score, and those in which it is 0 */
} et_zero_judge;

/* Before the strips of each file. */
void et_zeros_take_file(et_zero_judge *judge, const et_keys *keys, const et_info *info);

/* A row begins. Zeros at its start are watched unless something else stands before them. */
static inline void et_zeros_begin_row(et_zero_judge *judge, bool is_watched)
{
    judge->is_leading = is_watched;
    judge->leading = 0;
}

/* Some tools write 0 for the token that they cannot score. This takes a strip that starts where that would
 * be. */
static inline void et_zeros_note_opening(et_zero_judge *judge, const et_strip *strip)
{
    judge->openings++;
    judge->zero_openings += strip->leading_zeros > 0;
}

/* Whether a strip's first cell is such a placeholder. It is either an opening, or at position 0. */
static inline bool et_is_placeholder(const et_zero_judge *judge, const et_strip *strip, bool is_opening,
                                     bool is_at_0)
{
    return strip->leading_zeros &&
           ((is_opening && judge->rule == ET_ZEROS_PADDING) || (is_at_0 && judge->rule != ET_ZEROS_KEEP));
}

/* How many of a strip's first cells are padding. */
static inline uint32_t et_leading_padding(const et_zero_judge *judge, const et_strip *strip)
{
    return judge->rule == ET_ZEROS_PADDING && judge->is_leading ? strip->leading_zeros : 0;
}

/* How many of its last cells are padding, unless scores follow them in their row. */
static inline uint32_t et_trailing_padding(const et_zero_judge *judge, const et_strip *strip)
{
    return judge->rule == ET_ZEROS_PADDING ? strip->trailing_zeros : 0;
}

/* Takes each strip of scores once its padding is off. first_row is that of its batch. */
int et_zeros_judge_strip(et_zero_judge *judge, const et_strip *strip, uint64_t first_row, et_error *error);

/* A value that is neither a score nor masked comes between zeros. */
static inline void et_zeros_interrupt(et_zero_judge *judge)
{
    judge->trailing = 0;
}

/* A fault that these find lies at trailing_row. */
int et_zeros_end_row(et_zero_judge *judge, et_error *error);

/* After the last row of the dump. */
int et_zeros_conclude(const et_zero_judge *judge, et_error *error);

#endif
