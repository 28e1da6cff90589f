/* Finding the rows of the window layout that need not be taken one by one.
 *
 * Most rows of most dumps are regular: full of ordinary losses that no mask hides, in the document and domain
 * of the row before, and a steady distance on from it. They share a strip (ET_MORE_ROWS).
 */
#ifndef ET_SCORES_REGULAR_ROWS_H
#define ET_SCORES_REGULAR_ROWS_H

#include "scores/batch.h"
#include "scores/cells.h"

/* Whether the chunk's rows all have one width, and say nothing of a cell but its value and its masks. */
bool et_may_have_regular_rows(const et_cells *cells);

/* How many regular rows follow a row of such a chunk, whose cells are the batch's last. That row and those up
 * to end have one document and domain. */
size_t et_count_regular_rows(const et_cells *cells, const et_batch *batch, size_t row, size_t end);

#endif
