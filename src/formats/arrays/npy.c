#include "formats/arrays/npy.h"

#include "base/kernels.h"
#include "base/text.h"
#include "formats/arrays/arrays.h"

#include <limits.h>
#include <stdlib.h>

enum {
    BAND_ROWS = 1040, /* not a power of two, at which the columns would evict each other from the cache */
    READ_BYTES = 256 << 10,
    SHORT_COLUMN_BYTES = 4096
};

/* Turns columns that start column_stride bytes apart into rows that start row_stride bytes apart. */
static void transpose(char *rows, size_t row_stride, const char *columns, size_t column_stride,
                      et_rectangle shape, size_t size)
{
    for (size_t row = 0; row < shape.rows; row++)
        for (size_t column = 0; column < shape.columns; column++)
            memcpy(rows + row * row_stride + column * size, columns + column * column_stride + row * size,
                   size);
}

int et_npy_load_fortran(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
                        et_workspace *work, et_error *error)
{
    size_t size = dataset->item_size;
    bool reads_whole = dataset->rows * size <= SHORT_COLUMN_BYTES;
    size_t column_bytes = (reads_whole ? dataset->rows : part.rows) * size;
    size_t most = ET_MAX(1, READ_BYTES / column_bytes);
    if (!et_reserve(&work->plain, most * column_bytes))
        return et_fail_memory(error);
    for (uint64_t done = 0; done < part.columns; done += most) {
        et_rectangle shape = {.rows = part.rows, .columns = ET_MIN(most, part.columns - done)};
        size_t reads = reads_whole ? 1 : shape.columns;
        for (size_t i = 0; i < reads; i++) {
            uint64_t item = (part.column + done + i) * dataset->rows + (reads_whole ? 0 : part.row);
            if (dataset->storage->read_bytes(dataset, dataset->offset + item * size,
                                             work->plain.at + i * column_bytes,
                                             shape.columns / reads * column_bytes, error))
                return -1;
        }
        transpose(out + done * size, stride, work->plain.at + (reads_whole ? part.row * size : 0),
                  column_bytes, shape, size);
    }
    return 0;
}

static int read_in_place(const et_dataset *dataset, uint64_t offset, char *out, size_t size, et_error *error)
{
    return et_read_at(dataset->request->input, out, size, offset, error);
}

int et_npy_read_header(et_npy_header *header, const char *head, size_t size, const et_dataset *dataset,
                       et_error *error)
{
    if (et_npy_parse(header, head, size))
        return 0;
    if (*dataset->name)
        et_fail(error, "the header of the array '%s' is damaged", dataset->name);
    else
        et_fail(error, "the .npy header is damaged");
    return et_remedy(error, "copy or write the file again");
}

static bool find_type(char kind, size_t size, et_type *type)
{
    static const char kinds[] = {
        [ET_FLOAT64] = 'f', [ET_FLOAT32] = 'f', [ET_FLOAT16] = 'f', [ET_INT64] = 'i',
        [ET_INT32] = 'i',   [ET_INT16] = 'i',   [ET_INT8] = 'i',    [ET_UINT64] = 'u',
        [ET_UINT32] = 'u',  [ET_UINT16] = 'u',  [ET_UINT8] = 'u'};
    for (*type = 0; *type < sizeof kinds; ++*type)
        if (kinds[*type] == (kind == 'b' ? 'u' : kind) && et_type_size(*type) == size)
            return true;
    *type = ET_STRING;
    return kind == 'S' || kind == 'U';
}

static int describe_items(const et_npy_member *items, et_dataset *dataset, et_error *error)
{
    const char *name = *dataset->name ? dataset->name : "the array";
    if (items->kind == 'O') {
        et_fail(error, "%s holds Python objects, which are pickled and cannot be read without running code",
                name);
        return et_remedy(error,
                         "save ragged scores as flat values plus lengths and text with astype(str), or "
                         "load the file in Python and pass it to earlytok.convert");
    }
    dataset->item_size = items->item_size;
    dataset->text_form = items->kind == 'U' ? ET_TEXT_UTF32 : ET_TEXT_PADDED;
    dataset->is_swapped = items->order == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    if (items->kind == 'V' && items->item_size == 2)
        return et_dataset_take_as_bfloat16(dataset, error);
    if (find_type(items->kind, items->item_size, &dataset->type))
        return 0;
    et_fail(error, "%s has the type %c%zu, which is neither a plain number nor text", name, items->kind,
            dataset->item_size);
    return et_remedy(error, "save it as float16, float32, float64 or integers");
}

