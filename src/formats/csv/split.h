/* Splitting CSV text into rows of cells.
 *
 * A vector scan takes well-formed rows, and libcsv every row that it cannot. Both feed the same handlers.
 */
#ifndef ET_FORMATS_CSV_SPLIT_H
#define ET_FORMATS_CSV_SPLIT_H

#include "base/error.h"
#include "formats/csv/block.h"

enum { ET_CSV_MOST_COLUMNS = 1 << 16, ET_CSV_LONGEST_ROW = 16 << 20 };

typedef struct et_csv_dialect {
    char delimiter; /* spaces may align the cells, unless single ones give every column */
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

/* Tests choose the others, to compare them. */
typedef enum et_csv_path { ET_CSV_FASTEST, ET_CSV_NARROW_SCAN, ET_CSV_LIBCSV } et_csv_path;

typedef struct et_csv_splitter {
    et_csv_dialect dialect;
    /* Anything but 0 stops the split, which returns it. */
    int (*handle)(void *context, const et_csv_row *row);
    /* Optional, and faster. Returns how many of the first rows it took, or a negative number that stops the
     * split. The row after those goes to handle. */
    int (*handle_block)(void *context, const et_csv_block *block);
    void *context;
    et_csv_path path;

    uint32_t line; /* of the row that stopped the split; else how many lines the text had */
} et_csv_splitter;

/* If ET_SLACK readable bytes follow the text, as many follow each cell. */
int et_csv_split(et_csv_splitter *splitter, et_span text, et_error *error);

/* An et_cutter's whole_units, with a dialect as context. It passes over line ends inside quotes. */
size_t et_csv_whole_rows(const void *context, const char *text, size_t size);

#endif
