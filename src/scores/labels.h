/* Turning the items of a column of names, such as doc, into a batch's labels. */
#ifndef ET_SCORES_LABELS_H
#define ET_SCORES_LABELS_H

#include "scores/batch.h"
#include "scores/cells.h"

/* Appends the label of a cell's item and gives its index, or ET_NO_LABEL where the item is missing. */
int et_make_label(et_cells *cells, et_field field, size_t list, size_t cell, et_batch *batch, uint32_t *label,
                  et_error *error);

/* Appends a label for each of a table's cells from first up to *end, which it lowers to the first whose item
 * is missing. The field has an item for every cell. */
int et_make_labels(et_cells *cells, et_field field, size_t first, size_t *end, et_batch *batch,
                   et_error *error);

#endif
