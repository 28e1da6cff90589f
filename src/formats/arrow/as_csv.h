/* A small Parquet or Arrow table as CSV, for the reader of tables that people more often type. */
#ifndef ET_FORMATS_ARROW_AS_CSV_H
#define ET_FORMATS_ARROW_AS_CSV_H

#include "io/source.h"

/* If the input is such a table, closes it and puts a temporary file of its plain columns in its place. */
int et_arrow_replace_with_csv(et_input *input, et_error *error);

#endif
