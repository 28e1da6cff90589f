/* Splitting CSV text into rows of cells.
 *
 * A vector scan takes the rows whose cells are bare or plainly quoted, and libcsv takes every other row. Both
 * feed one handler.
 */
#ifndef ET_READ_CSV_SPLIT_H
#define ET_READ_CSV_SPLIT_H

#include "core/error.h"
#include "read/span.h"

enum { ET_CSV_MOST_COLUMNS = 1 << 16, ET_CSV_LONGEST_ROW = 16 << 20 };

typedef struct et_csv_dialect {
    char delimiter; /* a space stands for any number of spaces */
    char newline;   /* carriage returns before it are dropped */
    bool is_padded; /* a space follows each delimiter */
    size_t columns; /* 0 if not yet known */
} et_csv_dialect;

/* A row that is not blank. Its cells last until the handler returns. */
typedef struct et_csv_row {
    const et_span *cells;
    size_t count;
    uint32_t line; /* where it starts in the text, from 0 */
} et_csv_row;

typedef struct et_csv_splitter {
    et_csv_dialect dialect;
    /* Anything but 0 stops the split, which returns it. */
    int (*handle)(void *context, const et_csv_row *row);
    void *context;
    bool never_scans; /* leaves every row to libcsv, so that a test can compare the two */

    uint32_t line; /* of the row that stopped the split; else how many lines the text had */
} et_csv_splitter;

int et_csv_split(et_csv_splitter *splitter, et_span text, et_error *error);

/* An et_cutter's whole_units, with a dialect as context. It passes over line ends inside quotes. */
size_t et_csv_whole_rows(const void *context, const char *text, size_t size);

#endif
