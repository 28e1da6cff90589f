/* The libFuzzer entry for HDF5. Random bytes would only find the faults of HDF5's own parser, so the bytes
 * are a recipe, from which HDF5 builds a well-formed file of odd names, types, shapes and storage. */
#include "base/assert.h"
#include "base/text.h"
#include "formats/hdf5/library.h"
#include "fuzz/check.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 5, MOST_WIDTH = 8, MOST_ITEMS = 2 * (MOST_ROWS + 1) * (MOST_WIDTH + 1), TEXT_SIZE = 4 };

typedef struct recipe {
    const uint8_t *next, *end;
    hid_t file;
    hsize_t rows, width; /* that the datasets' shapes are made of, so that they often fit each other */
} recipe;

/* A number below limit, which is 0 once the bytes have run out. */
static size_t take(recipe *from, size_t limit)
{
    return from->next < from->end ? *from->next++ % limit : 0;
}

#define TAKE_ONE_OF(from, choices) (choices)[take(from, ET_LENGTH(choices))]

static double take_number(recipe *from)
{
    static const double numbers[] = {1, 0, 2, 3, 4, 5, 8, 2.5, 0.125, -1, -100, 999, 1e10, NAN, INFINITY};
    return TAKE_ONE_OF(from, numbers);
}

static const char *take_text(recipe *from)
{
    static const char *const texts[] = {"a", "b", "", "1", "0", "2.5", "bits", "full", "\xff", "longer"};
    return TAKE_ONE_OF(from, texts);
}

/* Types */

static hid_t new_text_type(size_t size)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    return type;
}

static hid_t new_half_type(size_t mantissa_bits)
{
    hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, 15, mantissa_bits, 15 - mantissa_bits, 0, mantissa_bits);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, (1U << (14 - mantissa_bits)) - 1);
    return type;
}

static hid_t take_number_type(recipe *from)
{
    const hid_t types[] = {H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_IEEE_F32BE, H5T_STD_I64LE,     H5T_STD_I32BE,
                           H5T_STD_I16LE,  H5T_STD_U8LE,   H5T_STD_U64LE,  H5T_NATIVE_LDOUBLE};
    size_t index = take(from, ET_LENGTH(types) + 2);
    if (index < ET_LENGTH(types))
        return H5Tcopy(types[index]);
    return new_half_type(index == ET_LENGTH(types) ? 10 : 7);
}

typedef struct record {
    double nll;
    int32_t pos;
    const char *doc;
} record;

static hid_t new_record_type(void)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(record)), text = new_text_type(H5T_VARIABLE);
    H5Tinsert(type, "nll", offsetof(record, nll), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "pos", offsetof(record, pos), H5T_NATIVE_INT32);
    H5Tinsert(type, "doc", offsetof(record, doc), text);
    et_hdf5_release(text);
    return type;
}

/* Items */

typedef enum kind { NUMBERS, FIXED_TEXTS, TEXTS, RAGGED_ROWS, RECORDS } kind;

typedef struct items {
    kind kind;
    hid_t stored_type, memory_type;
    double numbers[MOST_ITEMS + MOST_WIDTH];
    union {
        char fixed_texts[MOST_ITEMS][TEXT_SIZE];
        const char *texts[MOST_ITEMS];
        hvl_t rows[MOST_ITEMS];
        record records[MOST_ITEMS];
    } others;
} items;

static void take_types(recipe *from, items *values)
{
    static const kind kinds[] = {NUMBERS,     NUMBERS, NUMBERS,     NUMBERS,
                                 FIXED_TEXTS, TEXTS,   RAGGED_ROWS, RECORDS};
    values->kind = TAKE_ONE_OF(from, kinds);
    if (values->kind == NUMBERS) {
        values->memory_type = H5Tcopy(H5T_NATIVE_DOUBLE);
        values->stored_type = take_number_type(from);
    } else if (values->kind == RAGGED_ROWS) {
        hid_t number = take_number_type(from);
        values->memory_type = H5Tvlen_create(H5T_NATIVE_DOUBLE);
        values->stored_type = H5Tvlen_create(number);
        et_hdf5_release(number);
    } else {
        size_t text_size = values->kind == TEXTS ? H5T_VARIABLE : TEXT_SIZE;
        values->memory_type = values->kind == RECORDS ? new_record_type() : new_text_type(text_size);
        values->stored_type = H5Tcopy(values->memory_type);
    }
}

