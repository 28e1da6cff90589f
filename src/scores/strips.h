/* Dividing a chunk's cells into strips, by their lists, masks, documents, positions and contexts. */
#ifndef ET_SCORES_STRIPS_H
#define ET_SCORES_STRIPS_H

#include "scores/batch.h"
#include "scores/cells.h"

/* Adds the strips of the batch's last cells, which are the chunk's. The masks must have been read.
 *
 * Beside what a request accepts, the chunk may give pos or context for each list. It is then that of the
 * list's first cell, and rises by one with each. */
int et_add_strips(et_cells *cells, et_batch *batch, et_error *error);

#endif
