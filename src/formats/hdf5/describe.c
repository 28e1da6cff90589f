/* What an HDF5 dataset holds, where, and whether it is safe to read. */
#include "base/kernels.h"
#include "base/text.h"
#include "formats/hdf5/storage.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SLAB_ITEMS = 1 << 16 };

static void free_stored(void *state)
{
    et_hdf5_dataset *stored = state;
    et_hdf5_enter();
    et_hdf5_release(stored->item_type);
    et_hdf5_release(stored->id);
    et_hdf5_leave();
    free(stored);
}

static int refuse_other_file(const et_dataset *dataset, const char *how, et_error *error)
{
    et_fail(error, "'%s' lies in another file, as %s", dataset->name, how);
    return et_remedy(error, "add links=follow if you trust this file to open others");
}

static int refuse_source(const et_dataset *dataset, const char *source, et_error *error)
{
    et_fail(error, "'%s' takes its data from '%s', which is missing or incomplete", dataset->name, source);
    return et_remedy(error, "put that file beside this one");
}

/* A name in the file, which counts from the file's own folder. */
static void resolve(const et_dataset *dataset, const char *name, char path[PATH_MAX])
{
    const char *own = dataset->request->input->path, *slash = strrchr(own, '/');
    et_format_into(path, PATH_MAX, "%.*s%s", slash && *name != '/' ? (int)(slash + 1 - own) : 0, own, name);
}

/* HDF5 reads zeros past the end of an external file. */
static int check_external_files(const et_dataset *dataset, hid_t creation, unsigned count, et_error *error)
{
    uint64_t left = dataset->rows * dataset->width * dataset->item_size;
    for (unsigned i = 0; i < count && left; i++) {
        char name[PATH_MAX] = "", path[PATH_MAX];
        off_t offset;
        hsize_t size;
        struct stat status;
        if (H5Pget_external(creation, i, sizeof name - 1, name, &offset, &size) < 0)
            return et_hdf5_fail_to_read(dataset, error);
        size = ET_MIN(size, left);
        left -= size;
        resolve(dataset, name, path);
        if (stat(path, &status) || !S_ISREG(status.st_mode) ||
            (uint64_t)status.st_size < (uint64_t)offset + size)
            return refuse_source(dataset, name, error);
    }
    return 0;
}

static bool is_wholly_written(hid_t id)
{
    hid_t creation = H5Dget_create_plist(id), space = H5Dget_space(id);
    hsize_t sizes[H5S_MAX_RANK], chunk[H5S_MAX_RANK], expected = 1, written = 0;
    bool is_whole = H5Dget_storage_size(id) > 0;
    if (H5Pget_layout(creation) == H5D_CHUNKED) {
        int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
        is_whole = H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == rank &&
                   H5Dget_num_chunks(id, space, &written) >= 0;
        for (int axis = 0; is_whole && axis < rank; axis++)
            expected *= (sizes[axis] + chunk[axis] - 1) / chunk[axis];
        is_whole = is_whole && written >= expected;
    }
    et_hdf5_release(creation);
    et_hdf5_release(space);
    return is_whole;
}

/* Whether a virtual dataset's source is there, with at least so many items. */
static bool has_source(const et_dataset *dataset, const char *file_name, const char *name, hssize_t items)
{
    const et_hdf5_dataset *stored = dataset->state;
    char path[PATH_MAX];
    resolve(dataset, file_name, path);
    hid_t file =
        strcmp(file_name, ".") ? H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT) : H5Iget_file_id(stored->id);
    hid_t source = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(source);
    bool is_there = space >= 0 && H5Sget_simple_extent_npoints(space) >= items && is_wholly_written(source);
    et_hdf5_release(space);
    et_hdf5_release(source);
    et_hdf5_release(file);
    return is_there;
}

/* HDF5 reads a missing source, or a part that no source covers, as zeros. */
static int check_virtual_sources(const et_dataset *dataset, hid_t creation, et_error *error)
{
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0)
        return et_hdf5_fail_to_read(dataset, error);
    uint64_t covered = 0;
    for (size_t i = 0; i < count; i++) {
        char file_name[PATH_MAX] = "", name[PATH_MAX] = "";
        H5Pget_virtual_filename(creation, i, file_name, sizeof file_name - 1);
        H5Pget_virtual_dsetname(creation, i, name, sizeof name - 1);
        hid_t place = H5Pget_virtual_vspace(creation, i);
        hssize_t items = H5Sget_select_npoints(place);
        et_hdf5_release(place);
        if (items < 0 || !has_source(dataset, file_name, name, items))
            return refuse_source(dataset, file_name, error);
        covered += (uint64_t)items;
    }
    if (covered >= dataset->rows * dataset->width)
        return 0;
    et_fail(error, "a part of the virtual dataset '%s' has no source, so it is incomplete", dataset->name);
    return et_remedy(error, "build it again from all the shards, or give earlytok their folder");
}

