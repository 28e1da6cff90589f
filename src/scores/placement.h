/* The part of a sequencer that makes segments: it counts positions, and applies the dump's protocol.
 *
 * The strips that it takes have their final pos, or ET_POS_NEXT, and their context unless the protocol gives
 * it.
 */
#ifndef ET_SCORES_PLACEMENT_H
#define ET_SCORES_PLACEMENT_H

#include "scores/sequencer.h"

/* The position of a strip's first cell, unless a protocol steps over it. */
static inline int64_t et_first_pos(const et_sequencer *sequencer, const et_strip *strip)
{
    return strip->pos == ET_POS_NEXT ? ET_MAX(sequencer->next_pos, 1) : strip->pos;
}

/* Places a strip of scores, after any that were held. Its last `doubtful` cells are held in their turn. */
int et_place_scores(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                    uint32_t doubtful, et_error *error);

/* Uses up the next positions for cells that are not scores, after placing any that were held. */
int et_pass_positions(et_sequencer *sequencer, uint64_t count, et_error *error);

/* The row has ended, so the cells that are still held are padding. */
void et_drop_held(et_sequencer *sequencer);

/* The document has ended, so its last window is known. */
int et_place_last_window(et_sequencer *sequencer, et_error *error);

#endif
