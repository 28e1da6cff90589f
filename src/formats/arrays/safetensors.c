/* safetensors: the size of a JSON header, the header, then each tensor's little-endian items. */
#include "base/kernels.h"
#include "base/text.h"
#include "formats/arrays/arrays.h"
#include "formats/json/parse.h"
#include "formats/json/paths.h"

#include <stdlib.h>

enum { SIZE_BYTES = 8, MOST_HEADER_BYTES = 100000000 /* as in the format's own library */, MOST_RANK = 64 };

#define METADATA "__metadata__"

typedef struct tensors {
    et_bytes header;
    et_json_columns columns;
    const et_json_column *entries, *dtypes, *shapes, *offsets; /* an entry is a tensor or the metadata */
    uint64_t data_offset;
} tensors;

static uint64_t header_size(const char bytes[SIZE_BYTES])
{
    uint64_t size = 0;
    for (size_t i = SIZE_BYTES; i-- > 0;)
        size = size << 8 | (uint8_t)bytes[i];
    return size;
}

static bool recognises(const et_head *head)
{
    return head->size > SIZE_BYTES && head->bytes[SIZE_BYTES] == '{' &&
           header_size(head->bytes) <= UINT32_MAX;
}

static int refuse_damage(const char *what, et_error *error)
{
    et_fail(error, "the safetensors file is incomplete or damaged: %s", what);
    return et_remedy(error, "copy or write it again");
}

static int read_header(tensors *file, const et_input *input, et_error *error)
{
    char bytes[SIZE_BYTES];
    if (et_read_at(input, bytes, sizeof bytes, 0, error))
        return -1;
    uint64_t size = header_size(bytes);
    if (!size || size > input->size - SIZE_BYTES)
        return refuse_damage(size ? "it ends inside its header" : "its header is empty", error);
    if (size > MOST_HEADER_BYTES) {
        et_fail(error, "the header has %llu bytes, and the limit is %d", (unsigned long long)size,
                MOST_HEADER_BYTES);
        return et_remedy(error, "save the documents end to end in one tensor, beside their lengths");
    }
    if (!et_reserve(&file->header, size))
        return et_fail_memory(error);
    file->header.count = size;
    file->data_offset = SIZE_BYTES + size;
    if (et_read_at(input, file->header.at, size, SIZE_BYTES, error))
        return -1;
    return et_json_pad(&file->header) ? 0 : et_fail_memory(error);
}

static const et_json_column *select_path(et_json_columns *columns, const char *path)
{
    return et_json_mark_read(et_json_follow(columns->at, path, columns));
}

static int parse_header(tensors *file, et_error *error)
{
    if (file->columns.lacks_memory)
        return et_fail_memory(error);
    if (et_json_parse(&file->columns, &file->header, error))
        return error->status == ET_ERROR_INPUT ? refuse_damage("its header is not JSON", error) : -1;
    return file->columns.at->rows.values.count == 1
               ? 0
               : refuse_damage("its header is not one JSON object", error);
}

static int read_metadata(tensors *file, const et_request *request, et_error *error)
{
    et_json_columns *columns = &file->columns;
    if (et_json_columns_reset(columns, NULL, NULL, error))
        return -1;
    const et_json_column *notes = select_path(columns, METADATA ".*");
    if (parse_header(file, error))
        return -1;
    for (size_t row = 0; row < notes->rows.values.count; row++) {
        char key[ET_NAME_SIZE], value[ET_ATTRIBUTE_SIZE];
        if (et_json_is_container(notes->rows.values.at[row]))
            continue;
        et_json_copy_text(columns, notes->rows.keys.at[row], key, sizeof key);
        et_json_copy_text(columns, notes->rows.values.at[row], value, sizeof value);
        if (request->take_attribute(request->self, key, value, error))
            return -1;
    }
    return 0;
}

