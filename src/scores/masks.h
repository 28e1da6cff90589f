/* Which cells are not scores: what masks, labels, lengths and the edges of packed documents say. */
#ifndef ET_SCORES_MASKS_H
#define ET_SCORES_MASKS_H

#include "scores/cells.h"

/* Fills the cells' states and position_ids. */
int et_read_masks(et_cells *cells, et_error *error);

/* Where the cells from first that are in the same state end, looking no further than end. */
size_t et_equal_states_end(const et_cells *cells, size_t first, size_t end);

/* Reads a list's `length`, which the chunk must have, as it stands. */
int et_read_length(et_cells *cells, size_t list, size_t first_cell, int64_t *length, et_error *error);

#endif
