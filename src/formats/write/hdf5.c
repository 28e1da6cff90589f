/* The writer of the native format: a dataset for each field, and the metadata as attributes of the root. */
#include "formats/write/hdf5.h"

#include "formats/write/hdf5_dataset.h"

#include <stdlib.h>
#include <string.h>

struct et_writer {
    et_hdf5_file file;
    ET_VECTOR(et_hdf5_dataset) fields;
    et_spellings spellings;
    et_chunk_memory memory;
    et_error failure; /* once the file is spoilt */
};

et_writer *et_writer_open(const char *path, et_error *error)
{
    et_writer *writer = calloc(1, sizeof *writer);
    et_hdf5_enter();
    int status = writer ? et_hdf5_file_open(&writer->file, path, error) : et_fail_memory(error);
    et_hdf5_leave();
    if (!status)
        return writer;
    et_writer_abandon(writer);
    return NULL;
}

int et_writer_add_attribute(et_writer *writer, const et_attribute *attribute, et_error *error)
{
    const void *value = attribute->text ? (const void *)&attribute->text : &attribute->number;
    et_hdf5_enter();
    int status = et_hdf5_file_set(&writer->file, attribute->name, attribute->text ? ET_STRING : ET_INT64,
                                  value, error);
    et_hdf5_leave();
    return status;
}

static et_hdf5_dataset *find_field(const et_writer *writer, const char *name)
{
    for (size_t i = 0; i < writer->fields.count; i++)
        if (!strcmp(writer->fields.at[i].name, name))
            return &writer->fields.at[i];
    return NULL;
}

/* NULL when memory is short. */
static et_hdf5_dataset *add_field(et_writer *writer, const et_array *array)
{
    et_hdf5_dataset added;
    if (et_hdf5_dataset_start(&added, array, &writer->file, &writer->memory) &&
        et_push(&writer->fields, added))
        return &writer->fields.at[writer->fields.count - 1];
    et_hdf5_dataset_free(&added);
    return NULL;
}

int et_writer_extend(et_writer *writer, const et_array *array, et_error *error)
{
    if (!writer->failure.status) {
        et_hdf5_dataset *to = find_field(writer, array->name);
        if (!to && !(to = add_field(writer, array)))
            et_fail_memory(&writer->failure);
        else
            et_hdf5_dataset_add(to, array->data, array->rows, &writer->failure);
    }
    if (!writer->failure.status)
        return 0;
    *error = writer->failure;
    return -1;
}

static int check_array(const et_writer *writer, const et_array *arrays, size_t index, et_error *error)
{
    const et_array *array = &arrays[index];
    if (!array->name || !*array->name || strchr(array->name, '/') || (unsigned)array->type > ET_STRING ||
        (array->rows && !array->data))
        return et_fail(error, "array %zu needs data, a known type and a name with no '/'", index + 1);
    for (size_t i = 0; i < index; i++)
        if (!strcmp(arrays[i].name, array->name))
            return et_fail(error, "two arrays are named '%s'", array->name);
    const et_hdf5_dataset *known = find_field(writer, array->name);
    if (!writer->fields.count || (known && known->type == array->type && known->columns == array->columns))
        return 0;
    et_fail(error, "'%s' %s the first rows", array->name,
            known ? "has another type or width than in" : "was not in");
    return et_remedy(error, "give the same names, types and widths each time, and pad short rows with NaN");
}

/* Whether this array is the `length` of lists that together hold that many scores. */
static bool is_length_of(const et_array *array, size_t scores)
{
    if (strcmp(array->name, "length") != 0 || array->type != ET_INT64 || array->columns)
        return false;
    const int64_t *lengths = array->data;
    for (size_t i = 0; i < array->rows; i++) {
        if (lengths[i] < 1 || (uint64_t)lengths[i] > scores)
            return false;
        scores -= (size_t)lengths[i];
    }
    return scores == 0;
}

/* An array has as many rows as the first or, if that is a flat array cut into lists, one for each list. */
static int check_rows(const et_array *arrays, size_t count, et_error *error)
{
    const et_array *first = &arrays[0], *lists = first;
    for (size_t i = 1; i < count; i++)
        if (!first->columns && is_length_of(&arrays[i], first->rows))
            lists = &arrays[i];
    for (const et_array *array = arrays; array < arrays + count; array++) {
        if (array->rows != first->rows && array->rows != lists->rows) {
            et_fail(error, "'%s' has %zu rows, but '%s' has %zu", array->name, array->rows, first->name,
                    first->rows);
            return et_remedy(error, "give every array the same number of rows");
        }
    }
    return 0;
}

int et_writer_append(et_writer *writer, const et_array *arrays, size_t count, et_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (check_array(writer, arrays, i, error))
            return -1;
    if (count && check_rows(arrays, count, error))
        return -1;
    if (count < writer->fields.count) {
        et_fail(error, "%zu arrays were given, but the first rows had %zu", count, writer->fields.count);
        return et_remedy(error, "give the same names each time");
    }
    for (size_t i = 0; i < count; i++)
        if (et_writer_extend(writer, &arrays[i], error))
            return -1;
    return 0;
}

int et_writer_spell(et_writer *writer, const et_spelling *spellings, size_t count, et_error *error)
{
    for (const et_spelling *next = spellings; next < spellings + count; next++)
        if (et_add_spelling(&writer->spellings, next->id, (et_span){next->bytes, next->size}, error))
            return -1;
    return 0;
}

/* Without scores a table would pass for the file's first field. */
int et_writer_add_spellings(et_writer *writer, const et_spellings *table, et_error *error)
{
    if (!table->starts.count || !writer->fields.count)
        return 0;
    et_output lines = {0};
    et_put_spelling_lines(&lines, table);
    et_array array = {ET_SPELLINGS_DATASET, lines.bytes.at, ET_UINT8, .rows = lines.bytes.count};
    int status = lines.failed ? et_fail_memory(error) : et_writer_extend(writer, &array, error);
    free(lines.bytes.at);
    return status;
}

static void close_datasets(et_writer *writer)
{
    for (size_t i = 0; i < writer->fields.count; i++)
        et_hdf5_dataset_close(&writer->fields.at[i]);
}

static int complete(et_writer *writer, et_error *error)
{
    if (writer->failure.status) {
        *error = writer->failure;
        return -1;
    }
    if (et_writer_add_spellings(writer, &writer->spellings, error))
        return -1;
    for (size_t i = 0; i < writer->fields.count; i++)
        if (et_hdf5_dataset_flush(&writer->fields.at[i], error))
            return -1;
    if (!writer->fields.count || !writer->fields.at[0].id) {
        et_fail(error, "there are no scores to write");
        return et_in_file(error, writer->file.atomic.path);
    }
    et_hdf5_enter();
    close_datasets(writer);
    int status = et_hdf5_file_seal(&writer->file, error);
    et_hdf5_leave();
    return status ? -1 : et_atomic_commit(&writer->file.atomic, error);
}

int et_writer_finish(et_writer *writer, et_error *error)
{
    int status = complete(writer, error);
    et_writer_abandon(writer);
    return status;
}

void et_writer_abandon(et_writer *writer)
{
    if (!writer)
        return;
    et_hdf5_enter();
    close_datasets(writer);
    et_hdf5_file_abandon(&writer->file);
    et_hdf5_leave();
    for (size_t i = 0; i < writer->fields.count; i++)
        et_hdf5_dataset_free(&writer->fields.at[i]);
    free(writer->fields.at);
    et_spellings_free(&writer->spellings);
    et_chunk_memory_free(&writer->memory);
    free(writer);
}
