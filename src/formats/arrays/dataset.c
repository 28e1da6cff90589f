#include "formats/arrays/dataset.h"

#include "base/kernels.h"
#include "formats/arrays/blocks.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITEM_BYTES = 1 << 16, STEP_BYTES = 4 * MOST_ITEM_BYTES };

int et_dataset_set_shape(et_dataset *dataset, int rank, const uint64_t *sizes, et_error *error)
{
    if (rank > 3 || (rank == 3 && sizes[1] != 1 && sizes[2] != 1)) {
        if (*dataset->name)
            et_fail(error, "the array '%s' has %d dimensions", dataset->name, rank);
        else
            et_fail(error, "the array has %d dimensions", rank);
        return et_remedy(error, "save only each target token's score, as [rows, positions]");
    }
    dataset->rank = ET_MIN(rank, 2);
    dataset->width_axis = rank == 3 && sizes[1] == 1 ? 2 : 1;
    dataset->rows = rank ? sizes[0] : 1;
    dataset->width = rank > 1 ? sizes[dataset->width_axis] : 1;

    int64_t bytes;
    if (!dataset->item_size || dataset->item_size > MOST_ITEM_BYTES) {
        et_fail(error, "the items of '%s' take %zu bytes, and the limit is 1 to %d", dataset->name,
                dataset->item_size, MOST_ITEM_BYTES);
        return et_remedy(error, "save shorter text, or each member of a record as an array of its own");
    }
    if (__builtin_mul_overflow(ET_MAX(dataset->rows, 1), ET_MAX(dataset->width, 1), &bytes) ||
        __builtin_mul_overflow(bytes, 2 * dataset->item_size, &bytes)) {
        et_fail(error, "the array '%s' has an impossible size", dataset->name);
        return et_remedy(error, "the file is damaged: copy or write it again");
    }
    return 0;
}

int et_dataset_take_as_bfloat16(et_dataset *dataset, et_error *error)
{
    if (!dataset->request->takes_bfloat16) {
        et_fail(error, "the array '%s' holds 16-bit items that are not marked as floats", dataset->name);
        return et_remedy(error, "add dtype=bfloat16 if they are bfloat16, or save them as float32");
    }
    dataset->type = ET_BFLOAT16;
    return 0;
}

int et_dataset_start(et_dataset *dataset, et_error *error)
{
    if (dataset->records)
        dataset = dataset->records;
    if (dataset->verify && !dataset->request->is_glance && dataset->verify(dataset, error))
        return -1;
    if (!dataset->storage || !dataset->storage->load || !dataset->rows || !dataset->width)
        return 0;
    dataset->blocks = et_blocks_new(dataset);
    return dataset->blocks ? 0 : et_fail_memory(error);
}

void et_dataset_add_costs(const et_dataset *dataset, et_offer *offer)
{
    if (dataset->records)
        dataset = dataset->records;
    if (!dataset->storage)
        return;
    offer->seeks_slowly |= dataset->storage->is_sequential;
    uint64_t tiles = dataset->rows * dataset->width / ET_MAX(dataset->tile_rows * dataset->tile_width, 1) + 1;
    offer->cache_size += ET_MIN(tiles * dataset->storage->bytes_a_tile, dataset->storage->most_bytes);
    if (!dataset->blocks)
        return;
    offer->cache_size += et_blocks_size(dataset->blocks);
    offer->block_size += et_block_size(dataset->blocks);
}

void et_dataset_close(et_dataset *dataset)
{
    if (dataset->records)
        et_dataset_close(dataset->records);
    free(dataset->records);
    et_blocks_free(dataset->blocks);
    if (dataset->free_state)
        dataset->free_state(dataset->state);
    *dataset = (et_dataset){0};
}

