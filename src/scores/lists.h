/* The part of a sequencer that takes the strips of a list or a table, whose first cell may be the first
 * input. */
#ifndef ET_SCORES_LISTS_H
#define ET_SCORES_LISTS_H

#include "scores/sequencer.h"

/* Takes a copy of a strip that has cells, and returns an et_sequence_status. */
int et_add_to_list(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error);

#endif
