/* Finds padding that was scored as if it were text: rows that start or end in a streak of one token.
 *
 * It is shown each document's tokens in order and once each, so a dump's format, its order and the overlap of
 * its windows make no difference. A row is a document, or a window of one that does not overlap the one
 * before. Text has streaks too, of spaces or dashes, but those fall inside rows more often than at their
 * edges. scores/pads.h drops the padding once the user has named its token.
 */
#ifndef ET_SCAN_PADDING_H
#define ET_SCAN_PADDING_H

#include "base/index.h"
#include "scan/frame.h"
#include "scores/dump.h"

/* Starts zeroed. */
typedef struct et_pad_watch {
    uint64_t tokens, rows, documents; /* so far */
    uint32_t doc;
    int64_t next_pos;
    uint64_t row_length, last_row_length;
    bool was_even; /* the last row was as long as the one before it */

    /* The streak that is still open, and the one that started its row. */
    struct et_token_streak {
        uint32_t token;
        uint64_t length;
        bool starts_row, starts_document;
    } open, first;

    et_index streaked; /* the tokens that have had a streak */
    ET_VECTOR(struct et_streak_tally) tallies;
    bool is_short_of_memory;
} et_pad_watch;

/* Takes a dump's scores in each frame, in order. */
void et_watch_pads(et_pad_watch *watch, const et_dump *dump, const et_frame *frame, et_segments scores);

/* After a whole pass. */
int et_refuse_padding(et_pad_watch *watch, const et_dump *dump, et_error *error);

void et_pad_watch_free(et_pad_watch *watch);

#endif
