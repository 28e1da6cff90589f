#include "formats/hdf5/storage.h"

#include "base/arena.h"
#include "base/kernels.h"

#include <libdeflate.h>
#include <lzf.h>
#include <stdlib.h>
#include <string.h>

/* What HDF5 keeps in memory for a chunk's entry in its index, and for an item of varying size. */
enum { INDEX_ENTRY_BYTES = 300, VARYING_ITEM_BYTES = 64 };

int et_hdf5_fail_to_read(const et_dataset *dataset, et_error *error)
{
    char reason[256];
    et_fail(error, "cannot read '%s': %s", dataset->name, et_hdf5_reason(reason, sizeof reason));
    if (strstr(reason, "version"))
        return et_remedy(
            error, "it may be in a format newer than HDF5 %d.%d reads: write it without libver='latest'",
            H5_VERS_MAJOR, H5_VERS_MINOR);
    return et_remedy(error, "if the file is damaged or incomplete, copy or write it again");
}

int et_hdf5_fail_unwritten(const et_dataset *dataset, uint64_t row, et_error *error)
{
    et_fail(error, "'%s' was never written here, so the file is incomplete", dataset->name);
    (void)et_place(error, "row %llu", (unsigned long long)row + 1);
    return et_remedy(error, "the program that wrote it may have died: run it again, or resize the dataset to "
                            "the rows that were written");
}

/* Puts a row and a column on the dataset's own axes. */
static void to_axes(const et_dataset *dataset, uint64_t row, uint64_t column, uint64_t other, hsize_t axes[3])
{
    axes[0] = row;
    axes[1] = axes[2] = other;
    axes[dataset->width_axis] = column;
}

/* The stored size of the chunk that starts at a row and column, or 0 if it was never written. */
static uint64_t stored_size(const et_dataset *dataset, uint64_t row, uint64_t column, hsize_t corner[3])
{
    const et_hdf5_dataset *stored = dataset->state;
    hsize_t size = 0;
    to_axes(dataset, row, column, 0, corner);
    return H5Dget_chunk_storage_size(stored->id, corner, &size) < 0 ? 0 : size;
}

/* Short rows may leave chunks at their right unwritten. A writer that dies leaves whole rows so. */
static int check_hole(const et_dataset *dataset, uint64_t row, uint64_t column, et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    if (column && (dataset->may_have_holes || stored->fill_is_nan))
        return 0;
    return et_hdf5_fail_unwritten(dataset, row, error);
}

static size_t chunk_size(const et_dataset *dataset)
{
    return dataset->tile_rows * dataset->tile_width * dataset->item_size;
}

int et_hdf5_fail_damaged(const et_dataset *dataset, et_error *error)
{
    et_fail(error, "a chunk of '%s' is damaged", dataset->name);
    return et_remedy(error, "copy or write the file again");
}

/* From release 2.0 on, HDF5 asks how much room there is. */
static herr_t read_stored_chunk(hid_t dataset, const hsize_t corner[3], uint32_t *skipped, void *bytes,
                                size_t size)
{
#if H5_VERSION_GE(2, 0, 0)
    size_t needed = size;
    herr_t status = H5Dread_chunk2(dataset, H5P_DEFAULT, corner, skipped, bytes, &needed);
    return needed == size ? status : -1;
#else
    (void)size;
    return H5Dread_chunk(dataset, H5P_DEFAULT, corner, skipped, bytes);
#endif
}

/* Reads into work->packed, whose count is 0 for a hole, or straight into `place` if there is one. */
static int read_chunk(const et_dataset *dataset, uint64_t row, uint64_t column, char *place,
                      uint32_t *skipped, et_workspace *work, et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    hsize_t corner[3];
    int status = 0;
    et_hdf5_enter();
    work->packed.count = stored_size(dataset, row, column, corner);
    if (!work->packed.count)
        status = check_hole(dataset, row, column, error);
    else if (place ? work->packed.count != chunk_size(dataset) : work->packed.count > 2 * ET_MOST_CHUNK_BYTES)
        status = et_hdf5_fail_damaged(dataset, error);
    else if (!place && !et_reserve(&work->packed, work->packed.count))
        status = et_fail_memory(error);
    else if (read_stored_chunk(stored->id, corner, skipped, place ? place : work->packed.at,
                               work->packed.count) < 0)
        status = et_hdf5_fail_to_read(dataset, error);
    et_hdf5_leave();
    return status;
}

#define UNSHUFFLE(size)                                                                                      \
    for (size_t i = 0; i < count; i++)                                                                       \
        for (size_t k = 0; k < (size); k++)                                                                  \
    out[i * (size) + k] = planes[k * plane_size + i]

/* Byte k of each item lies in plane k. */
ET_VECTORISED
static void unshuffle(char *restrict out, const char *restrict planes, size_t plane_size, size_t count,
                      size_t size)
{
    if (size == 2)
        UNSHUFFLE(2);
    else if (size == 4)
        UNSHUFFLE(4);
    else if (size == 8)
        UNSHUFFLE(8);
    else
        UNSHUFFLE(size);
}

