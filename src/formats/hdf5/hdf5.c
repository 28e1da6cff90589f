/* HDF5 files: earlytok's own, and those that h5py users write. */
#include "base/system.h"
#include "base/text.h"
#include "formats/arrays/arrays.h"
#include "formats/hdf5/storage.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LEAST_USER_BLOCK = 512, MOST_METADATA_CACHE_BYTES = 128 << 20, CHUNK_CACHE_SLOTS = 521 };

/* The signature may follow a user block, whose size is any power of two from 512. */
static bool recognises(const et_head *head)
{
    static const char signature[] = {'\211', 'H', 'D', 'F', '\r', '\n', '\032', '\n'};
    const et_input *input = head->request->input;
    uint64_t size = ET_MAX(head->size, input->size);
    for (uint64_t at = 0; at + sizeof signature <= size; at = ET_MAX(2 * at, LEAST_USER_BLOCK)) {
        char found[sizeof signature];
        if (at + sizeof found <= head->size)
            memcpy(found, head->bytes + at, sizeof found);
        else if (et_read_at(input, found, sizeof found, at, &(et_error){0}))
            return false;
        if (!memcmp(found, signature, sizeof signature))
            return true;
    }
    return false;
}

/* HDF5's own check also fails where a network file system has no locks. */
static int check_lock(const et_input *input, et_error *error)
{
    if (et_is_locked(input->fd)) {
        et_fail(error, "a program still has the file open for writing");
        return et_remedy(error, "wait for it to finish, or close the file there");
    }
    return 0;
}

static bool has_its_name(const et_input *input)
{
    struct stat named, opened;
    return !stat(input->path, &named) && !fstat(input->fd, &opened) && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

/* Left alone, the cache grows to hundreds of megabytes on a file with a group for each document. It has to
 * grow only for a single large entry: a group's names, which every look-up would otherwise read again. */
static void limit_metadata_cache(hid_t access)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Pget_mdc_config(access, &cache) < 0)
        return;
    cache.incr_mode = H5C_incr__off;
    cache.decr_mode = H5C_decr__off;
    cache.flash_incr_mode = H5C_flash_incr__add_space;
    cache.flash_multiple = 1.1;
    cache.max_size = MOST_METADATA_CACHE_BYTES;
    H5Pset_mdc_config(access, &cache);
}

int et_hdf5_open_file(const et_input *input, hid_t *file, et_error *error)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, ET_CHUNK_CACHE_BYTES, 1);
    limit_metadata_cache(access);
    char unnamed[32], reason[256];
    const char *path = input->path;
    if (!has_its_name(input)) {
        /* The default driver insists on resolving the name of a file. */
        et_format_into(unnamed, sizeof unnamed, "/dev/fd/%d", input->fd);
        path = unnamed;
        H5Pset_fapl_stdio(access);
    }
    *file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (*file < 0) {
        et_fail(error, "the HDF5 file is incomplete or damaged: %s", et_hdf5_reason(reason, sizeof reason));
        (void)et_remedy(
            error, "if the program that wrote it died, run it again; if a copy was cut short, copy it again");
    }
    et_hdf5_release(access);
    return *file < 0 ? -1 : 0;
}

static bool read_text(hid_t attribute, hid_t type, char text[ET_ATTRIBUTE_SIZE])
{
    bool is_varying = H5Tis_variable_str(type) > 0;
    char *value = is_varying ? NULL : calloc(1, H5Tget_size(type) + 1);
    bool is_read =
        (is_varying || value) && H5Aread(attribute, type, is_varying ? (void *)&value : value) >= 0;
    if (is_read)
        et_format_into(text, ET_ATTRIBUTE_SIZE, "%s", value ? value : "");
    if (is_varying)
        H5free_memory(value);
    else
        free(value);
    return is_read;
}

static bool read_number(hid_t attribute, H5T_class_t kind, char text[ET_ATTRIBUTE_SIZE])
{
    long long whole;
    double real;
    if (kind == H5T_FLOAT && H5Aread(attribute, H5T_NATIVE_DOUBLE, &real) >= 0)
        et_format_into(text, ET_ATTRIBUTE_SIZE, "%.15g", real);
    else if (kind == H5T_INTEGER && H5Aread(attribute, H5T_NATIVE_LLONG, &whole) >= 0)
        et_format_into(text, ET_ATTRIBUTE_SIZE, "%lld", whole);
    else if (kind == H5T_ENUM && H5Aread(attribute, H5T_NATIVE_LLONG, &whole) >= 0)
        et_format_into(text, ET_ATTRIBUTE_SIZE, "%s", whole ? "yes" : "no"); /* h5py's bool */
    else
        return false;
    return true;
}

