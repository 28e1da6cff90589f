/* Copying the fields that go with each score, such as its token, from a chunk to a batch. */
#ifndef ET_SCORES_CARRIED_H
#define ET_SCORES_CARRIED_H

#include "scores/batch.h"
#include "scores/cells.h"

/* Fills every carried field of the batch's last cells, which are the chunk's. The masks must have been read.
 */
int et_carry_fields(et_cells *cells, et_batch *batch, et_error *error);

#endif
