/* safetensors: the size of a JSON header, the header, then each tensor's little-endian items. */
#include "base/kernels.h"
#include "base/text.h"
#include "formats/arrays/arrays.h"
#include "formats/json/tree.h"

#include <stdlib.h>

enum { SIZE_BYTES = 8, MOST_HEADER_BYTES = 100000000 /* as in the format's own library */, MOST_RANK = 64 };

typedef struct tensors {
    et_bytes header;
    et_json_tree tree;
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
    if (et_json_parse(&file->tree, &file->header, error))
        return error->status == ET_ERROR_INPUT ? refuse_damage("its header is not JSON", error) : -1;
    const et_json_node *records = file->tree.nodes.at;
    return records->count == 1 && et_json_is(et_json_first(records), ET_JSON_OBJECT)
               ? 0
               : refuse_damage("its header is not one JSON object", error);
}

static void copy_text(et_json_tree *tree, const et_json_node *scalar, char text[ET_NAME_SIZE])
{
    et_json_string string = et_json_text(tree, scalar);
    et_format_into(text, ET_NAME_SIZE, "%.*s", (int)ET_MIN(string.length, ET_NAME_SIZE), string.at);
}

static int read_metadata(et_json_tree *tree, const et_json_node *object, const et_request *request,
                         et_error *error)
{
    ET_JSON_EACH (item, object) {
        char key[ET_NAME_SIZE], value[ET_NAME_SIZE];
        if (et_json_is_container(item))
            continue;
        copy_text(tree, et_json_key(item), key);
        copy_text(tree, item, value);
        if (request->take_attribute(request->self, key, value, error))
            return -1;
    }
    return 0;
}

static int list(void *state, et_listing *listing, et_error *error)
{
    const et_input *input = listing->request->input;
    tensors *file = state;
    if (read_header(file, input, error))
        return -1;
    et_json_tree *tree = &file->tree;
    const et_json_node *root = et_json_first(tree->nodes.at),
                       *notes = et_json_member(tree, root, "__metadata__");
    if (et_json_is(notes, ET_JSON_OBJECT) && read_metadata(tree, notes, listing->request, error))
        return -1;
    ET_JSON_EACH (item, root) {
        if (item == notes)
            continue;
        int64_t end;
        if (!et_json_integer(tree, et_json_element(et_json_member(tree, item, "data_offsets"), 1), &end))
            return refuse_damage("a tensor has no data_offsets", error);
        if ((uint64_t)end > input->size - file->data_offset)
            return refuse_damage("it ends before its last tensor does", error);
        et_json_string name = et_json_text(tree, et_json_key(item));
        if (et_listing_add(listing, name.at, name.length, (uint64_t)(item - tree->nodes.at), error))
            return -1;
    }
    return 0;
}

static int describe_items(et_json_tree *tree, const et_json_node *dtype, et_dataset *dataset, et_error *error)
{
    static const char *const names[] = {
        [ET_FLOAT64] = "F64", [ET_FLOAT32] = "F32", [ET_FLOAT16] = "F16", [ET_BFLOAT16] = "BF16",
        [ET_INT64] = "I64",   [ET_INT32] = "I32",   [ET_INT16] = "I16",   [ET_INT8] = "I8",
        [ET_UINT64] = "U64",  [ET_UINT32] = "U32",  [ET_UINT16] = "U16",  [ET_UINT8] = "U8"};
    if (!et_json_is(dtype, ET_JSON_STRING))
        return refuse_damage("a tensor has no dtype", error);
    char name[ET_NAME_SIZE];
    copy_text(tree, dtype, name);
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

/* The whole numbers in a list, and how many; -1 if there is anything else. */
static int read_sizes(const et_json_tree *tree, const et_json_node *numbers, uint64_t sizes[MOST_RANK])
{
    if (!et_json_is(numbers, ET_JSON_ARRAY) || numbers->count > MOST_RANK)
        return -1;
    int count = 0;
    ET_JSON_EACH (item, numbers) {
        int64_t size;
        if (!et_json_integer(tree, item, &size) || size < 0)
            return -1;
        sizes[count++] = (uint64_t)size;
    }
    return count;
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    tensors *file = state;
    et_json_tree *tree = &file->tree;
    const et_json_node *tensor = tree->nodes.at + tag;
    uint64_t shape[MOST_RANK] = {0}, range[MOST_RANK] = {0};
    int rank = read_sizes(tree, et_json_member(tree, tensor, "shape"), shape);
    if (rank < 0 || read_sizes(tree, et_json_member(tree, tensor, "data_offsets"), range) != 2)
        return refuse_damage("a tensor has no shape or data_offsets", error);
    if (describe_items(tree, et_json_member(tree, tensor, "dtype"), dataset, error) ||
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
    et_json_tree_free(&file->tree);
    free(file->header.at);
}

static int open_tensors(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    static const et_container container = {"safetensors", sizeof(tensors), list, describe, close_tensors};
    return et_arrays_open(&container, request, offer, reader, error);
}

const et_format et_safetensors_format = ET_ARRAYS_FORMAT(recognises, open_tensors);
