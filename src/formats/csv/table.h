/* A CSV file of any columns: its dialect, its header and its rows. */
#ifndef ET_FORMATS_CSV_TABLE_H
#define ET_FORMATS_CSV_TABLE_H

#include "formats/csv/split.h"
#include "formats/text.h"

typedef struct et_csv_table {
    et_text_file text; /* whose pieces hold whole rows, for et_csv_split */
    et_csv_dialect dialect;
    ET_VECTOR(char *) names; /* trimmed; "" for an index column. Rows have at least this many cells */
    uint64_t lines_before;   /* the title and the header */
    et_bytes start;          /* of the file */
    et_span sample;          /* the first rows, inside start */
} et_csv_table;

/* Whether a row that has this name among its cells may be the header. */
typedef bool et_csv_knows_name(const char *name, const void *context);

/* Where no row has a known name, the likeliest header is taken, so that the caller can list its names. Close
 * the table even after a failure. It must not move. */
int et_csv_open(et_csv_table *table, const et_input *input, et_csv_knows_name *knows, const void *context,
                et_error *error);

/* 1 if a row is data, 0 if it is a comment or the header again, and -1 if it has the wrong number of cells.
 * A row of dialect.columns cells with numbers where they belong need not be checked. */
int et_csv_check_row(const et_csv_table *table, const et_csv_row *row, et_error *error);

void et_csv_close(et_csv_table *table);

#endif
