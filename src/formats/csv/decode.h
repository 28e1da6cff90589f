/* From the rows of a CSV file to chunks. */
#ifndef ET_FORMATS_CSV_DECODE_H
#define ET_FORMATS_CSV_DECODE_H

#include "formats/csv/table.h"

typedef struct et_csv_file {
    et_csv_table table;
    et_choice choice;
    int id_column; /* that says what each row belongs to, or ET_NO_COLUMN */
    char point;    /* the decimal mark of the lead's first numbers */
    bool lead_takes_truths;
} et_csv_file;

/* An et_format's decode, for an et_csv_file. */
int et_csv_decode(const void *opened, et_piece *piece, const et_sink *sink, et_error *error);

#endif
