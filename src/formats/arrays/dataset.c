#include "formats/arrays/dataset.h"

#include "base/kernels.h"
#include "formats/arrays/blocks.h"
#include "io/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITEM_BYTES = 1 << 16 };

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
        return et_remedy(error, "save shorter text");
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
    if (dataset->input->keys->dtype != ET_DTYPE_BFLOAT16) {
        et_fail(error, "the array '%s' holds 16-bit items that are not marked as floats", dataset->name);
        return et_remedy(error, "add dtype=bfloat16 if they are bfloat16, or save them as float32");
    }
    dataset->type = ET_BFLOAT16;
    return 0;
}

int et_dataset_start(et_dataset *dataset, et_error *error)
{
    if (!dataset->storage || !dataset->storage->load || !dataset->rows || !dataset->width)
        return 0;
    dataset->blocks = et_blocks_new(dataset);
    return dataset->blocks ? 0 : et_fail_memory(error);
}

void et_dataset_close(et_dataset *dataset)
{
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

static int copy_items(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                      et_workspace *work, et_error *error)
{
    size_t size = count * dataset->item_size;
    if (!et_reserve(&slice->items, size))
        return et_fail_memory(error);
    if (dataset->blocks)
        return et_blocks_read(dataset->blocks, first, count, slice->items.at, work, error);
    return et_read_at(dataset->input, slice->items.at, size, dataset->offset + first * dataset->item_size,
                      error);
}

/* Reads a little at a time, since fixed-width text is mostly padding. */
static int read_fixed_text(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                           et_workspace *work, et_error *error)
{
    size_t most = 4 * (size_t)MOST_ITEM_BYTES / dataset->item_size;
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

static int point_at_text(et_slice *slice, et_error *error)
{
    if (!et_reserve(&slice->items, slice->count * sizeof(const char *)))
        return et_fail_memory(error);
    const char **pointers = (const char **)(void *)slice->items.at, *text = slice->text.at;
    for (size_t i = 0; i < slice->count; i++, text += strlen(text) + 1)
        pointers[i] = text;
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
    if (dataset->memory) {
        slice->at = (const char *)dataset->memory + first * dataset->item_size;
        return 0;
    }
    bool is_text = dataset->type == ET_STRING;
    int status;
    if (dataset->storage && dataset->storage->read_varying)
        status = dataset->storage->read_varying(dataset, first, count, slice, error);
    else
        status = (is_text ? read_fixed_text : copy_items)(dataset, first, count, slice, work, error);
    if (status || (is_text && point_at_text(slice, error)))
        return -1;
    if (!is_text && dataset->is_swapped)
        swap_bytes(slice->items.at, slice->count, dataset->item_size);
    slice->at = slice->items.at;
    return 0;
}

static void floats_to_integers(const char *bytes, et_type type, size_t count, int64_t *out)
{
    double values[256];
    for (size_t done = 0; done < count; done += ET_LENGTH(values)) {
        size_t step = ET_MIN(ET_LENGTH(values), count - done);
        et_widen(values, bytes + done * et_type_size(type), type, step, 1, INFINITY);
        for (size_t i = 0; i < step; i++) {
            bool is_whole = fabs(values[i]) < 0x1p63 && values[i] == (double)(int64_t)values[i];
            out[done + i] = is_whole ? (int64_t)values[i] : ET_NOT_WHOLE;
        }
    }
}

#define TO_INTEGERS(stored_type)                                                                             \
    for (size_t i = 0; i < count; i++) {                                                                     \
        stored_type stored;                                                                                  \
        memcpy(&stored, bytes + i * sizeof stored, sizeof stored);                                           \
        out[i] = (int64_t)stored;                                                                            \
    }                                                                                                        \
    break

ET_VECTORISED
static void to_integers(const char *restrict bytes, et_type type, size_t count, int64_t *restrict out)
{
    // clang-format off
    switch (type) {
    case ET_INT64: case ET_UINT64: TO_INTEGERS(int64_t);
    case ET_INT32: TO_INTEGERS(int32_t);
    case ET_INT16: TO_INTEGERS(int16_t);
    case ET_INT8: TO_INTEGERS(int8_t);
    case ET_UINT32: TO_INTEGERS(uint32_t);
    case ET_UINT16: TO_INTEGERS(uint16_t);
    case ET_UINT8: TO_INTEGERS(uint8_t);
    case ET_STRING: for (size_t i = 0; i < count; i++) out[i] = ET_NOT_WHOLE; break;
    default: floats_to_integers(bytes, type, count, out);
    }
    // clang-format on
}

void et_slice_integers(const et_slice *slice, size_t first, size_t count, int64_t *out)
{
    if (count)
        to_integers(slice->at + first * et_type_size(slice->type), slice->type, count, out);
}

void et_slice_free(et_slice *slice)
{
    free(slice->items.at);
    free(slice->text.at);
    free(slice->lengths.at);
}

void et_workspace_free(et_workspace *work)
{
    free(work->packed.at);
    free(work->plain.at);
    free(work->inflater);
}
