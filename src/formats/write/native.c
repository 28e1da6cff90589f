/* A table in the native format: a dataset for each column, of the narrowest type that loses nothing.
 *
 * Text is slow to repeat for every row. So unless all names are numbers, they are stored once for each list
 * of rows that share them, beside its length.
 */
#include "formats/native.h"
#include "base/index.h"
#include "base/kernels.h"
#include "base/output.h"
#include "formats/write/hdf5.h"
#include "formats/write/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIFFERENT_TEXTS = 1 << 21 };

#define NO_ID UINT32_MAX

typedef struct native_types {
    uint32_t doubles; /* a bit for each column that float32 cannot hold */
    bool has_lists;
} native_types;

typedef struct native_file {
    bool is_started;
    et_writer *writer; /* NULL if the sheet has a receiver */
    native_types types;
    et_index texts;                 /* the hashes of those in ET_TEXTS_DATASET */
    ET_VECTOR(uint32_t) text_of_id; /* 1 more than its index there, or 0 until it is needed */
    /* The last list, which later blocks may lengthen. */
    et_output names;
    int64_t length;
} native_file;

/* Strings lie one after another, each with its NUL. */
typedef struct native_block {
    native_types needs;
    size_t row_count;
    et_output items[ET_SLOTS]; /* doubles, strings or 32-bit numbers; names are here only as numbers */
    et_output floats[ET_SLOTS];
    et_output names; /* of each list in turn */
    et_integers lengths;
    et_output texts; /* of the tokens that have no id, whose items are NO_ID */
} native_block;

/* Returns whether nothing was lost. */
ET_VECTORISED
static bool shorten(float *restrict out, const double *restrict reals, size_t count)
{
    int64_t differs = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (float)reals[i];
        differs |= (out[i] != reals[i]) & !isnan(reals[i]);
    }
    return !differs;
}

ET_VECTORISED
static void put_ramp(et_output *out, uint32_t first, uint32_t step, size_t count)
{
    uint32_t *numbers = (void *)et_put_room(out, count * sizeof *numbers);
    if (!numbers)
        return;
    for (size_t i = 0; i < count; i++)
        numbers[i] = first + (uint32_t)i * step;
}

static void put_string(et_output *out, const char *text)
{
    et_put_bytes(out, text, strlen(text) + 1);
}

static void add_reals(native_block *block, size_t column, const double *reals, size_t count)
{
    et_put_bytes(&block->items[column], (const char *)reals, count * sizeof *reals);
    float *floats = (void *)et_put_room(&block->floats[column], count * sizeof *floats);
    if (floats && !shorten(floats, reals, count))
        block->needs.doubles |= 1U << column;
}

static void add_tokens(native_block *block, size_t column, et_column_values values, size_t count)
{
    uint32_t *ids = (void *)et_put_room(&block->items[column], count * sizeof *ids);
    for (size_t row = 0; ids && row < count; row++) {
        const char *text = values.tokens.texts[row];
        ids[row] = text ? NO_ID : values.tokens.ids[row];
        if (text)
            put_string(&block->texts, text);
    }
}

static void add_column(native_block *block, size_t column, et_column_type type, const et_sheet_rows *rows)
{
    et_output *out = &block->items[column];
    et_column_values values = rows->columns[column];
    switch (type) {
    case ET_REALS:
        add_reals(block, column, values.items, rows->count);
        break;
    case ET_WHOLES:
        et_put_bytes(out, values.items, rows->count * sizeof(int32_t));
        break;
    case ET_TEXTS:
        for (size_t row = 0; row < rows->count; row++)
            put_string(out, ((const char *const *)values.items)[row]);
        break;
    case ET_TOKENS:
        add_tokens(block, column, values, rows->count);
        break;
    case ET_RAMPS:
        put_ramp(out, values.ramp.first, values.ramp.step, rows->count);
        break;
    case ET_NAMES:
        put_string(&block->names, values.name.text);
        block->needs.has_lists |= !values.name.is_number;
        if (!block->needs.has_lists)
            put_ramp(out, (uint32_t)strtol(values.name.text, NULL, 10), 0, rows->count);
        break;
    }
}