/* The whole numbers in an entry's list, and how many; -1 if there is anything else. */
static int read_sizes(const et_json_column *column, size_t entry, uint64_t sizes[MOST_RANK])
{
    et_json_range items = et_json_items_at(column, entry);
    if (!et_json_opens(column->parent->rows.values.at[entry], column) || items.count > MOST_RANK)
        return -1;
    for (size_t i = 0; i < items.count; i++) {
        int64_t size;
        et_json_value item = column->rows.values.at[items.first + i];
        if (et_json_kind_of(item) != ET_JSON_NUMBER || !et_span_whole_number(item, '.', &size) || size < 0)
            return -1;
        sizes[i] = (uint64_t)size;
    }
    return (int)items.count;
}

static int list(void *state, et_listing *listing, et_error *error)
{
    const et_input *input = listing->request->input;
    tensors *file = state;
    et_json_columns *columns = &file->columns;
    if (read_header(file, input, error) || read_metadata(file, listing->request, error) ||
        et_json_columns_reset(columns, NULL, NULL, error))
        return -1;
    file->entries = select_path(columns, "*");
    file->dtypes = select_path(columns, "*.dtype");
    file->shapes = select_path(columns, "*.shape[]");
    file->offsets = select_path(columns, "*.data_offsets[]");
    if (parse_header(file, error))
        return -1;
    for (size_t entry = 0; entry < file->entries->rows.values.count; entry++) {
        et_span name = et_json_text(columns, file->entries->rows.keys.at[entry]);
        if (et_span_is_one_of(name, METADATA))
            continue;
        uint64_t range[MOST_RANK];
        if (read_sizes(file->offsets, entry, range) != 2)
            return refuse_damage("a tensor has no data_offsets", error);
        if (range[1] > input->size - file->data_offset)
            return refuse_damage("it ends before its last tensor does", error);
        if (et_listing_add(listing, name.at, name.length, entry, error))
            return -1;
    }
    return 0;
}

static int describe_items(et_json_columns *columns, et_json_value dtype, et_dataset *dataset, et_error *error)
{
    static const char *const names[] = {
        [ET_FLOAT64] = "F64", [ET_FLOAT32] = "F32", [ET_FLOAT16] = "F16", [ET_BFLOAT16] = "BF16",
        [ET_INT64] = "I64",   [ET_INT32] = "I32",   [ET_INT16] = "I16",   [ET_INT8] = "I8",
        [ET_UINT64] = "U64",  [ET_UINT32] = "U32",  [ET_UINT16] = "U16",  [ET_UINT8] = "U8"};
    if (et_json_kind_of(dtype) != ET_JSON_STRING)
        return refuse_damage("a tensor has no dtype", error);
    char name[ET_NAME_SIZE];
    et_json_copy_text(columns, dtype, name, sizeof name);
    for (et_type type = 0; type < ET_LENGTH(names); type++)
        if (!strcmp(strcmp(name, "BOOL") ? name : "U8", names[type])) {
            dataset->type = type;
            dataset->item_size = et_type_size(type);
            dataset->is_swapped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
            return 0;
        }
    et_fail(error, "'%s' has the type %s, which earlytok does not read", dataset->name, name);
    return et_remedy(error, "save it as bfloat16, float16, float32, float64 or integers");
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    tensors *file = state;
    uint64_t shape[MOST_RANK] = {0}, range[MOST_RANK] = {0};
    int rank = read_sizes(file->shapes, tag, shape);
    if (rank < 0 || read_sizes(file->offsets, tag, range) != 2)
        return refuse_damage("a tensor has no shape or data_offsets", error);
    if (describe_items(&file->columns, file->dtypes->rows.values.at[tag], dataset, error) ||
        et_dataset_set_shape(dataset, rank, shape, error))
        return -1;
    if (range[0] + dataset->rows * dataset->width * dataset->item_size != range[1])
        return refuse_damage("a tensor's shape does not fit its data_offsets", error);
    dataset->offset = file->data_offset + range[0];
    return 0;
}

static void close_tensors(void *state)
{
    tensors *file = state;
    et_json_columns_free(&file->columns);
    free(file->header.at);
}

static int open_tensors(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    static const et_container container = {"safetensors", sizeof(tensors), list,
                                           describe,      close_tensors,   NULL};
    return et_arrays_open(&container, request, offer, reader, error);
}

const et_format et_safetensors_format = ET_ARRAYS_FORMAT(recognises, open_tensors);