/* False unless the attribute is one number or one text. */
static bool read_attribute(hid_t owner, const char *name, char text[ET_ATTRIBUTE_SIZE])
{
    hid_t attribute = H5Aopen(owner, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    H5T_class_t kind = H5Tget_class(type);
    bool is_read =
        H5Sget_simple_extent_npoints(space) == 1 &&
        (kind == H5T_STRING ? read_text(attribute, type, text) : read_number(attribute, kind, text));
    et_hdf5_release(space);
    et_hdf5_release(type);
    et_hdf5_release(attribute);
    return is_read;
}

typedef struct open_file {
    hid_t id;
    /* Each dataset is opened to be listed, probed and read. Opening one that is open already is quick. */
    hid_t held[ET_MOST_PEEKED];
    size_t held_count;
} open_file;

/* A walk through the file's attributes and links. */
typedef struct visit {
    et_listing *listing;
    et_error *error;
    open_file *file;
    bool has_records, has_failed;
    char prefix[PATH_MAX]; /* the external link being followed, with a slash */
    char last[PATH_MAX];   /* is a group if the next name lies inside it */
    bool last_is_plain;    /* not a link that could lead out of the file */
} visit;

static int use_attribute(const visit *walk, const char *name, const char *text, et_error *error)
{
    const et_request *request = walk->listing->request;
    int64_t version;
    if (!strcmp(name, ET_UNFINISHED_ATTRIBUTE)) {
        et_fail(error, "the file is incomplete: the program that wrote it did not finish");
        return et_remedy(error, "run it again");
    }
    if (strcmp(name, ET_FORMAT_ATTRIBUTE) != 0 ||
        (et_parse_integer(text, strlen(text), &version) && version <= ET_FORMAT_VERSION))
        return request->take_attribute(request->self, name, text, error);
    et_fail(error, "the file has " ET_FORMAT_ATTRIBUTE " %s, and this version reads %d", text,
            ET_FORMAT_VERSION);
    return et_remedy(error, "use a newer earlytok");
}

static herr_t take_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *user)
{
    (void)info;
    visit *walk = user;
    char text[ET_ATTRIBUTE_SIZE];
    walk->has_failed = read_attribute(owner, name, text) && use_attribute(walk, name, text, walk->error);
    return walk->has_failed ? -1 : 0;
}

/* A dataset of records is listed as a group of its members, whose tags count from 1. */
static int add_dataset(visit *walk, const char *path, bool is_plain)
{
    bool may_hold_records = walk->has_records || walk->listing->entries.count < ET_MOST_PEEKED;
    hid_t dataset = is_plain && may_hold_records ? H5Dopen2(walk->file->id, path, H5P_DEFAULT) : -1;
    hid_t type = dataset < 0 ? -1 : H5Dget_type(dataset);
    int members = type >= 0 && H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    walk->has_records |= members > 0;
    uint64_t tag = is_plain ? 0 : ET_HDF5_LINK_TAG;
    int status = members > 0 ? 0 : et_listing_add(walk->listing, path, strlen(path), tag, walk->error);
    for (int i = 0; !status && i < members; i++) {
        char *member = H5Tget_member_name(type, (unsigned)i), name[PATH_MAX];
        et_format_into(name, sizeof name, "%s/%s", path, member ? member : "");
        if (member && !strchr(member, '/'))
            status = et_listing_add(walk->listing, name, strlen(name), (uint64_t)i + 1, walk->error);
        H5free_memory(member);
    }
    et_hdf5_release(type);
    /* One that may lie in other files is opened with other settings, which HDF5 refuses while it is held. */
    if (walk->file->held_count < ET_MOST_PEEKED && !walk->listing->request->follows_links)
        walk->file->held[walk->file->held_count++] = dataset;
    else
        et_hdf5_release(dataset);
    return status;
}

/* Adds the last name unless the next shows it to be a group, which saves opening every object. */
static herr_t move_to(visit *walk, const char *name)
{
    char path[PATH_MAX];
    et_format_into(path, sizeof path, "%s%s", walk->prefix, name);
    size_t length = strlen(walk->last);
    bool is_group = !strncmp(path, walk->last, length) && path[length] == '/';
    if (length && !is_group && add_dataset(walk, walk->last, walk->last_is_plain))
        walk->has_failed = true;
    memcpy(walk->last, path, strlen(path) + 1);
    return walk->has_failed ? -1 : 0;
}

static herr_t take_link(hid_t group, const char *name, const H5L_info_t *info, void *user)
{
    visit *walk = user;
    if (move_to(walk, name) < 0)
        return -1;
    walk->last_is_plain = info->type == H5L_TYPE_HARD;
    if (info->type != H5L_TYPE_EXTERNAL || !walk->listing->request->follows_links || *walk->prefix)
        return 0;
    hid_t linked = H5Gopen2(group, name, H5P_DEFAULT);
    et_format_into(walk->prefix, sizeof walk->prefix, "%s/", name);
    herr_t status = linked < 0 ? 0 : H5Lvisit(linked, H5_INDEX_NAME, H5_ITER_NATIVE, take_link, walk);
    *walk->prefix = '\0';
    et_hdf5_release(linked);
    return status;
}

static int list_contents(hid_t file, visit *walk)
{
    if (H5Aiterate2(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, take_attribute, walk) >= 0 &&
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, take_link, walk) >= 0 && move_to(walk, "") >= 0)
        return 0;
    return walk->has_failed ? -1 : et_hdf5_fail_to_read(&(et_dataset){.name = "/"}, walk->error);
}

static int list(void *state, et_listing *listing, et_error *error)
{
    open_file *file = state;
    const et_input *input = listing->request->input;
    if (check_lock(input, error))
        return -1;
    visit walk = {.listing = listing, .error = error, .file = file};
    et_hdf5_enter();
    int status = et_hdf5_open_file(input, &file->id, error) ? -1 : list_contents(file->id, &walk);
    et_hdf5_leave();
    return status;
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    et_hdf5_enter();
    int status = et_hdf5_describe(((open_file *)state)->id, tag, dataset, error);
    et_hdf5_leave();
    return status;
}

static void settle(void *state)
{
    open_file *file = state;
    et_hdf5_enter();
    while (file->held_count)
        et_hdf5_release(file->held[--file->held_count]);
    et_hdf5_leave();
}

static void close_file(void *state)
{
    settle(state);
    et_hdf5_enter();
    et_hdf5_release(((open_file *)state)->id);
    et_hdf5_leave();
}

static int open_hdf5(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    static const et_container container = {"HDF5", sizeof(open_file), list, describe, close_file, settle};
    return et_arrays_open(&container, request, offer, reader, error);
}

const et_format et_hdf5_format = ET_ARRAYS_FORMAT(recognises, open_hdf5);
