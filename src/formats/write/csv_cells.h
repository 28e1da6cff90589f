/* The cells of some rows as CSV spells them, made a column at a time so that each loop has one type. */
#ifndef ET_FORMATS_WRITE_CSV_CELLS_H
#define ET_FORMATS_WRITE_CSV_CELLS_H

#include "base/output.h"
#include "formats/write/target.h"

/* The rows are not a power of two, or a row's cells would all compete for one set of the cache. */
enum { ET_CSV_CELL_ROWS = 100, ET_CSV_CELL_SLACK = 32 };

/* A part of the text, which cells may share. */
typedef struct et_csv_cell {
    size_t start, length;
} et_csv_cell;

/* Starts zeroed, and can be used again. */
typedef struct et_csv_cells {
    et_output text; /* ET_CSV_CELL_SLACK bytes can be read from any cell's start */
    et_csv_cell at[ET_SLOTS][ET_CSV_CELL_ROWS]; /* by column and row */
} et_csv_cells;

/* Replaces the cells with those of count rows, from first on. False when memory is short. */
bool et_spell_csv_cells(const et_sheet *sheet, const et_sheet_rows *rows, size_t first, size_t count,
                        et_csv_cells *cells);

#endif