static bool add(const et_sheet *sheet, void *state, const et_sheet_rows *rows)
{
    native_block *block = state;
    for (size_t column = 0; column < sheet->column_count; column++) {
        add_column(block, column, sheet->columns[column].type, rows);
        if (block->items[column].failed || block->floats[column].failed)
            return false;
    }
    block->row_count += rows->count;
    return !block->names.failed && !block->texts.failed && et_push(&block->lengths, (int64_t)rows->count);
}

static int hand_over(const et_sheet *sheet, const et_array *array, et_error *error)
{
    if (!sheet->receiver(sheet->receiver_user, array))
        return 0;
    et_error_set_cause(error, ET_ERROR_CANCELLED, "cancelled");
    return -1;
}

static int extend(const et_sheet *sheet, native_file *file, const char *name, const void *items, et_type type,
                  size_t count, et_error *error)
{
    const et_array array = {name, items, type, count, 0};
    if (!count)
        return 0;
    return sheet->receiver ? hand_over(sheet, &array, error) : et_writer_extend(file->writer, &array, error);
}

static int start_file(const et_sheet *sheet, native_file *file, et_error *error)
{
    file->is_started = true;
    if (sheet->receiver)
        return hand_over(sheet, NULL, error);
    file->writer = et_writer_open(sheet->path, error);
    return file->writer ? 0 : -1;
}

static const char *next_string(const char *text)
{
    return text + strlen(text) + 1;
}

static int write_strings(const et_sheet *sheet, native_file *file, const char *name, const char *text,
                         size_t count, et_error *error)
{
    for (size_t i = 0; i < count; i++, text = next_string(text))
        if (extend(sheet, file, name, (const void *)&text, ET_STRING, 1, error))
            return -1;
    return 0;
}

static int end_list(const et_sheet *sheet, native_file *file, et_error *error)
{
    if (!file->length)
        return 0;
    const char *name = file->names.bytes.at;
    for (const et_heading *column = sheet->columns; column < sheet->columns + sheet->column_count; column++) {
        if (column->type != ET_NAMES)
            continue;
        if (write_strings(sheet, file, column->name, name, 1, error))
            return -1;
        name = next_string(name);
    }
    return extend(sheet, file, "length", &file->length, ET_INT64, 1, error);
}

static int write_lists(const et_sheet *sheet, native_file *file, const native_block *block, et_error *error)
{
    const char *end = block->names.bytes.at;
    for (size_t list = 0; list < block->lengths.count; list++) {
        const char *names = end;
        for (size_t column = 0; column < sheet->column_count; column++)
            if (sheet->columns[column].type == ET_NAMES)
                end = next_string(end);
        size_t size = (size_t)(end - names);
        if (size != file->names.bytes.count || memcmp(names, file->names.bytes.at, size) != 0) {
            if (end_list(sheet, file, error))
                return -1;
            file->length = 0;
            file->names.bytes.count = 0;
            et_put_bytes(&file->names, names, size);
            if (file->names.failed)
                return et_fail_memory(error);
        }
        file->length += block->lengths.at[list];
    }
    return 0;
}

/* Adds the text to the dataset of texts, unless it is there. */
static int index_text(const et_sheet *sheet, native_file *file, const char *text, uint32_t *index,
                      et_error *error)
{
    size_t known = file->texts.keys.count;
    *index = et_index_add(&file->texts, et_hash_text(text, strlen(text)));
    if (*index == ET_NO_INDEX)
        return et_fail_memory(error);
    if (*index == MOST_DIFFERENT_TEXTS) {
        et_fail(error, "the tokens have more than %d different texts", MOST_DIFFERENT_TEXTS);
        return et_remedy(error, "write CSV");
    }
    return *index == known ? write_strings(sheet, file, ET_TEXTS_DATASET, text, 1, error) : 0;
}

