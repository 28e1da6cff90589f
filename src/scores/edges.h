/* The steps that the sequencer takes in every layout.
 *
 * They work on a copy of a strip, and take cells off its front as they find what they are. Those that return
 * int give an et_sequence_status. */
#ifndef ET_SCORES_EDGES_H
#define ET_SCORES_EDGES_H

#include "scores/sequencer.h"

int et_ask_for_restart(et_sequencer *sequencer, int pos_offset);

/* Returns whether the strip is padding at the left of its row, as its kind or left= says. Hiding only the
 * first input says nothing of padding. */
bool et_is_left_padding(et_sequencer *sequencer, const et_strip *strip, bool holds_first_input);

/* For the first score after a left edge that is ambiguous. */
int et_refuse_bare_mask(const et_arrival *arrival, et_error *error);

void et_take_off_first_input(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip);

/* Drops invalid cells, as invalid=skip asks. counted is how many positions they use up. */
int et_skip_cells(et_sequencer *sequencer, uint64_t count, uint64_t counted, et_error *error);

/* Scores follow the zeros that were dropped last, so those were masks and use up positions. */
int et_pass_dropped_zeros(et_sequencer *sequencer, et_error *error);

/* Takes a strip that holds scores, or ought to. */
int et_add_values(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error);

/* Whether the file puts the strip at 0, and is not known to count from another base. */
bool et_is_at_position_0(const et_sequencer *sequencer, const et_strip *strip);

#endif