int et_npy_describe(const et_npy_header *header, uint64_t total_size, et_dataset *dataset, et_error *error)
{
    static const et_storage fortran = {.load = et_npy_load_fortran, .read_bytes = read_in_place};
    if (header->member_count)
        dataset->item_size = header->items.item_size;
    else if (describe_items(&header->items, dataset, error))
        return -1;
    if (et_dataset_set_shape(dataset, header->items.rank, header->items.sizes, error))
        return -1;
    if (header->is_fortran && dataset->rows > 1 && dataset->width > 1) {
        dataset->storage = &fortran;
        dataset->tile_rows = BAND_ROWS;
        dataset->tile_width = 1;
    }

    dataset->offset = header->size;
    uint64_t size = dataset->offset + dataset->rows * dataset->width * dataset->item_size;
    if (size == total_size)
        return 0;
    et_fail(error, "the array %s %llu bytes, but its header describes %llu",
            total_size < size ? "is incomplete: it has" : "is followed by more data: it has",
            (unsigned long long)total_size, (unsigned long long)size);
    return et_remedy(error, "%s",
                     total_size < size ? "copy or write the file again"
                                       : "save each array in a file of its own, and give their folder");
}

int et_npy_list_members(const et_npy_header *header, et_span path, uint64_t tag, et_listing *listing,
                        et_error *error)
{
    for (size_t i = 0; i < header->member_count; i++) {
        et_npy_member member;
        et_npy_find_member(header, i, &member);
        char whole[PATH_MAX];
        et_format_into(whole, sizeof whole, "%.*s%s%s", (int)path.length, path.at, path.length ? "/" : "",
                       member.name);
        if (et_listing_add(listing, whole, strlen(whole), tag + (i + 1) * ET_NPY_MEMBER_TAG, error))
            return -1;
    }
    return 0;
}

int et_npy_pick_member(const et_npy_header *header, uint64_t tag, et_dataset *dataset, et_error *error)
{
    uint64_t number = tag / ET_NPY_MEMBER_TAG;
    if (!number && !header->member_count)
        return 0;
    if (!number || number > header->member_count) {
        et_fail(error, "'%s' holds records, but the first arrays in the file do not", dataset->name);
        return et_remedy(error, "save each member of the records as an array of its own");
    }
    et_dataset *records = malloc(sizeof *records);
    if (!records)
        return et_fail_memory(error);
    et_npy_member member;
    et_npy_find_member(header, number - 1, &member);
    *records = *dataset;
    *dataset = (et_dataset){records->request, records->name, .offset = member.offset, .records = records,
                            .repeats = 1};

    uint64_t sizes[2 * ET_NPY_MOST_RANK];
    memcpy(sizes, header->items.sizes, (size_t)header->items.rank * sizeof *sizes);
    for (int axis = 0; axis < member.rank; axis++) {
        sizes[header->items.rank + axis] = member.sizes[axis];
        dataset->repeats *= member.sizes[axis];
    }
    if (describe_items(&member, dataset, error))
        return -1;
    return et_dataset_set_shape(dataset, header->items.rank + member.rank, sizes, error);
}

static bool recognises(const et_head *head)
{
    return et_span_starts_with((et_span){head->bytes, head->size}, ET_NPY_MAGIC);
}

static int list(void *state, et_listing *listing, et_error *error)
{
    et_npy_header *header = state;
    char head[ET_NPY_HEAD_SIZE];
    size_t size = ET_MIN(sizeof head, listing->request->input->size);
    if (et_read_at(listing->request->input, head, size, 0, error) ||
        et_npy_read_header(header, head, size, &(et_dataset){.name = ""}, error))
        return -1;
    if (header->member_count)
        return et_npy_list_members(header, (et_span){"", 0}, 0, listing, error);
    return et_listing_add(listing, "", 0, 0, error);
}

static int describe(void *header, uint64_t tag, et_dataset *dataset, et_error *error)
{
    if (et_npy_describe(header, dataset->request->input->size, dataset, error))
        return -1;
    return et_npy_pick_member(header, tag, dataset, error);
}

static int open_npy(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    static const et_container container = {"NumPy .npy", sizeof(et_npy_header), list, describe, NULL, NULL};
    return et_arrays_open(&container, request, offer, reader, error);
}

const et_format et_npy_format = ET_ARRAYS_FORMAT(recognises, open_npy);