#define SWAP(bits)                                                                                           \
    for (size_t i = 0; i < count; i++)                                                                       \
    ((uint##bits##_t *)items)[i] = __builtin_bswap##bits(((uint##bits##_t *)items)[i])

ET_VECTORISED
static void swap_bytes(void *items, size_t count, size_t size)
{
    if (size == 2)
        SWAP(16);
    else if (size == 4)
        SWAP(32);
    else if (size == 8)
        SWAP(64);
}

static char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        code = 0xfffd;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static char *put_fixed_text(char *out, const char *item, const et_dataset *dataset)
{
    if (dataset->text_form == ET_TEXT_PADDED) {
        size_t length = strnlen(item, dataset->item_size);
        return (char *)memcpy(out, item, length) + length;
    }
    for (size_t i = 0; i < dataset->item_size; i += sizeof(uint32_t)) {
        uint32_t code;
        memcpy(&code, item + i, sizeof code);
        if (!code)
            break;
        out = put_utf8(out, dataset->is_swapped ? __builtin_bswap32(code) : code);
    }
    return out;
}

static int copy_stored(const et_dataset *dataset, uint64_t first, size_t count, et_bytes *out,
                       et_workspace *work, et_error *error)
{
    size_t size = count * dataset->item_size;
    if (!et_reserve(out, size))
        return et_fail_memory(error);
    if (dataset->blocks)
        return et_blocks_read(dataset->blocks, first, count, out->at, work, error);
    return et_read_at(dataset->request->input, out->at, size, dataset->offset + first * dataset->item_size,
                      error);
}

static int pick_from_records(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                             et_workspace *work, et_error *error)
{
    size_t size = dataset->item_size, record_size = dataset->records->item_size;
    if (!et_reserve(&slice->items, count * size))
        return et_fail_memory(error);
    uint64_t record = first / dataset->repeats, skipped = first % dataset->repeats;
    uint64_t end = (first + count - 1) / dataset->repeats + 1;
    char *out = slice->items.at;
    for (size_t step; record < end; record += step) {
        step = ET_MIN(STEP_BYTES / record_size, end - record);
        if (copy_stored(dataset->records, record, step, &slice->records, work, error))
            return -1;
        for (size_t i = 0; i < step; i++, skipped = 0) {
            size_t taken = ET_MIN(dataset->repeats - skipped, count);
            memcpy(out, slice->records.at + i * record_size + dataset->offset + skipped * size, taken * size);
            out += taken * size;
            count -= taken;
        }
    }
    return 0;
}

static int copy_items(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                      et_workspace *work, et_error *error)
{
    return dataset->records ? pick_from_records(dataset, first, count, slice, work, error)
                            : copy_stored(dataset, first, count, &slice->items, work, error);
}

/* Reads a little at a time, since fixed-width text is mostly padding. */
static int read_fixed_text(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                           et_workspace *work, et_error *error)
{
    size_t most = STEP_BYTES / dataset->item_size;
    for (size_t done = 0; done < count; done += most) {
        size_t step = ET_MIN(most, count - done);
        if (copy_items(dataset, first + done, step, slice, work, error))
            return -1;
        if (!et_reserve(&slice->text, slice->text.count + step * (dataset->item_size + 1)))
            return et_fail_memory(error);
        char *out = slice->text.at + slice->text.count;
        for (size_t i = 0; i < step; i++) {
            out = put_fixed_text(out, slice->items.at + i * dataset->item_size, dataset);
            *out++ = '\0';
        }
        slice->text.count = (size_t)(out - slice->text.at);
    }
    return 0;
}

/* The texts lie one after another in the slice, unless the caller's memory has pointers to them. */
static int make_spans(et_slice *slice, const char *const *pointers, et_error *error)
{
    if (!et_reserve(&slice->items, slice->count * sizeof(et_span)))
        return et_fail_memory(error);
    et_span *spans = (et_span *)(void *)slice->items.at;
    const char *next = slice->text.at;
    for (size_t i = 0; i < slice->count; i++) {
        if (pointers)
            next = pointers[i] ? pointers[i] : "";
        spans[i] = (et_span){next, strlen(next)};
        next += spans[i].length + 1;
    }
    slice->at = spans;
    return 0;
}

int et_dataset_read(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                    et_workspace *work, et_error *error)
{
    slice->type = dataset->type;
    slice->count = count;
    slice->text.count = slice->lengths.count = 0;
    if (!count)
        return 0;
    bool is_text = dataset->type == ET_STRING;
    if (dataset->memory) {
        slice->at = (const char *)dataset->memory + first * dataset->item_size;
        return is_text ? make_spans(slice, slice->at, error) : 0;
    }
    int status;
    if (dataset->storage && dataset->storage->read_varying)
        status = dataset->storage->read_varying(dataset, first, count, slice, error);
    else
        status = (is_text ? read_fixed_text : copy_items)(dataset, first, count, slice, work, error);
    if (status)
        return -1;
    if (is_text)
        return make_spans(slice, NULL, error);
    if (dataset->is_swapped)
        swap_bytes(slice->items.at, slice->count, dataset->item_size);
    slice->at = slice->items.at;
    return 0;
}

void et_slice_free(et_slice *slice)
{
    free(slice->items.at);
    free(slice->text.at);
    free(slice->records.at);
    free(slice->lengths.at);
}

void et_workspace_free(et_workspace *work)
{
    free(work->packed.at);
    free(work->plain.at);
    libdeflate_free_decompressor(work->inflater);
}