static bool find_float_type(hid_t type, size_t size, et_type *found)
{
    size_t sign, exponent, exponent_bits, mantissa, mantissa_bits;
    if (H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) < 0)
        return false;
    *found = size == 8 ? ET_FLOAT64 : size == 4 ? ET_FLOAT32 : mantissa_bits == 7 ? ET_BFLOAT16 : ET_FLOAT16;
    static const size_t mantissas[] = {
        [ET_FLOAT64] = 52, [ET_FLOAT32] = 23, [ET_FLOAT16] = 10, [ET_BFLOAT16] = 7};
    return size == et_type_size(*found) && mantissa_bits == mantissas[*found] && !mantissa;
}

static bool find_integer_type(hid_t type, size_t size, et_type *found)
{
    et_type first = H5Tget_sign(type) == H5T_SGN_2 ? ET_INT64 : ET_UINT64;
    for (*found = first; *found < first + 4; ++*found)
        if (et_type_size(*found) == size)
            return H5Tget_precision(type) == 8 * size;
    return false;
}

static bool find_number_type(hid_t type, size_t size, et_type *found)
{
    H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_FLOAT)
        return find_float_type(type, size, found);
    if (kind == H5T_INTEGER || kind == H5T_ENUM)
        return find_integer_type(type, size, found);
    *found = ET_UINT8;
    return kind == H5T_BITFIELD && size == 1;
}

static int describe_number(et_dataset *dataset, hid_t type, et_error *error)
{
    size_t size = dataset->item_size = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_OPAQUE && size == 2)
        return et_dataset_take_as_bfloat16(dataset, error);
    dataset->is_swapped = size > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
    if (find_number_type(type, size, &dataset->type))
        return 0;
    et_fail(error, "'%s' holds neither plain numbers nor text", dataset->name);
    return et_remedy(error,
                     "save each field as a dataset of its own, of float16, float32, float64 or integers");
}

static int describe_type(et_dataset *dataset, hid_t type, et_error *error)
{
    if (H5Tget_class(type) == H5T_STRING) {
        bool is_varying = H5Tis_variable_str(type) > 0;
        dataset->type = ET_STRING;
        dataset->text_form = is_varying ? ET_TEXT_POINTERS : ET_TEXT_PADDED;
        dataset->item_size = is_varying ? sizeof(char *) : H5Tget_size(type);
        dataset->storage = is_varying ? &et_hdf5_varying : NULL;
        return 0;
    }
    if (H5Tget_class(type) != H5T_VLEN)
        return describe_number(dataset, type, error);
    hid_t base = H5Tget_super(type);
    int status = describe_number(dataset, base, error);
    et_hdf5_release(base);
    dataset->is_ragged = true;
    dataset->storage = &et_hdf5_varying;
    return status;
}

/* HDF5 picks a member out of records when they are read as records of that member alone. */
static int describe_items(et_dataset *dataset, et_error *error)
{
    et_hdf5_dataset *stored = dataset->state;
    if (!stored->member)
        return describe_type(dataset, stored->item_type, error);
    hid_t records = stored->item_type, type = H5Tget_member_type(records, stored->member - 1);
    stored->item_type = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    int status = H5Tinsert(stored->item_type, strrchr(dataset->name, '/') + 1, 0, type) < 0
                     ? et_hdf5_fail_to_read(dataset, error)
                     : describe_type(dataset, type, error);
    if (!dataset->storage)
        dataset->storage = &et_hdf5_slabs;
    et_hdf5_release(type);
    et_hdf5_release(records);
    return status;
}

static int describe_shape(et_dataset *dataset, et_error *error)
{
    et_hdf5_dataset *stored = dataset->state;
    hsize_t axes[H5S_MAX_RANK] = {0};
    hid_t space = H5Dget_space(stored->id);
    stored->rank = H5Sget_simple_extent_dims(space, axes, NULL);
    bool is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    et_hdf5_release(space);
    if (stored->rank < 0)
        return et_hdf5_fail_to_read(dataset, error);
    if (et_dataset_set_shape(dataset, is_null ? 1 : stored->rank, (uint64_t[]){axes[0], axes[1], axes[2]},
                             error))
        return -1;
    if (!dataset->is_ragged || dataset->width == 1)
        return 0;
    et_fail(error, "'%s' is a matrix of variable-length rows", dataset->name);
    return et_remedy(error, "save one variable-length row for each document");
}

