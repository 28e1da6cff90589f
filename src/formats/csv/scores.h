/* From the rows of a CSV file to a batch of scores. */
#ifndef ET_FORMATS_CSV_SCORES_H
#define ET_FORMATS_CSV_SCORES_H

#include "formats/csv/table.h"

typedef struct et_csv_scores {
    et_csv_table table;
    int column[ET_FIELDS]; /* or -1 */
    int value_column;
    char point; /* the decimal mark of the first scores */
    bool has_token_text;
    bool mask_is_labels; /* the loss mask's column is transformers' labels, where -100 hides a row */
    bool counts_rows;    /* contexts come from counting rows, so none may be hidden */
} et_csv_scores;

/* An et_format's decode, for an et_csv_scores. */
int et_csv_decode(const void *file, et_piece *piece, et_batch *batch, et_error *error);

#endif