/* Returns where they are. */
static const void *take_items(recipe *from, items *values, size_t count)
{
    ET_ASSERT(count <= MOST_ITEMS);
    for (size_t i = 0; i < count + (values->kind == RAGGED_ROWS ? MOST_WIDTH : 0); i++)
        values->numbers[i] = take_number(from);
    for (size_t i = 0; i < count; i++) {
        if (values->kind == FIXED_TEXTS)
            et_format_into(values->others.fixed_texts[i], TEXT_SIZE, "%s", take_text(from));
        else if (values->kind == TEXTS)
            values->others.texts[i] = take_text(from);
        else if (values->kind == RAGGED_ROWS)
            values->others.rows[i] = (hvl_t){take(from, MOST_WIDTH), &values->numbers[i]};
        else if (values->kind == RECORDS)
            values->others.records[i] = (record){values->numbers[i], (int32_t)take(from, 9), take_text(from)};
    }
    return values->kind == NUMBERS ? (void *)values->numbers : (void *)&values->others;
}

/* Datasets */

typedef struct shape {
    int rank;
    hsize_t sizes[3];
} shape;

static shape take_shape(recipe *from)
{
    hsize_t rows = from->rows, width = from->width;
    const shape shapes[] = {
        {2, {rows, width}},    {2, {rows, width + 1}},     {1, {rows}},    {1, {rows + 1}},
        {1, {rows * width}},   {1, {rows * width + rows}}, {2, {rows, 1}}, {3, {rows, 1, width}},
        {3, {rows, width, 1}}, {3, {rows, width, 2}},      {.rank = 0}};
    return TAKE_ONE_OF(from, shapes);
}

enum { SHUFFLED = 1, DEFLATED = 2, LZF = 4, SUMMED = 8, FILLED_WITH_NAN = 16, ANY_OPTIONS = 32 };

/* Returns the options. */
static size_t take_chunks(recipe *from, shape form, hid_t creation)
{
    hsize_t chunk[3];
    for (int axis = 0; axis < form.rank; axis++)
        chunk[axis] = 1 + take(from, ET_MAX(form.sizes[axis], 1));
    H5Pset_chunk(creation, form.rank, chunk);
    size_t options = take(from, ANY_OPTIONS);
    if (options & SHUFFLED)
        H5Pset_shuffle(creation);
    if (options & DEFLATED)
        H5Pset_deflate(creation, 1);
    if (options & LZF)
        H5Pset_filter(creation, ET_FILTER_LZF, H5Z_FLAG_OPTIONAL, 0, NULL);
    if (options & SUMMED)
        H5Pset_fletcher32(creation);
    if (options & FILLED_WITH_NAN)
        H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){NAN});
    return options;
}

/* Writes everything, or leaves the last rows or columns unwritten. */
static void write_items(recipe *from, hid_t dataset, hid_t space, shape form, items *values)
{
    const void *at = take_items(from, values, (size_t)H5Sget_simple_extent_npoints(space));
    size_t short_axis = take(from, 8) - 1;
    if (short_axis < (size_t)form.rank && form.sizes[short_axis]) {
        form.sizes[short_axis] = take(from, form.sizes[short_axis]);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[3]){0}, NULL, form.sizes, NULL);
    }
    H5Dwrite(dataset, values->memory_type, space, space, H5P_DEFAULT, at);
}

/* The first chunk's stored bytes are the recipe's own. */
static void damage_chunk(recipe *from, hid_t dataset)
{
    uint32_t skipped_filters = (uint32_t)take(from, 4);
    size_t size = take(from, UINT8_MAX);
    size = ET_MIN(size, (size_t)(from->end - from->next));
    if (size)
        H5Dwrite_chunk(dataset, H5P_DEFAULT, skipped_filters, (hsize_t[3]){0}, size, from->next);
    from->next += size;
}