/* Turns the column's ids into indices, in place. */
static int write_tokens(const et_sheet *sheet, native_file *file, const native_block *block, size_t column,
                        et_error *error)
{
    const et_heading *heading = &sheet->columns[column];
    if (!et_extend(&file->text_of_id, heading->spellings->starts.count))
        return et_fail_memory(error);
    uint32_t *items = (void *)block->items[column].bytes.at;
    const char *own_text = block->texts.bytes.at;
    for (uint32_t *item = items; item < items + block->row_count; item++) {
        uint32_t id = *item;
        if (id == NO_ID) {
            if (index_text(sheet, file, own_text, item, error))
                return -1;
            own_text = next_string(own_text);
        } else if (file->text_of_id.at[id]) {
            *item = file->text_of_id.at[id] - 1;
        } else {
            if (index_text(sheet, file, et_spelling_of(heading->spellings, id), item, error))
                return -1;
            file->text_of_id.at[id] = *item + 1;
        }
    }
    return extend(sheet, file, heading->name, items, ET_INT32, block->row_count, error);
}

static int write_column(const et_sheet *sheet, native_file *file, et_heading heading,
                        const native_block *block, size_t column, et_error *error)
{
    const char *items = block->items[column].bytes.at;
    size_t count = block->row_count;
    switch (heading.type) {
    case ET_REALS:
        if (file->types.doubles & 1U << column)
            return extend(sheet, file, heading.name, items, ET_FLOAT64, count, error);
        return extend(sheet, file, heading.name, block->floats[column].bytes.at, ET_FLOAT32, count, error);
    case ET_TEXTS:
        return write_strings(sheet, file, heading.name, items, count, error);
    case ET_TOKENS:
        return write_tokens(sheet, file, block, column, error);
    case ET_RAMPS:
        return extend(sheet, file, heading.name, items, ET_UINT32, count, error);
    case ET_NAMES:
        return file->types.has_lists ? 0 : extend(sheet, file, heading.name, items, ET_INT32, count, error);
    default:
        return extend(sheet, file, heading.name, items, ET_INT32, count, error);
    }
}

static et_write_status write_block(const et_sheet *sheet, void *state, void *block_state, et_error *error)
{
    native_file *file = state;
    native_block *block = block_state;
    bool widens =
        block->needs.doubles & ~file->types.doubles || block->needs.has_lists > file->types.has_lists;
    file->types.doubles |= block->needs.doubles;
    file->types.has_lists |= block->needs.has_lists;
    if (widens && file->is_started)
        return ET_WRITE_AGAIN;
    if (!file->is_started && start_file(sheet, file, error))
        return ET_WRITE_FAILED;
    if (file->types.has_lists && write_lists(sheet, file, block, error))
        return ET_WRITE_FAILED;
    for (size_t column = 0; column < sheet->column_count; column++) {
        if (write_column(sheet, file, sheet->columns[column], block, column, error))
            return ET_WRITE_FAILED;
        block->items[column].bytes.count = block->floats[column].bytes.count = 0;
    }
    block->row_count = block->names.bytes.count = block->lengths.count = block->texts.bytes.count = 0;
    return ET_WRITTEN;
}

static int finish(const et_sheet *sheet, void *state, et_error *error)
{
    native_file *file = state;
    if (end_list(sheet, file, error))
        return -1;
    if (sheet->receiver)
        return 0;
    for (size_t i = 0; i < sheet->attribute_count; i++)
        if (et_writer_add_attribute(file->writer, &sheet->attributes[i], error))
            return -1;
    if (sheet->spellings && et_writer_add_spellings(file->writer, sheet->spellings, error))
        return -1;
    et_writer *writer = file->writer;
    file->writer = NULL;
    return et_writer_finish(writer, error);
}

static void abandon(void *state)
{
    native_file *file = state;
    et_writer_abandon(file->writer);
    free(file->names.bytes.at);
    et_index_free(&file->texts);
    free(file->text_of_id.at);
    *file = (native_file){.types = file->types};
}

static void free_block(void *state)
{
    native_block *block = state;
    for (size_t column = 0; column < ET_SLOTS; column++) {
        free(block->items[column].bytes.at);
        free(block->floats[column].bytes.at);
    }
    free(block->names.bytes.at);
    free(block->lengths.at);
    free(block->texts.bytes.at);
}

const et_target et_native_target = {
    sizeof(native_file), sizeof(native_block), add, write_block, finish, abandon, free_block};
