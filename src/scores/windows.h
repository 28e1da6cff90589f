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

/* For such a dump, after two regular rows, places up to `most` more like the last, whose strip this is. It
 * stops before a row that would pass ET_MOST_POS, so that the usual way refuses that row by its number.
 * Returns how many it placed, or -1. */
int64_t et_place_more_rows(et_sequencer *sequencer, const et_strip *last, uint32_t most, et_error *error);

/* Does nothing if no row is open. */
void et_end_window(et_sequencer *sequencer);

#endif