static void add_dataset(recipe *from, const char *path, hid_t links)
{
    items values;
    take_types(from, &values);
    shape form = take_shape(from);
    hid_t space = H5Screate_simple(form.rank, form.sizes, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    size_t layout = take(from, 4);
    bool is_chunked = layout > 1 && form.rank;
    size_t options = is_chunked ? take_chunks(from, form, creation) : 0;
    if (layout == 1)
        H5Pset_layout(creation, H5D_COMPACT);
    hid_t dataset = H5Dcreate2(from->file, path, values.stored_type, space, links, creation, H5P_DEFAULT);
    if (dataset >= 0)
        write_items(from, dataset, space, form, &values);

    /* Only a chunk that earlytok decodes itself is damaged, since HDF5 trusts what its filters give. */
    bool has_own_filters = !(options & SUMMED) && !(options & DEFLATED && options & LZF);
    bool has_chunks = dataset >= 0 && is_chunked && H5Sget_simple_extent_npoints(space);
    if (has_chunks && has_own_filters && values.kind <= FIXED_TEXTS && take(from, 8) == 1)
        damage_chunk(from, dataset);
    const hid_t opened[] = {dataset, creation, space, values.stored_type, values.memory_type};
    for (size_t i = 0; i < ET_LENGTH(opened); i++)
        et_hdf5_release(opened[i]);
}

static void take_path(recipe *from, char path[ET_NAME_SIZE])
{
    static const char *const folders[] = {"",      "",        "",        "",     "doc0/",
                                          "doc1/", "batch0/", "batch1/", "nll/", "a/b/"};
    static const char *const names[] = {
        "nll",          "logprob",        "doc",     "pos",   "context", "token", "bytes",  "group",
        "start",        "length",         "offsets", "mask",  "labels",  "kl",    "window", "loss_mask",
        "position_ids", "attention_mask", "arr_0",   "arr_1", "doc0",    "doc1"};
    const char *folder = TAKE_ONE_OF(from, folders);
    et_format_into(path, ET_NAME_SIZE, "%s%s", folder, TAKE_ONE_OF(from, names));
}

static void add_attribute(recipe *from)
{
    static const char *const names[] = {"window",
                                        "stride",
                                        "unit",
                                        "model",
                                        ET_FORMAT_ATTRIBUTE,
                                        ET_ZEROS_ATTRIBUTE,
                                        ET_UNFINISHED_ATTRIBUTE};
    const char *name = TAKE_ONE_OF(from, names);
    items values;
    take_types(from, &values);
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(from->file, name, values.stored_type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, values.memory_type, take_items(from, &values, 1));
    const hid_t opened[] = {attribute, space, values.stored_type, values.memory_type};
    for (size_t i = 0; i < ET_LENGTH(opened); i++)
        et_hdf5_release(opened[i]);
}

/* HDF5 refuses some of these, such as a second use of a name, and the file then goes without. */
static void add_objects(recipe *from)
{
    enum { MOST_OBJECTS = 12, ATTRIBUTE = 5, LINK, CHOICES };
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    for (int i = 0; i < MOST_OBJECTS && from->next < from->end; i++) {
        size_t choice = take(from, CHOICES);
        if (choice == ATTRIBUTE) {
            add_attribute(from);
            continue;
        }
        char path[ET_NAME_SIZE], target[ET_NAME_SIZE];
        take_path(from, path);
        if (choice == LINK) {
            take_path(from, target);
            H5Lcreate_soft(target, from->file, path, links, H5P_DEFAULT);
        } else {
            add_dataset(from, path, links);
        }
    }
    et_hdf5_release(links);
}

/* The caller frees the bytes. */
static et_bytes build_file(recipe *from)
{
    et_hdf5_enter();
    ET_ASSERT(et_hdf5_has_filter(ET_FILTER_LZF));
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 16, false);
    from->file = H5Fcreate("in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    from->rows = take(from, MOST_ROWS + 1);
    from->width = take(from, MOST_WIDTH + 1);
    add_objects(from);

    H5Fflush(from->file, H5F_SCOPE_LOCAL);
    ssize_t size = H5Fget_file_image(from->file, NULL, 0);
    et_bytes image = {0};
    ET_ASSERT(size > 0 && et_extend(&image, (size_t)size));
    ET_ASSERT(H5Fget_file_image(from->file, image.at, image.count) == size);
    et_hdf5_release(from->file);
    et_hdf5_release(access);
    et_hdf5_leave();
    return image;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    et_bytes file = build_file(&(recipe){data, .end = data + size});
    read_and_check(&et_hdf5_format, file.at, file.count, size);
    free(file.at);
    return 0;
}
