/* The part of a sequencer that takes the strips of the window layout.
 *
 * A cell's context is its distance from the row's first real cell. Where a tool's protocol flattens the rows,
 * that only serves to find their ends, and the scores are counted into place. */
#ifndef ET_SCORES_WINDOWS_H
#define ET_SCORES_WINDOWS_H

#include "scores/sequencer.h"

/* start is that of the strip that begins the row. */
int et_begin_window(et_sequencer *sequencer, const et_info *info, uint32_t start, bool begins_document,
                    et_error *error);

/* Takes a copy of a strip that has cells, and returns an et_sequence_status. */
int et_add_to_window(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error);

/* Whether a regular row (scores/regular_rows.h) always makes just one entry, at its own start. */
bool et_rows_place_themselves(const et_dump *dump);

/* Where they do, and the last two rows were regular, this places so many more like the last. That one has
 * this strip. None is checked, so another regular row must follow. */
int et_place_more_rows(et_sequencer *sequencer, const et_strip *last, uint32_t count, et_error *error);

/* Does nothing if no row is open. */
void et_end_window(et_sequencer *sequencer);

#endif
