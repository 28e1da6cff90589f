#include "formats/csv/block.h"

/* Takes what lies between a cell's quotes. The scan saw that any other quotes are doubled. */
static et_span undouble_quotes(const et_csv_block *block, et_span cell)
{
    char *copy = block->scratch + (cell.at - block->text - (uint32_t)(block->ends[-1] + 1));
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i += 1 + (cell.at[i] == '"'))
        copy[length++] = cell.at[i];
    return (et_span){copy, length};
}

/* Only some tokens are quoted, in no pattern, so the first loop has no branch. */
static void unquote(const et_csv_block *block, et_span *cells)
{
    char is_roomy[ET_CSV_BLOCK_ROWS]; /* quoted, and long enough to hold a doubled quote */
    size_t rows = block->rows;
    for (size_t i = 0; i < rows; i++) {
        size_t quotes = cells[i].at[0] == '"';
        cells[i].at += quotes;
        cells[i].length -= 2 * quotes;
        is_roomy[i] = (char)(quotes & (cells[i].length >= 2));
    }
    for (const char *next = is_roomy; (next = memchr(next, true, (size_t)(is_roomy + rows - next))); next++) {
        et_span *cell = &cells[next - is_roomy];
        if (memchr(cell->at, '"', cell->length))
            *cell = undouble_quotes(block, *cell);
    }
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
    if (block->has_quotes)
        unquote(block, cells);
}

bool et_csv_get_wholes(const et_csv_block *block, size_t column, bool takes_padding, int64_t *wholes)
{
    const char *text = block->text;
    const uint32_t *ends = block->ends + column;
    size_t rows = block->rows;
    size_t columns = block->columns;
    uint64_t lengths[ET_CSV_BLOCK_ROWS];
    /* A column of other text mostly shows that at once. */
    if (!rows || !et_is_digit(text[(uint32_t)(ends[-1] + 1)]))
        return false;
    for (size_t i = 0; i < rows; i++, ends += columns) {
        uint32_t start = ends[-1] + 1;
        lengths[i] = ends[0] - start;
        memcpy(&wholes[i], text + start, sizeof *wholes);
    }
    return et_read_short_wholes(lengths, rows, takes_padding, wholes);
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