static bool decompress(const et_hdf5_dataset *stored, const et_workspace *work, size_t size)
{
    const et_bytes *packed = &work->packed;
    if (stored->is_lzf)
        return lzf_decompress(packed->at, (unsigned)packed->count, work->plain.at, (unsigned)size) == size;
    return libdeflate_zlib_decompress(work->inflater, packed->at, packed->count, work->plain.at, size,
                                      NULL) == LIBDEFLATE_SUCCESS;
}

/* Points to the bytes of the chunk in work->packed, which may still be shuffled. */
static int unpack(const et_dataset *dataset, uint32_t skipped, et_workspace *work, const char **chunk,
                  et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    size_t size = chunk_size(dataset);
    bool is_compressed = stored->stage_bit[ET_STAGE_COMPRESS] & ~skipped;
    if (!work->inflater)
        work->inflater = libdeflate_alloc_decompressor();
    if (!work->inflater || (is_compressed && !et_reserve(&work->plain, size)))
        return et_fail_memory(error);
    if (is_compressed ? !decompress(stored, work, size) : work->packed.count != size)
        return et_hdf5_fail_damaged(dataset, error);
    *chunk = is_compressed ? work->plain.at : work->packed.at;
    return 0;
}

static void fill_rows(const et_dataset *dataset, char *out, size_t stride, size_t rows, size_t columns)
{
    const et_hdf5_dataset *stored = dataset->state;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < columns * dataset->item_size; i++)
            out[row * stride + i] = dataset->type == ET_STRING ? 0 : stored->fill[i % dataset->item_size];
}

/* Loads the part of the chunk at (top, left) that lies in part. */
static int load_chunk(const et_dataset *dataset, uint64_t top, uint64_t left, et_rectangle part, char *out,
                      size_t stride, et_workspace *work, et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    size_t size = dataset->item_size;
    uint64_t row = ET_MAX(top, part.row), column = ET_MAX(left, part.column);
    uint64_t rows = ET_MIN(top + dataset->tile_rows, part.row + part.rows) - row;
    uint64_t columns = ET_MIN(left + dataset->tile_width, part.column + part.columns) - column;
    out += (row - part.row) * stride + (column - part.column) * size;
    bool fits_as_it_is = !stored->has_filters && rows * columns * size == chunk_size(dataset) &&
                         (rows == 1 || stride == columns * size);
    uint32_t skipped = 0;
    if (read_chunk(dataset, top, left, fits_as_it_is ? out : NULL, &skipped, work, error))
        return -1;
    if (!work->packed.count) {
        fill_rows(dataset, out, stride, rows, columns);
        return 0;
    }
    if (fits_as_it_is)
        return 0;
    const char *chunk = NULL;
    if (unpack(dataset, skipped, work, &chunk, error))
        return et_place(error, "row %llu", (unsigned long long)top + 1);
    /* Rows that follow one another on both sides are copied as one. */
    if (columns == dataset->tile_width && stride == columns * size) {
        columns *= rows;
        rows = 1;
    }
    size_t item = (row - top) * dataset->tile_width + column - left;
    for (size_t i = 0; i < rows; i++, item += dataset->tile_width) {
        if (stored->stage_bit[ET_STAGE_SHUFFLE] & ~skipped)
            unshuffle(out + i * stride, chunk + item, chunk_size(dataset) / size, columns, size);
        else
            memcpy(out + i * stride, chunk + item * size, columns * size);
    }
    return 0;
}

static int load_chunks(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
                       et_workspace *work, et_error *error)
{
    uint64_t height = dataset->tile_rows, width = dataset->tile_width;
    for (uint64_t top = part.row / height * height; top < part.row + part.rows; top += height)
        for (uint64_t left = part.column / width * width; left < part.column + part.columns; left += width)
            if (load_chunk(dataset, top, left, part, out, stride, work, error))
                return -1;
    return 0;
}

/* HDF5 would hand back its fill value for a chunk that is missing. */
static int check_chunks(const et_dataset *dataset, et_rectangle part, et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    uint64_t height = dataset->tile_rows, width = dataset->tile_width;
    hsize_t corner[3];
    if (!stored->is_chunked)
        return 0;
    for (uint64_t top = part.row / height * height; top < part.row + part.rows; top += height)
        for (uint64_t left = part.column / width * width; left < part.column + part.columns; left += width)
            if (!stored_size(dataset, top, left, corner) && check_hole(dataset, top, left, error))
                return -1;
    return 0;
}

