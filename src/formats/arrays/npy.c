#include "formats/arrays/npy.h"

#include "base/kernels.h"
#include "base/text.h"
#include "formats/arrays/arrays.h"
#include "io/source.h"

#include <string.h>

enum {
    MAGIC_SIZE = 6,
    MOST_RANK = 64,
    BAND_ROWS = 1040, /* not a power of two, at which the columns would evict each other from the cache */
    STRIP = 16,
    READ_BYTES = 256 << 10,
    SHORT_COLUMN_BYTES = 4096
};

static const char magic[MAGIC_SIZE] = "\223NUMPY";

#define TRANSPOSE(size)                                                                                      \
    for (size_t left = 0; left < shape.columns; left += STRIP)                                               \
        for (size_t row = 0; row < shape.rows; row++)                                                        \
            for (size_t column = left; column < ET_MIN(left + STRIP, shape.columns); column++)               \
    memcpy(rows + row * row_stride + column * (size), columns + column * column_stride + row * (size), size)

void et_npy_transpose(char *rows, size_t row_stride, const char *columns, size_t column_stride,
                      et_rectangle shape, size_t item_size)
{
    if (item_size == 4)
        TRANSPOSE(4);
    else if (item_size == 8)
        TRANSPOSE(8);
    else
        TRANSPOSE(item_size);
}

static int load_fortran(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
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
            if (et_read_at(dataset->input, work->plain.at + i * column_bytes,
                           shape.columns / reads * column_bytes, dataset->offset + item * size, error))
                return -1;
        }
        et_npy_transpose(out + done * size, stride, work->plain.at + (reads_whole ? part.row * size : 0),
                         column_bytes, shape, size);
    }
    return 0;
}

static int refuse_header(const et_dataset *dataset, et_error *error)
{
    if (*dataset->name)
        et_fail(error, "the header of the array '%s' is damaged", dataset->name);
    else
        et_fail(error, "the .npy header is damaged");
    return et_remedy(error, "copy or write the file again");
}

/* Where the value of a key starts in the header's Python dictionary, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *text = strstr(header, key);
    if (!text)
        return "";
    text += strlen(key);
    text += strspn(text, "'\" ");
    return *text == ':' ? text + 1 + strspn(text + 1, " ") : "";
}

/* Moves past a whole number. */
static bool take_size(const char **text, uint64_t *size)
{
    size_t digits = strspn(*text, "0123456789");
    int64_t number;
    if (!et_parse_integer(*text, digits, &number))
        return false;
    *size = (uint64_t)number;
    *text += digits;
    return true;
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
    return kind == 'S' || kind == 'U';
}

/* descr is a quoted byte order, kind and size, such as '<f4'. */
static int describe_items(const char *descr, et_dataset *dataset, et_error *error)
{
    const char *name = *dataset->name ? dataset->name : "the array";
    if (*descr == '[') {
        et_fail(error, "%s has named fields", name);
        return et_remedy(error,
                         "save each on its own: numpy.savez(path, **{n: a[n] for n in a.dtype.names})");
    }
    if (strlen(descr) < 4 || !strchr("'\"", descr[0]) || !strchr("<>|=", descr[1]))
        return refuse_header(dataset, error);
    char order = descr[1], kind = descr[2];
    if (kind == 'O') {
        et_fail(error, "%s holds Python objects, which are pickled and cannot be read without running code",
                name);
        return et_remedy(error,
                         "save ragged scores as flat values plus lengths and text with astype(str), or "
                         "load the file in Python and pass it to earlytok.convert");
    }
    uint64_t size;
    descr += 3;
    if (!take_size(&descr, &size) || size > UINT32_MAX)
        return refuse_header(dataset, error);
    dataset->item_size = kind == 'U' ? 4 * size : size;
    dataset->text_form = kind == 'U' ? ET_TEXT_UTF32 : ET_TEXT_PADDED;
    dataset->is_swapped = order == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    if (kind == 'V' && size == 2)
        return et_dataset_take_as_bfloat16(dataset, error);
    if (find_type(kind, size, &dataset->type))
        return 0;
    et_fail(error, "%s has the type %c%llu, which is neither a plain number nor text", name, kind,
            (unsigned long long)size);
    return et_remedy(error, "save it as float16, float32, float64 or integers");
}

static int describe_shape(const char *text, et_dataset *dataset, et_error *error)
{
    uint64_t sizes[MOST_RANK];
    int rank = 0;
    if (*text++ != '(')
        return refuse_header(dataset, error);
    /* Python 2 wrote an L after a long integer. */
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, "))
        if (rank == MOST_RANK || !take_size(&text, &sizes[rank++]))
            return refuse_header(dataset, error);
    return et_dataset_set_shape(dataset, rank, sizes, error);
}

int et_npy_describe(const char *head, size_t head_size, uint64_t total_size, et_dataset *dataset,
                    et_error *error)
{
    static const et_storage fortran = {.load = load_fortran};
    const uint8_t *bytes = (const uint8_t *)head;
    if (head_size < MAGIC_SIZE + 6 || memcmp(head, magic, MAGIC_SIZE) != 0 || !bytes[6] || bytes[6] > 3)
        return refuse_header(dataset, error);
    size_t start = bytes[6] == 1 ? 10 : 12;
    uint64_t length = 0;
    for (size_t i = start; i-- > 8;)
        length = length << 8 | bytes[i];
    char header[ET_NPY_HEAD_SIZE] = "";
    memcpy(header, head + start, ET_MIN(length, head_size - start));

    const char *order = find_value(header, "fortran_order");
    if (describe_items(find_value(header, "descr"), dataset, error) ||
        describe_shape(find_value(header, "shape"), dataset, error))
        return -1;
    if (*order != 'T' && *order != 'F')
        return refuse_header(dataset, error);
    if (*order == 'T' && dataset->rows > 1 && dataset->width > 1) {
        dataset->storage = &fortran;
        dataset->tile_rows = BAND_ROWS;
        dataset->tile_width = 1;
    }

    dataset->offset = start + length;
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

static bool recognises(const et_head *head)
{
    return head->size >= MAGIC_SIZE && !memcmp(head->bytes, magic, MAGIC_SIZE);
}

static int list(void *state, const et_input *input, et_arrays *arrays, et_info *info, et_error *error)
{
    (void)state, (void)input, (void)info;
    return et_arrays_add(arrays, "", 0, 0, error);
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    (void)state, (void)tag;
    char head[ET_NPY_HEAD_SIZE];
    size_t size = ET_MIN(sizeof head, dataset->input->size);
    if (et_read_at(dataset->input, head, size, 0, error))
        return -1;
    return et_npy_describe(head, size, dataset->input->size, dataset, error);
}

static int open_npy(const et_input *input, et_info *info, void **reader, et_error *error)
{
    static const et_container container = {"NumPy .npy", 0, list, describe, NULL};
    return et_arrays_open(&container, input, info, reader, error);
}

const et_format et_npy_format = {recognises, open_npy, et_arrays_cut, et_arrays_decode, et_arrays_close};
