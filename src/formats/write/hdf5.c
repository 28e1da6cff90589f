/* The native format: a chunked dataset for each field, and the metadata as attributes of the root.
 *
 * Integers are shuffled and deflated, which makes positions nearly free. Scores would shrink by a sixth and
 * read several times slower, so they are stored as they are.
 */
#include "formats/write/hdf5.h"

#include "base/kernels.h"
#include "base/vector.h"
#include "formats/write/hdf5_file.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 256 << 10,
    TEXT_CHUNK_BYTES = 32 << 10,
    TEXT_OVERHEAD = 64, /* at most, for each variable-length item */
    DEFLATE_LEVEL = 1
};

typedef struct field {
    char *name;
    et_type type; /* as given */
    size_t columns;
    size_t item_size; /* as stored */
    size_t chunk_rows, chunk_width;
    hid_t dataset, stored_type;
    uint64_t row, column; /* where the pending items go */
    size_t pending;       /* items */
    et_bytes items;       /* for text, the strings one after another */
} field;

struct et_writer {
    et_hdf5_file file;
    ET_VECTOR(field) fields;
    et_spellings spellings;
    et_bytes shuffled, packed, deflate_memory;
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

static size_t width_of(const field *to)
{
    return ET_MAX(to->columns, 1);
}

static bool is_compressed(const field *to)
{
    return to->type >= ET_INT64 && to->type <= ET_UINT8;
}

static bool create_dataset(et_writer *writer, field *to)
{
    int rank = to->columns ? 2 : 1;
    hid_t space =
        H5Screate_simple(rank, (hsize_t[]){0, to->columns}, (hsize_t[]){H5S_UNLIMITED, to->columns});
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, rank, (hsize_t[]){to->chunk_rows, to->chunk_width});
    H5Pset_obj_track_times(creation, false); /* so that the same scores give the same bytes */
    if (is_compressed(to)) {
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, DEFLATE_LEVEL);
    }
    to->stored_type = et_hdf5_make_type(to->type);
    to->dataset =
        H5Dcreate2(writer->file.id, to->name, to->stored_type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    et_hdf5_release(creation);
    et_hdf5_release(space);
    return to->dataset >= 0;
}

#define SHUFFLE(size)                                                                                        \
    for (size_t i = 0; i < count; i++)                                                                       \
        for (size_t k = 0; k < (size); k++)                                                                  \
    planes[k * count + i] = items[i * (size) + k]

ET_VECTORISED
static void shuffle(char *restrict planes, const char *restrict items, size_t count, size_t size)
{
    if (size == 4)
        SHUFFLE(4);
    else if (size == 8)
        SHUFFLE(8);
    else
        SHUFFLE(size);
}

/* Deflates a whole chunk into writer->packed. ISA-L's memory starts as zeros, since its output depends on
 * what it finds there. */
static bool compress_chunk(et_writer *writer, const field *from)
{
    size_t size = from->items.count, room = 2 * size + ISAL_DEF_MAX_HDR_SIZE;
    if (!et_reserve(&writer->shuffled, size) || !et_reserve(&writer->packed, room) ||
        !et_extend(&writer->deflate_memory, sizeof(struct isal_zstream) + ISAL_DEF_LVL1_DEFAULT))
        return false;
    shuffle(writer->shuffled.at, from->items.at, size / from->item_size, from->item_size);
    struct isal_zstream *stream = (void *)writer->deflate_memory.at;
    isal_deflate_stateless_init(stream);
    stream->level = DEFLATE_LEVEL;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)writer->shuffled.at;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)writer->packed.at;
    stream->avail_out = (uint32_t)room;
    bool is_done = isal_deflate_stateless(stream) == COMP_OK;
    writer->packed.count = stream->total_out;
    return is_done;
}

/* Fills writer->packed with a pointer to each pending string. */
static bool point_at_text(et_writer *writer, const field *from)
{
    if (!et_reserve(&writer->packed, from->pending * sizeof(char *)))
        return false;
    const char **pointers = (const char **)(void *)writer->packed.at, *text = from->items.at;
    for (size_t i = 0; i < from->pending; i++, text += strlen(text) + 1)
        pointers[i] = text;
    return true;
}

static int write_text(et_writer *writer, const field *from, const hsize_t corner[2], const hsize_t sizes[2],
                      et_error *error)
{
    hid_t file = H5Dget_space(from->dataset), memory = H5Screate_simple(from->columns ? 2 : 1, sizes, NULL);
    int status = 0;
    if (H5Sselect_hyperslab(file, H5S_SELECT_SET, corner, NULL, sizes, NULL) < 0 ||
        H5Dwrite(from->dataset, from->stored_type, memory, file, H5P_DEFAULT, writer->packed.at) < 0)
        status = et_hdf5_file_fail(&writer->file, error);
    et_hdf5_release(memory);
    et_hdf5_release(file);
    return status;
}

