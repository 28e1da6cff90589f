/* A table as CSV. Any attributes fill the first cell of a last column (formats/native.h). */
#include "base/number.h"
#include "formats/native.h"
#include "formats/write/target.h"
#include "io/atomic.h"
#include "io/csv_field.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct csv_file {
    et_atomic_file file;
    bool is_spent; /* rows went into a pipe, and cannot be taken back */
} csv_file;

typedef struct csv_block {
    et_output rows;
    size_t first_row_length;   /* without its newline */
    et_output names[ET_SLOTS]; /* as fields, for the rows that are being added */
} csv_block;

/* Writes a cell that is not text, and returns its end. */
static char *write_cell(char *at, const et_sheet *sheet, size_t column, et_column_values values,
                        const et_bytes *name, size_t row)
{
    et_column_type type = sheet->columns[column].type;
    if (type == ET_NAMES)
        return (char *)memcpy(at, name->at, name->count) + name->count;
    if (type == ET_RAMPS)
        return at + et_whole_digits(at, values.ramp.first + (uint32_t)row * values.ramp.step);
    if (type == ET_WHOLES) {
        int32_t whole = ((const int32_t *)values.items)[row];
        return whole < 0 ? at : at + et_whole_digits(at, (uint32_t)whole);
    }
    double real = ((const double *)values.items)[row];
    if (sheet->shortens_floats && (float)real == real)
        return at + et_float_digits(at, (float)real);
    return isnan(real) ? at : at + et_shortest_digits(at, real);
}

/* NULL for a column that is not text. */
static const char *text_of_cell(const et_heading *column, et_column_values values, size_t row)
{
    if (column->type == ET_TEXTS)
        return ((const char *const *)values.items)[row];
    if (column->type != ET_TOKENS)
        return NULL;
    const char *text = values.tokens.texts[row];
    return text ? text : et_spelling_of(column->spellings, values.tokens.ids[row]);
}

/* Neighbours in a split's chain are often the same losses, whose digits are then found only once. */
static bool repeats_previous(const et_sheet *sheet, const et_sheet_rows *rows, size_t column)
{
    return column && sheet->columns[column].type == ET_REALS && sheet->columns[column - 1].type == ET_REALS &&
           rows->columns[column].items == rows->columns[column - 1].items;
}

/* room is enough for all of a row but its texts. */
static bool add_row(const et_sheet *sheet, csv_block *block, const et_sheet_rows *rows, size_t row,
                    size_t room)
{
    et_bytes *bytes = &block->rows.bytes;
    if (!et_reserve(bytes, bytes->count + room))
        return false;
    char *at = bytes->at + bytes->count;
    size_t length = 0; /* of the last cell that is not text */
    for (size_t i = 0; i < sheet->column_count; i++) {
        const char *text = text_of_cell(&sheet->columns[i], rows->columns[i], row);
        if (text) {
            bytes->count = (size_t)(at - bytes->at);
            et_put_csv_field(&block->rows, text, strlen(text));
            if (!et_reserve(bytes, bytes->count + room))
                return false;
            at = bytes->at + bytes->count;
        } else if (repeats_previous(sheet, rows, i)) {
            memmove(at, at - length - 1, ET_DIGITS_SIZE);
            at += length;
        } else {
            char *end = write_cell(at, sheet, i, rows->columns[i], &block->names[i].bytes, row);
            length = (size_t)(end - at);
            at = end;
        }
        *at++ = ',';
    }
    /* The last comma stays only if the column of attributes follows. */
    at -= !sheet->needs_attributes;
    if (!block->first_row_length)
        block->first_row_length = (size_t)(at - bytes->at);
    *at++ = '\n';
    bytes->count = (size_t)(at - bytes->at);
    return true;
}

static bool add(const et_sheet *sheet, void *state, const et_sheet_rows *rows)
{
    csv_block *block = state;
    size_t room = sheet->column_count * (ET_DIGITS_SIZE + 1) + 1;
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (sheet->columns[i].type != ET_NAMES)
            continue;
        et_output *name = &block->names[i];
        name->bytes.count = 0;
        et_put_csv_name(name, rows->columns[i].name.text);
        if (name->failed)
            return false;
        room += name->bytes.count;
    }
    for (size_t row = 0; row < rows->count; row++)
        if (!add_row(sheet, block, rows, row, room))
            return false;
    return !block->rows.failed;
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
    et_bytes rows = block->rows.bytes;
    size_t written = csv->file.path ? 0 : block->first_row_length;
    block->rows.bytes.count = block->first_row_length = 0;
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
    free(block->rows.bytes.at);
    for (size_t i = 0; i < ET_SLOTS; i++)
        free(block->names[i].bytes.at);
}

const et_target et_csv_target = {sizeof(csv_file), sizeof(csv_block), add,       write_block,
                                 finish,           abandon,           free_block};