/* -1 for a filter that is left to HDF5. */
static int stage_of(H5Z_filter_t filter)
{
    if (filter == H5Z_FILTER_SHUFFLE)
        return ET_STAGE_SHUFFLE;
    return filter == H5Z_FILTER_DEFLATE || filter == ET_FILTER_LZF ? ET_STAGE_COMPRESS : -1;
}

/* Returns 1 if earlytok can undo the filters itself, and 0 if only HDF5 can. */
static int describe_filters(const et_dataset *dataset, hid_t creation, et_error *error)
{
    et_hdf5_dataset *stored = dataset->state;
    int count = H5Pget_nfilters(creation), last = -1;
    bool is_simple = true;
    stored->has_filters = count > 0;
    for (int i = 0; i < count; i++) {
        char name[64] = "";
        unsigned flags;
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, &flags, NULL, NULL, sizeof name - 1, name, NULL);
        if (!et_hdf5_has_filter(filter)) {
            et_fail(error, "'%s' needs the HDF5 filter %d (%s), which is not installed", dataset->name,
                    filter, name);
            return et_remedy(error, "set HDF5_PLUGIN_PATH to its folder, or save with gzip or lzf");
        }
        int stage = stage_of(filter);
        is_simple &= stage > last;
        if (is_simple)
            stored->stage_bit[last = stage] = 1U << i;
        stored->is_lzf |= filter == ET_FILTER_LZF;
    }
    return is_simple;
}

/* Of a chunk without filters, HDF5 reports the size that it should have, and then reads the size that the
 * index gives. Only the total of the index shows a difference. */
static bool has_sound_index(hid_t id, hsize_t chunk_bytes)
{
    hid_t space = H5Dget_space(id);
    hsize_t written;
    bool is_sound =
        H5Dget_num_chunks(id, space, &written) >= 0 && H5Dget_storage_size(id) == written * chunk_bytes;
    et_hdf5_release(space);
    return is_sound;
}

static int describe_chunks(et_dataset *dataset, hid_t creation, et_error *error)
{
    et_hdf5_dataset *stored = dataset->state;
    hsize_t chunk[3] = {1, 1, 1};
    if (H5Pget_chunk(creation, 3, chunk) != stored->rank || !chunk[0] || !chunk[1] || !chunk[2])
        return et_hdf5_fail_to_read(dataset, error);
    double bytes = (double)chunk[0] * (double)chunk[1] * (double)chunk[2] * (double)dataset->item_size;
    if (bytes > (double)ET_MOST_CHUNK_BYTES) {
        et_fail(error, "a chunk of '%s' takes %.0f MiB, and the limit is %d MiB", dataset->name,
                bytes / 0x1p20, (int)(ET_MOST_CHUNK_BYTES >> 20));
        return et_remedy(error, "write it with chunks=True, or change the chunks with h5repack");
    }
    stored->is_chunked = true;
    dataset->tile_rows = chunk[0];
    dataset->tile_width = chunk[dataset->width_axis];

    int is_simple = describe_filters(dataset, creation, error);
    if (is_simple < 0 || dataset->storage)
        return is_simple < 0 ? -1 : 0;
    unsigned options = 0;
    H5Pget_chunk_opts(creation, &options);
    bool is_flat = chunk[3 - dataset->width_axis] == 1;
    dataset->storage = is_simple && is_flat && !options ? &et_hdf5_chunks : &et_hdf5_slabs;
    if (!stored->has_filters && !has_sound_index(stored->id, (hsize_t)bytes))
        return et_hdf5_fail_damaged(dataset, error);

    double fill = 0;
    if (dataset->type != ET_STRING)
        H5Pget_fill_value(creation, stored->item_type, stored->fill);
    stored->fill_is_nan = et_is_float(dataset->type) &&
                          H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill) >= 0 && isnan(fill);
    return 0;
}

