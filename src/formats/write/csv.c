/* A table as CSV. Any attributes fill the first cell of a last column (formats/native.h). */
#include "formats/native.h"
#include "formats/write/csv_cells.h"
#include "io/atomic.h"

#include <stdlib.h>
#include <string.h>

typedef struct csv_file {
    et_atomic_file file;
    bool is_spent; /* rows went into a pipe, and cannot be taken back */
} csv_file;

typedef struct csv_block {
    et_bytes rows;
    size_t first_row_length; /* without its newline */
    et_csv_cells cells;
} csv_block;

/* Most cells are short, and a copy of a known size needs no call. Both sides have room for it. */
static inline void copy_cell(char *to, const char *from, size_t length)
{
    if (length <= ET_CSV_CELL_SLACK)
        memcpy(to, from, ET_CSV_CELL_SLACK);
    else
        memcpy(to, from, length);
}

/* Appends the first count rows of the cells. False when memory is short. */
static bool join_cells(const et_sheet *sheet, csv_block *block, size_t count)
{
    const et_csv_cells *cells = &block->cells;
    size_t columns = sheet->column_count, size = count * (columns + 1) + ET_CSV_CELL_SLACK;
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < count; row++)
            size += cells->at[column][row].length;
    if (!et_reserve(&block->rows, block->rows.count + size))
        return false;
    const char *text = cells->text.bytes.at;
    char *at = block->rows.at + block->rows.count;
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column < columns; column++) {
            et_csv_cell cell = cells->at[column][row];
            copy_cell(at, text + cell.start, cell.length);
            at += cell.length;
            *at++ = ',';
        }
        /* The last comma stays only if the column of attributes follows. */
        at -= !sheet->needs_attributes;
        if (!block->first_row_length)
            block->first_row_length = (size_t)(at - block->rows.at);
        *at++ = '\n';
    }
    block->rows.count = (size_t)(at - block->rows.at);
    return true;
}

static bool add(const et_sheet *sheet, void *state, const et_sheet_rows *rows)
{
    csv_block *block = state;
    for (size_t first = 0; first < rows->count; first += ET_CSV_CELL_ROWS) {
        size_t count = ET_MIN(rows->count - first, ET_CSV_CELL_ROWS);
        if (!et_spell_csv_cells(sheet, rows, first, count, &block->cells) || !join_cells(sheet, block, count))
            return false;
    }
    return true;
}

static void put_header(et_output *out, const et_sheet *sheet)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        et_print(out, "%s%s", i ? "," : "", sheet->columns[i].name);
    et_put(out, sheet->needs_attributes ? "," ET_METADATA_COLUMN "\n" : "\n");
}

static void put_attribute(et_output *out, const et_attribute *attribute)
{
    et_print(out, "%s=", attribute->name);
    if (!attribute->text) {
        et_print(out, "%lld", (long long)attribute->number);
        return;
    }
    for (const char *at = attribute->text; *at; at++) {
        bool is_reserved = (unsigned char)*at <= ' ' || strchr("%&\",;|\x7f", *at);
        et_print(out, is_reserved ? "%%%02X" : "%c", (unsigned char)*at);
    }
}

/* Writes all that comes before the first row's newline. */
static int start_file(const et_sheet *sheet, csv_file *csv, et_span first_row, et_error *error)
{
    if (csv->is_spent) {
        et_fail(error, "the dump has to be read again in another order, which a pipe cannot take");
        return et_remedy(error, "write to a file");
    }
    if (et_atomic_open(&csv->file, sheet->path, error))
        return -1;
    csv->is_spent = !csv->file.temporary;
    et_output start = {0};
    put_header(&start, sheet);
    et_put_bytes(&start, first_row.at, first_row.length);
    for (size_t i = 0; sheet->needs_attributes && i < sheet->attribute_count; i++) {
        et_put(&start, i ? "&" : "");
        put_attribute(&start, &sheet->attributes[i]);
    }
    int status = start.failed ? et_fail_memory(error)
                              : et_atomic_write(&csv->file, start.bytes.at, start.bytes.count, error);
    free(start.bytes.at);
    return status;
}

static et_write_status write_block(const et_sheet *sheet, void *file, void *state, et_error *error)
{
    csv_file *csv = file;
    csv_block *block = state;
    et_bytes rows = block->rows;
    size_t written = csv->file.path ? 0 : block->first_row_length;
    block->rows.count = block->first_row_length = 0;
    if (!rows.count)
        return ET_WRITTEN;
    if (!csv->file.path && start_file(sheet, csv, (et_span){rows.at, written}, error))
        return ET_WRITE_FAILED;
    return et_atomic_write(&csv->file, rows.at + written, rows.count - written, error) ? ET_WRITE_FAILED
                                                                                       : ET_WRITTEN;
}

static int finish(const et_sheet *sheet, void *file, et_error *error)
{
    (void)sheet;
    return et_atomic_commit(&((csv_file *)file)->file, error);
}

static void abandon(void *file)
{
    et_atomic_abandon(&((csv_file *)file)->file);
}

static void free_block(void *state)
{
    csv_block *block = state;
    free(block->rows.at);
    free(block->cells.text.bytes.at);
}

const et_target et_csv_target = {sizeof(csv_file), sizeof(csv_block), add,       write_block,
                                 finish,           abandon,           free_block};
