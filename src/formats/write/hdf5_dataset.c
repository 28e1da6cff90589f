#include "formats/write/hdf5_dataset.h"

#include "base/kernels.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 256 << 10,
    TEXT_CHUNK_BYTES = 32 << 10,
    TEXT_OVERHEAD = 64, /* at most, for each variable-length item */
    DEFLATE_LEVEL = 1
};

static size_t width_of(const et_hdf5_dataset *to)
{
    return ET_MAX(to->columns, 1);
}

static bool is_compressed(const et_hdf5_dataset *to)
{
    return to->type >= ET_INT64 && to->type <= ET_UINT8;
}

static bool create_dataset(et_hdf5_dataset *to)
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
    to->id = H5Dcreate2(to->file->id, to->name, to->stored_type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    et_hdf5_release(creation);
    et_hdf5_release(space);
    return to->id >= 0;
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

/* Deflates a whole chunk into the packed memory. ISA-L's memory starts as zeros, since its output depends on
 * what it finds there. */
static bool compress_chunk(const et_hdf5_dataset *from)
{
    et_chunk_memory *memory = from->memory;
    size_t size = from->items.count, room = 2 * size + ISAL_DEF_MAX_HDR_SIZE;
    if (!et_reserve(&memory->shuffled, size) || !et_reserve(&memory->packed, room) ||
        !et_extend(&memory->deflating, sizeof(struct isal_zstream) + ISAL_DEF_LVL1_DEFAULT))
        return false;
    shuffle(memory->shuffled.at, from->items.at, size / from->item_size, from->item_size);
    struct isal_zstream *stream = (void *)memory->deflating.at;
    isal_deflate_stateless_init(stream);
    stream->level = DEFLATE_LEVEL;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)memory->shuffled.at;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)memory->packed.at;
    stream->avail_out = (uint32_t)room;
    bool is_done = isal_deflate_stateless(stream) == COMP_OK;
    memory->packed.count = stream->total_out;
    return is_done;
}

/* Fills the packed memory with a pointer to each pending string. */
static bool point_at_text(const et_hdf5_dataset *from)
{
    if (!et_reserve(&from->memory->packed, from->pending * sizeof(char *)))
        return false;
    const char **pointers = (const char **)(void *)from->memory->packed.at, *text = from->items.at;
    for (size_t i = 0; i < from->pending; i++, text += strlen(text) + 1)
        pointers[i] = text;
    return true;
}

static int write_text(const et_hdf5_dataset *from, const hsize_t corner[2], const hsize_t sizes[2],
                      et_error *error)
{
    hid_t file = H5Dget_space(from->id), memory = H5Screate_simple(from->columns ? 2 : 1, sizes, NULL);
    int status = 0;
    if (H5Sselect_hyperslab(file, H5S_SELECT_SET, corner, NULL, sizes, NULL) < 0 ||
        H5Dwrite(from->id, from->stored_type, memory, file, H5P_DEFAULT, from->memory->packed.at) < 0)
        status = et_hdf5_file_fail(from->file, error);
    et_hdf5_release(memory);
    et_hdf5_release(file);
    return status;
}

static int store_chunk(et_hdf5_dataset *from, const hsize_t sizes[2], et_error *error)
{
    const et_bytes *chunk = is_compressed(from) ? &from->memory->packed : &from->items;
    bool is_text = from->type == ET_STRING;
    if (et_hdf5_file_claim(
            from->file, is_text ? 2 * (chunk->count + from->pending * TEXT_OVERHEAD) : chunk->count, error))
        return -1;
    hsize_t corner[] = {from->row, from->column};
    if ((!from->id && !create_dataset(from)) ||
        H5Dset_extent(from->id, (hsize_t[]){from->row + sizes[0], from->columns}) < 0)
        return et_hdf5_file_fail(from->file, error);
    if (is_text)
        return write_text(from, corner, sizes, error);
    return H5Dwrite_chunk(from->id, H5P_DEFAULT, 0, corner, chunk->count, chunk->at) < 0
               ? et_hdf5_file_fail(from->file, error)
               : 0;
}

/* Writes the pending items, which are a chunk or the start of one. */
static int write_chunk(et_hdf5_dataset *from, et_error *error)
{
    size_t columns = ET_MIN(from->chunk_width, width_of(from) - from->column), rows = from->pending / columns;
    if (!from->id)
        from->chunk_rows = rows;
    if (from->type != ET_STRING) {
        size_t size = from->chunk_rows * from->chunk_width * from->item_size;
        memset(from->items.at + from->items.count, 0, size - from->items.count);
        from->items.count = size;
    }
    if ((is_compressed(from) && !compress_chunk(from)) || (from->type == ET_STRING && !point_at_text(from)))
        return et_fail_memory(error);

    et_hdf5_enter();
    int status = store_chunk(from, (hsize_t[]){rows, columns}, error);
    et_hdf5_leave();
    from->pending = from->items.count = 0;
    from->column = (from->column + columns) % width_of(from);
    from->row += from->column ? 0 : rows;
    return status;
}

static bool hold_text(et_hdf5_dataset *to, const char *const *texts, size_t count)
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
static void hold_numbers(et_hdf5_dataset *to, const char *numbers, size_t count)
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

int et_hdf5_dataset_add(et_hdf5_dataset *to, const void *data, size_t rows, et_error *error)
{
    const char *items = data;
    for (size_t count = rows * width_of(to); count;) {
        size_t full = to->chunk_rows * ET_MIN(to->chunk_width, width_of(to) - to->column);
        size_t step = ET_MIN(count, full - to->pending);
        if (to->type != ET_STRING)
            hold_numbers(to, items, step);
        else if (!hold_text(to, (const char *const *)(const void *)items, step))
            return et_fail_memory(error);
        to->pending += step;
        items += step * et_type_size(to->type);
        count -= step;
        if (to->pending == full && write_chunk(to, error))
            return -1;
    }
    return 0;
}

int et_hdf5_dataset_flush(et_hdf5_dataset *dataset, et_error *error)
{
    return dataset->pending ? write_chunk(dataset, error) : 0;
}

bool et_hdf5_dataset_start(et_hdf5_dataset *dataset, const et_array *array, et_hdf5_file *file,
                           et_chunk_memory *memory)
{
    *dataset = (et_hdf5_dataset){file, memory, strdup(array->name), array->type, .columns = array->columns};
    dataset->item_size = et_type_size(array->type == ET_BFLOAT16 ? ET_FLOAT32 : array->type);
    size_t items = (array->type == ET_STRING ? TEXT_CHUNK_BYTES : CHUNK_BYTES) / dataset->item_size;
    size_t chunks_a_row = (width_of(dataset) + items - 1) / items;
    dataset->chunk_width = (width_of(dataset) + chunks_a_row - 1) / chunks_a_row;
    dataset->chunk_rows = chunks_a_row > 1 ? 1 : items / dataset->chunk_width;
    return dataset->name && et_reserve(&dataset->items, CHUNK_BYTES);
}

void et_hdf5_dataset_close(et_hdf5_dataset *dataset)
{
    et_hdf5_release(dataset->id);
    et_hdf5_release(dataset->stored_type);
    dataset->id = dataset->stored_type = 0;
}

void et_hdf5_dataset_free(et_hdf5_dataset *dataset)
{
    free(dataset->name);
    free(dataset->items.at);
}

void et_chunk_memory_free(et_chunk_memory *memory)
{
    free(memory->shuffled.at);
    free(memory->packed.at);
    free(memory->deflating.at);
}