static int describe_contiguous(et_dataset *dataset, bool is_linked, et_error *error)
{
    const et_hdf5_dataset *stored = dataset->state;
    H5D_space_status_t allocation;
    if (H5Dget_space_status(stored->id, &allocation) < 0)
        return et_hdf5_fail_to_read(dataset, error);
    if (allocation != H5D_SPACE_STATUS_ALLOCATED)
        return et_hdf5_fail_unwritten(dataset, 0, error);
    dataset->offset = H5Dget_offset(stored->id);
    if (is_linked && !dataset->storage)
        dataset->storage = &et_hdf5_slabs;
    return 0;
}

static int describe_storage(et_dataset *dataset, hid_t creation, bool is_linked, et_error *error)
{
    H5D_layout_t layout = H5Pget_layout(creation);
    int external_files = H5Pget_external_count(creation);
    if (!dataset->request->follows_links && (layout == H5D_VIRTUAL || external_files))
        return refuse_other_file(dataset, external_files ? "external storage" : "a virtual dataset", error);
    if (describe_items(dataset, error) || describe_shape(dataset, error))
        return -1;
    if (!dataset->rows || !dataset->width)
        return 0;
    if (layout == H5D_CHUNKED)
        return describe_chunks(dataset, creation, error);

    dataset->tile_rows = 1;
    dataset->tile_width = ET_MIN(dataset->width, SLAB_ITEMS);
    if (layout == H5D_CONTIGUOUS && !external_files)
        return describe_contiguous(dataset, is_linked, error);
    if (!dataset->storage)
        dataset->storage = &et_hdf5_slabs;
    if (layout == H5D_VIRTUAL)
        return check_virtual_sources(dataset, creation, error);
    return check_external_files(dataset, creation, (unsigned)external_files, error);
}

typedef struct link_watch {
    bool may_follow, is_linked;
    char target[PATH_MAX];
} link_watch;

static herr_t watch_link(const char *parent_file, const char *parent_group, const char *file,
                         const char *object, unsigned *flags, hid_t access, void *user)
{
    (void)parent_file, (void)parent_group, (void)object, (void)access;
    link_watch *watch = user;
    watch->is_linked = true;
    et_format_into(watch->target, sizeof watch->target, "%s", file);
    *flags = H5F_ACC_RDONLY;
    return watch->may_follow ? 0 : -1;
}

/* Settings for a dataset that may lie in another file. Negative when memory is short. */
static hid_t watchful_access(link_watch *watch)
{
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    if (H5Pset_elink_cb(access, watch_link, watch) >= 0 && H5Pset_efile_prefix(access, "${ORIGIN}") >= 0)
        return access;
    et_hdf5_release(access);
    return -1;
}

static int open_dataset(hid_t file, const et_dataset *dataset, bool is_link, link_watch *watch,
                        et_error *error)
{
    et_hdf5_dataset *stored = dataset->state;
    /* HDF5 takes about as long to copy settings as to open a dataset. */
    hid_t access = is_link || watch->may_follow ? watchful_access(watch) : H5P_DEFAULT;
    if (access < 0)
        return et_fail_memory(error);
    int status = 0;
    char path[PATH_MAX];
    et_format_into(path, sizeof path, "%s", dataset->name);
    char *slash = strrchr(path, '/');
    if (stored->member && slash)
        *slash = '\0';
    stored->id = H5Dopen2(file, path, access);
    if (watch->is_linked && !watch->may_follow)
        status = refuse_other_file(dataset, "an external link", error);
    else if (stored->id < 0)
        status = watch->is_linked ? refuse_source(dataset, watch->target, error)
                                  : et_hdf5_fail_to_read(dataset, error);
    et_hdf5_release(access);
    return status;
}

int et_hdf5_describe(hid_t file, uint64_t tag, et_dataset *dataset, et_error *error)
{
    et_hdf5_dataset *stored = calloc(1, sizeof *stored);
    if (!stored)
        return et_fail_memory(error);
    stored->member = (unsigned)(tag % ET_HDF5_LINK_TAG);
    dataset->state = stored;
    dataset->free_state = free_stored;
    link_watch watch = {.may_follow = dataset->request->follows_links};
    if (open_dataset(file, dataset, tag >= ET_HDF5_LINK_TAG, &watch, error))
        return -1;
    hid_t creation = H5Dget_create_plist(stored->id);
    int status = creation < 0 || (stored->item_type = H5Dget_type(stored->id)) < 0
                     ? et_hdf5_fail_to_read(dataset, error)
                     : describe_storage(dataset, creation, watch.is_linked, error);
    et_hdf5_release(creation);
    return status;
}
