/* Finding padding that was scored as if it were text: rows that end in a streak of one token id.
 *
 * Text has such streaks too, of spaces or dashes, but they are rare at a row's end and also come inside it.
 */
#ifndef ET_SCORES_PADS_H
#define ET_SCORES_PADS_H

#include "scores/batch.h"
#include "scores/dump.h"

/* Starts zeroed. */
typedef struct et_pad_judge {
    /* How the current row ends so far. */
    uint32_t token;
    uint64_t streak, row_scores;
    bool is_text; /* the token also has a streak inside the row */

    uint64_t rows;
    /* The token that ends most of the rows that end in a streak, by a majority vote, and its longest streak.
     */
    uint32_t suspect;
    uint64_t lead, longest;
    /* The streak that ended the last row. */
    uint32_t last_token;
    uint64_t last_streak;
} et_pad_judge;

/* Takes each strip of scores in a file whose rules watch its tokens. Returns how many of its last cells have
 * the token that pad= names. They are padding unless scores follow them in their row. */
uint32_t et_pads_take_strip(et_pad_judge *judge, const et_keys *keys, const et_batch *batch,
                            const et_strip *strip);

void et_pads_end_row(et_pad_judge *judge);

/* After the last row of the dump. */
int et_pads_conclude(const et_pad_judge *judge, const et_dump *dump, et_error *error);

#endif