/* Reads a rectangle through the library into rows that are `stride` items apart. */
static int read_slab(const et_dataset *dataset, et_rectangle part, hid_t transfer, void *out, size_t stride,
                     et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    if (check_chunks(dataset, part, error))
        return -1;
    hsize_t corner[3], sizes[3];
    to_axes(dataset, part.row, part.column, 0, corner);
    to_axes(dataset, part.rows, stride, 1, sizes);
    hid_t memory = H5Screate_simple(ET_MAX(stored->rank, 1), sizes, NULL), file = H5Dget_space(stored->id);
    to_axes(dataset, part.rows, part.columns, 1, sizes);
    int status = 0;
    if (memory < 0 || file < 0 ||
        H5Sselect_hyperslab(memory, H5S_SELECT_SET, (hsize_t[3]){0}, NULL, sizes, NULL) < 0 ||
        (stored->rank && H5Sselect_hyperslab(file, H5S_SELECT_SET, corner, NULL, sizes, NULL) < 0) ||
        H5Dread(stored->id, stored->item_type, memory, file, transfer, out) < 0)
        status = et_hdf5_fail_to_read(dataset, error);
    et_hdf5_release(memory);
    et_hdf5_release(file);
    return status;
}

static int load_slab(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
                     et_workspace *work, et_error *error)
{
    (void)work;
    et_hdf5_enter();
    int status = read_slab(dataset, part, H5P_DEFAULT, out, stride / dataset->item_size, error);
    et_hdf5_leave();
    return status;
}

static bool append(et_bytes *bytes, const void *more, size_t size)
{
    if (!et_reserve(bytes, bytes->count + size))
        return false;
    if (size)
        memcpy(bytes->at + bytes->count, more, size);
    bytes->count += size;
    return true;
}

/* Copies the items into the slice. Those that were never read are NULL. */
static bool take_items(const et_dataset *dataset, const void *items, size_t count, et_slice *slice)
{
    bool has_room = true;
    for (size_t i = 0; i < count; i++) {
        if (dataset->is_ragged) {
            hvl_t row = ((const hvl_t *)items)[i];
            size_t length = row.p ? row.len : 0;
            has_room = has_room && append(&slice->items, row.p, length * dataset->item_size) &&
                       et_push(&slice->lengths, (int64_t)length);
        } else {
            const char *text = ((char *const *)items)[i];
            has_room = has_room && append(&slice->text, text ? text : "", text ? strlen(text) + 1 : 1);
        }
    }
    return has_room;
}

static void *take_from_arena(size_t size, void *arena)
{
    return et_arena_take(arena, size, 1);
}

static void leave_to_arena(void *item, void *arena)
{
    (void)item;
    (void)arena;
}

/* Left to itself, HDF5 calls malloc for each item and clears a megabyte for each read. */
static hid_t transfer_to_arena(const et_hdf5_dataset *stored, et_arena *arena)
{
    enum { CONVERSION_BYTES = 16 << 10 };
    /* The buffer must hold a whole record, whose texts take twice the room in the file. */
    hid_t record = H5Dget_type(stored->id), transfer = H5Pcreate(H5P_DATASET_XFER);
    size_t room = CONVERSION_BYTES + 2 * H5Tget_size(record);
    et_hdf5_release(record);
    if (H5Pset_buffer(transfer, room, NULL, NULL) >= 0 &&
        H5Pset_vlen_mem_manager(transfer, take_from_arena, arena, leave_to_arena, arena) >= 0)
        return transfer;
    et_hdf5_release(transfer);
    return -1;
}

static int read_varying(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                        et_error *error)
{
    size_t size = dataset->is_ragged ? sizeof(hvl_t) : sizeof(char *);
    char *items = calloc(count, size);
    if (!items)
        return et_fail_memory(error);
    et_arena arena = {0};
    slice->items.count = 0;
    et_hdf5_enter();
    hid_t transfer = transfer_to_arena(dataset->state, &arena);
    int status = transfer < 0 ? et_fail_memory(error) : 0;
    for (size_t done = 0; !status && done < count;) {
        uint64_t item = first + done, left = count - done, width = dataset->width;
        et_rectangle part = {item / width, 1, item % width, ET_MIN(left, width - item % width)};
        if (part.columns == width)
            part.rows = left / width;
        status = read_slab(dataset, part, transfer, items + done * size, part.columns, error);
        done += part.rows * part.columns;
    }
    et_hdf5_release(transfer);
    et_hdf5_leave();
    if (!status && !take_items(dataset, items, count, slice))
        status = et_fail_memory(error);
    et_arena_free(&arena);
    free(items);
    if (dataset->is_ragged)
        slice->count = slice->items.count / dataset->item_size;
    return status;
}

const et_storage et_hdf5_chunks = {
    .load = load_chunks, .bytes_a_tile = INDEX_ENTRY_BYTES, .most_bytes = 16 << 20};
const et_storage et_hdf5_slabs = {
    .load = load_slab, .bytes_a_tile = 1 << 20, .most_bytes = ET_CHUNK_CACHE_BYTES};
const et_storage et_hdf5_varying = {
    .read_varying = read_varying, .bytes_a_tile = VARYING_ITEM_BYTES, .most_bytes = 2 << 20};