static int store_chunk(et_writer *writer, field *from, const hsize_t sizes[2], et_error *error)
{
    const et_bytes *chunk = is_compressed(from) ? &writer->packed : &from->items;
    bool is_text = from->type == ET_STRING;
    if (et_hdf5_file_claim(&writer->file,
                           is_text ? 2 * (chunk->count + from->pending * TEXT_OVERHEAD) : chunk->count,
                           error))
        return -1;
    hsize_t corner[] = {from->row, from->column};
    if ((!from->dataset && !create_dataset(writer, from)) ||
        H5Dset_extent(from->dataset, (hsize_t[]){from->row + sizes[0], from->columns}) < 0)
        return et_hdf5_file_fail(&writer->file, error);
    if (is_text)
        return write_text(writer, from, corner, sizes, error);
    return H5Dwrite_chunk(from->dataset, H5P_DEFAULT, 0, corner, chunk->count, chunk->at) < 0
               ? et_hdf5_file_fail(&writer->file, error)
               : 0;
}

/* Writes the pending items, which are a chunk or the start of one. */
static int write_chunk(et_writer *writer, field *from, et_error *error)
{
    size_t columns = ET_MIN(from->chunk_width, width_of(from) - from->column), rows = from->pending / columns;
    if (!from->dataset)
        from->chunk_rows = rows;
    if (from->type != ET_STRING) {
        size_t size = from->chunk_rows * from->chunk_width * from->item_size;
        memset(from->items.at + from->items.count, 0, size - from->items.count);
        from->items.count = size;
    }
    if ((is_compressed(from) && !compress_chunk(writer, from)) ||
        (from->type == ET_STRING && !point_at_text(writer, from)))
        return et_fail_memory(error);

    et_hdf5_enter();
    int status = store_chunk(writer, from, (hsize_t[]){rows, columns}, error);
    et_hdf5_leave();
    from->pending = from->items.count = 0;
    from->column = (from->column + columns) % width_of(from);
    from->row += from->column ? 0 : rows;
    return status;
}

static bool hold_text(field *to, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        size_t size = strlen(text) + 1;
        if (!et_reserve(&to->items, to->items.count + size))
            return false;
        memcpy(to->items.at + to->items.count, text, size);
        to->items.count += size;
    }
    return true;
}

/* Few programs read bfloat16 from HDF5, and float32 holds it exactly. */
static void hold_numbers(field *to, const char *numbers, size_t count)
{
    char *out = to->items.at + to->items.count;
    to->items.count += count * to->item_size;
    if (to->type != ET_BFLOAT16) {
        memcpy(out, numbers, count * to->item_size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint16_t bits;
        memcpy(&bits, numbers + i * sizeof bits, sizeof bits);
        memcpy(out + i * sizeof(uint32_t), &(uint32_t){(uint32_t)bits << 16}, sizeof(uint32_t));
    }
}

static int add_items(et_writer *writer, field *to, const char *items, size_t count, et_error *error)
{
    while (count) {
        size_t full = to->chunk_rows * ET_MIN(to->chunk_width, width_of(to) - to->column);
        size_t step = ET_MIN(count, full - to->pending);
        if (to->type != ET_STRING)
            hold_numbers(to, items, step);
        else if (!hold_text(to, (const char *const *)(const void *)items, step))
            return et_fail_memory(error);
        to->pending += step;
        items += step * et_type_size(to->type);
        count -= step;
        if (to->pending == full && write_chunk(writer, to, error))
            return -1;
    }
    return 0;
}

static field *find_field(const et_writer *writer, const char *name)
{
    for (size_t i = 0; i < writer->fields.count; i++)
        if (!strcmp(writer->fields.at[i].name, name))
            return &writer->fields.at[i];
    return NULL;
}

static field *add_field(et_writer *writer, const et_array *array)
{
    field added = {.name = strdup(array->name), .type = array->type, .columns = array->columns};
    added.item_size = et_type_size(added.type == ET_BFLOAT16 ? ET_FLOAT32 : added.type);
    size_t items = (added.type == ET_STRING ? TEXT_CHUNK_BYTES : CHUNK_BYTES) / added.item_size;
    size_t chunks_a_row = (width_of(&added) + items - 1) / items;
    added.chunk_width = (width_of(&added) + chunks_a_row - 1) / chunks_a_row;
    added.chunk_rows = chunks_a_row > 1 ? 1 : items / added.chunk_width;
    if (added.name && et_reserve(&added.items, CHUNK_BYTES) && et_push(&writer->fields, added))
        return &writer->fields.at[writer->fields.count - 1];
    free(added.name);
    free(added.items.at);
    return NULL;
}

int et_writer_extend(et_writer *writer, const et_array *array, et_error *error)
{
    if (!writer->failure.status) {
        field *to = find_field(writer, array->name);
        if (!to && !(to = add_field(writer, array)))
            et_fail_memory(&writer->failure);
        else
            add_items(writer, to, array->data, array->rows * width_of(to), &writer->failure);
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
    const field *known = find_field(writer, array->name);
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
    for (size_t i = 0; i < writer->fields.count; i++) {
        field *open = &writer->fields.at[i];
        et_hdf5_release(open->dataset);
        et_hdf5_release(open->stored_type);
        open->dataset = open->stored_type = 0;
    }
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
        if (writer->fields.at[i].pending && write_chunk(writer, &writer->fields.at[i], error))
            return -1;
    if (!writer->fields.count || !writer->fields.at[0].dataset) {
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
    for (size_t i = 0; i < writer->fields.count; i++) {
        free(writer->fields.at[i].name);
        free(writer->fields.at[i].items.at);
    }
    free(writer->fields.at);
    et_spellings_free(&writer->spellings);
    free(writer->shuffled.at);
    free(writer->packed.at);
    free(writer->deflate_memory.at);
    free(writer);
}
