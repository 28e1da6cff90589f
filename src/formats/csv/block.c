#include "formats/csv/block.h"

/* The scan saw that a cell which starts with a quote ends with one, and doubles any others. */
static et_span undouble_quotes(const et_csv_block *block, et_span cell)
{
    char *copy = block->scratch + (cell.at - block->text - (uint32_t)(block->ends[-1] + 1));
    size_t length = 0;
    for (size_t i = 1; i + 1 < cell.length; i += 1 + (cell.at[i] == '"'))
        copy[length++] = cell.at[i];
    return (et_span){copy, length};
}

void et_csv_get_column(const et_csv_block *block, size_t column, et_span *cells)
{
    const char *text = block->text;
    const uint32_t *ends = block->ends + column;
    size_t rows = block->rows;
    size_t columns = block->columns;

    for (size_t i = 0; i < rows; i++, ends += columns) {
        uint32_t start = ends[-1] + 1;
        cells[i] = (et_span){text + start, ends[0] - start};
    }
    for (size_t i = 0; block->has_returns && column + 1 == columns && i < rows; i++)
        cells[i] = et_drop_returns(cells[i]);
    for (size_t i = 0; block->is_padded && column && i < rows; i++)
        cells[i] = et_unpad(cells[i]);
    for (size_t i = 0; block->has_quotes && i < rows; i++) {
        if (cells[i].at[0] != '"')
            continue;
        et_span inner = {cells[i].at + 1, cells[i].length - 2};
        cells[i] = memchr(inner.at, '"', inner.length) ? undouble_quotes(block, cells[i]) : inner;
    }
}

et_span et_csv_get_cell(const et_csv_block *block, size_t row, size_t column)
{
    et_csv_block one = *block;
    one.rows = 1;
    one.ends += row * block->columns;
    one.scratch += (uint32_t)(one.ends[-1] - block->ends[-1]);
    et_span cell;
    et_csv_get_column(&one, column, &cell);
    return cell;
}
