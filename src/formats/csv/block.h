/* Rows that the vector scan has indexed, and the cells in them. */
#ifndef ET_FORMATS_CSV_BLOCK_H
#define ET_FORMATS_CSV_BLOCK_H

#include "base/span.h"

/* Rows that have the same number of cells. Some may be blank. */
typedef struct et_csv_block {
    size_t rows;
    const uint32_t *lines; /* where each row starts */

    /* For the functions below. */
    size_t columns;
    const char *text;
    const uint32_t *ends; /* where each cell's separator is in text; ends[-1] is the one before the first */
    char *scratch;        /* as long as the rows */
    bool has_quotes, has_returns, is_padded;
} et_csv_block;

enum { ET_CSV_BLOCK_ROWS = 256 };

/* Fills cells with one column of the block's rows. */
void et_csv_get_column(const et_csv_block *block, size_t column, et_span *cells);

/* Reads a column whose cells are all up to 8 bare digits, as most columns of whole numbers are. False for any
 * other. takes_padding is as for et_read_short_wholes. */
bool et_csv_get_wholes(const et_csv_block *block, size_t column, bool takes_padding, int64_t *wholes);

et_span et_csv_get_cell(const et_csv_block *block, size_t row, size_t column);

static inline et_span et_drop_returns(et_span cell)
{
    while (cell.length && cell.at[cell.length - 1] == '\r')
        cell.length--;
    return cell;
}

static inline et_span et_unpad(et_span cell)
{
    size_t is_padded = cell.length && cell.at[0] == ' ';
    return (et_span){cell.at + is_padded, cell.length - is_padded};
}

#endif
