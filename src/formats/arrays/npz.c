/* NumPy's .npz: a ZIP file of .npy members. libzip reads the directory, and the members are read in place. */
#include "base/library_lock.h"
#include "formats/arrays/arrays.h"
#include "formats/arrays/npy.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

enum { READ_BYTES = 128 << 10, BLOCK_BYTES = 1 << 20 };

typedef struct archive {
    const et_input *input;
    zip_t *zip;
    zip_error_t failure;
    uint64_t position;
    et_npy_header header; /* of the member that was opened last */
} archive;

/* A member's bytes. A deflated one is inflated from its start. */
typedef struct stream {
    uint64_t start, packed_size, size;
    uint32_t checksum;
    uint64_t packed_done, done;
    struct inflate_state *inflater; /* with its input buffer behind it; NULL until the first read */
} stream;

static zip_int64_t serve_file(void *user, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    archive *file = user;
    et_error ignored;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->size = file->input->size;
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t position =
            zip_source_seek_compute_offset(file->position, file->input->size, data, size, &file->failure);
        file->position = (uint64_t)ET_MAX(position, 0);
        return position < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)file->position;
    case ZIP_SOURCE_READ:
        size = ET_MIN(size, file->input->size - file->position);
        if (et_read_at(file->input, data, size, file->position, &ignored)) {
            zip_error_set(&file->failure, ZIP_ER_READ, EIO);
            return -1;
        }
        file->position += size;
        return (zip_int64_t)size;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&file->failure, data, size);
    default:
        return 0;
    }
}

static int refuse_damage(const char *reason, et_error *error)
{
    et_fail(error, "the ZIP file is incomplete or damaged: %s", reason);
    return et_remedy(error, "copy or write it again");
}

static bool restart(stream *member)
{
    if (!member->inflater && !(member->inflater = malloc(sizeof *member->inflater + READ_BYTES)))
        return false;
    isal_inflate_init(member->inflater);
    member->inflater->crc_flag = ISAL_GZIP_NO_HDR;
    member->packed_done = member->done = 0;
    return true;
}

static int inflate_next(const et_input *input, stream *member, char *out, size_t size, et_error *error)
{
    struct inflate_state *inflater = member->inflater;
    inflater->next_out = (uint8_t *)out;
    inflater->avail_out = (uint32_t)size;
    while (inflater->avail_out) {
        if (!inflater->avail_in) {
            inflater->next_in = (uint8_t *)(inflater + 1);
            inflater->avail_in = (uint32_t)ET_MIN(READ_BYTES, member->packed_size - member->packed_done);
            if (et_read_at(input, inflater->next_in, inflater->avail_in, member->start + member->packed_done,
                           error))
                return -1;
            member->packed_done += inflater->avail_in;
        }
        uint32_t input_left = inflater->avail_in, room = inflater->avail_out;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK ||
            (inflater->avail_in == input_left && inflater->avail_out == room))
            return refuse_damage("a member cannot be decompressed", error);
    }
    member->done += size;
    if (member->done == member->size && inflater->crc != member->checksum)
        return refuse_damage("a member has the wrong checksum", error);
    return 0;
}

/* size is at most ET_MOST_CHUNK_BYTES. */
static int inflate_at(const et_dataset *dataset, uint64_t offset, char *out, size_t size, et_error *error)
{
    const et_input *input = dataset->request->input;
    stream *member = dataset->state;
    if ((!member->inflater || offset < member->done) && !restart(member))
        return et_fail_memory(error);
    while (member->done < offset)
        if (inflate_next(input, member, out, ET_MIN(size, offset - member->done), error))
            return -1;
    return inflate_next(input, member, out, size, error);
}

static int load_rows(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
                     et_workspace *work, et_error *error)
{
    (void)work;
    uint64_t offset = dataset->offset + (part.row * dataset->width + part.column) * dataset->item_size;
    return inflate_at(dataset, offset, out, part.rows * stride, error);
}

static void free_stream(void *state)
{
    free(((stream *)state)->inflater);
    free(state);
}

static int describe_deflated(const zip_stat_t *entry, et_dataset *dataset, et_error *error)
{
    static const et_storage rows = {.load = load_rows, .is_sequential = true};
    static const et_storage columns = {
        .load = et_npy_load_fortran, .read_bytes = inflate_at, .is_sequential = true};
    bool is_fortran = dataset->storage != NULL;
    dataset->storage = is_fortran ? &columns : &rows;
    dataset->tile_width = is_fortran ? dataset->width : BLOCK_BYTES / dataset->item_size;
    dataset->tile_rows =
        is_fortran ? dataset->rows : ET_MAX(1, dataset->tile_width / ET_MAX(dataset->width, 1));
    if (!is_fortran || entry->size <= ET_MOST_CHUNK_BYTES)
        return 0;
    et_fail(error, "'%s' is compressed in Fortran order, and larger than the limit of %d MiB for that",
            dataset->name, (int)(ET_MOST_CHUNK_BYTES >> 20));
    return et_remedy(error, "save numpy.ascontiguousarray of it, or use numpy.savez");
}

/* Threads read a stored member in any order, so its checksum takes a pass of its own. */
static int verify_stored(const et_dataset *dataset, et_error *error)
{
    const stream *member = dataset->state;
    unsigned char block[32 << 10];
    uint32_t checksum = 0;
    for (uint64_t done = 0, size; done < member->packed_size; done += size) {
        size = ET_MIN(sizeof block, member->packed_size - done);
        if (et_read_at(dataset->request->input, block, size, member->start + done, error))
            return -1;
        checksum = crc32_gzip_refl(checksum, block, size);
    }
    return checksum == member->checksum ? 0 : refuse_damage("a member has the wrong checksum", error);
}

/* libzip does not tell where a member's bytes start, but reading the first of them shows it. */
static int find_member(archive *file, uint64_t index, zip_stat_t *entry, uint64_t *start, et_error *error)
{
    char first;
    zip_file_t *member = zip_fopen_index(file->zip, index, ZIP_FL_COMPRESSED);
    if (!member)
        return refuse_damage(zip_strerror(file->zip), error);
    bool is_found = zip_fread(member, &first, 1) == 1 && !zip_stat_index(file->zip, index, 0, entry);
    *start = file->position - 1;
    zip_fclose(member);
    if (!is_found || entry->comp_size > file->input->size - *start)
        return refuse_damage("a member is cut short", error);
    return 0;
}

/* Reads a member's header into the archive's. Its stream becomes the dataset's state. */
static int open_member(archive *file, uint64_t index, zip_stat_t *entry, et_dataset *dataset, et_error *error)
{
    uint64_t start = 0;
    if (find_member(file, index, entry, &start, error))
        return -1;
    bool is_stored = entry->comp_method == ZIP_CM_STORE;
    if (!is_stored && entry->comp_method != ZIP_CM_DEFLATE) {
        et_fail(error, "'%s' is compressed with ZIP method %d", dataset->name, entry->comp_method);
        return et_remedy(error, "save it with numpy.savez or numpy.savez_compressed");
    }
    stream *member = malloc(sizeof *member);
    if (!member)
        return et_fail_memory(error);
    *member = (stream){
        .start = start, .packed_size = entry->comp_size, .size = entry->size, .checksum = entry->crc};
    dataset->state = member;
    dataset->free_state = free_stream;
    char head[ET_NPY_HEAD_SIZE];
    size_t size = ET_MIN(sizeof head, is_stored ? entry->comp_size : entry->size);
    int status = is_stored ? et_read_at(file->input, head, size, start, error)
                           : inflate_at(dataset, 0, head, size, error);
    return status ? -1 : et_npy_read_header(&file->header, head, size, dataset, error);
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    archive *file = state;
    zip_stat_t entry;
    if (open_member(file, tag % ET_NPY_MEMBER_TAG, &entry, dataset, error))
        return -1;
    bool is_stored = entry.comp_method == ZIP_CM_STORE;
    if (et_npy_describe(&file->header, is_stored ? entry.comp_size : entry.size, dataset, error))
        return -1;
    if (is_stored) {
        dataset->offset += ((const stream *)dataset->state)->start;
        dataset->verify = verify_stored;
    } else if (describe_deflated(&entry, dataset, error)) {
        return -1;
    }
    return et_npy_pick_member(&file->header, tag, dataset, error);
}

/* Leaves the member's header in the archive. A fault here is met again if the member is needed. */
static bool holds_records(archive *file, uint64_t index, const et_request *request)
{
    zip_stat_t entry;
    et_dataset dataset = {.request = request, .name = ""};
    bool is_open = !open_member(file, index, &entry, &dataset, &(et_error){0});
    et_dataset_close(&dataset);
    return is_open && file->header.member_count;
}

static int open_archive(archive *file, et_error *error)
{
    zip_error_t failure;
    zip_error_init(&failure);
    zip_source_t *source = zip_source_function_create(serve_file, file, &failure);
    /* libzip calls mktime, whose own lock neither fork() nor ThreadSanitizer knows of. */
    et_lock_libraries();
    file->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &failure) : NULL;
    et_unlock_libraries();
    if (!file->zip) {
        refuse_damage(zip_error_strerror(&failure), error);
        zip_source_free(source);
    }
    zip_error_fini(&failure);
    return file->zip ? 0 : -1;
}

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), size = strlen(ending);
    return length >= size && !strcmp(text + length - size, ending);
}

static int list(void *state, et_listing *listing, et_error *error)
{
    archive *file = state;
    file->input = listing->request->input;
    if (open_archive(file, error))
        return -1;
    bool has_records = false;
    zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(file->zip, 0);
    for (zip_uint64_t i = 0; i < count; i++) {
        const char *name = zip_get_name(file->zip, i, ZIP_FL_ENC_RAW);
        if (name && ends_with(name, "data.pkl")) {
            et_fail(error, "this is a PyTorch .pt file, whose pickle cannot be read without running code");
            return et_remedy(error, "convert it in Python with earlytok.convert(PATH, 'run.h5')");
        }
        if (!name || !ends_with(name, ".npy") || !strncmp(name, "__MACOSX/", strlen("__MACOSX/")))
            continue;
        et_span path = {name, strlen(name) - strlen(".npy")};
        bool is_records = (has_records || listing->entries.count < ET_MOST_PEEKED) &&
                          holds_records(file, i, listing->request);
        has_records |= is_records;
        if (is_records ? et_npy_list_members(&file->header, path, i, listing, error)
                       : et_listing_add(listing, path.at, path.length, i, error))
            return -1;
    }
    if (listing->entries.count || !count)
        return 0;
    if (zip_name_locate(file->zip, "mimetype", 0) >= 0 ||
        zip_name_locate(file->zip, "[Content_Types].xml", 0) >= 0) {
        et_fail(error, "this is an Excel workbook or another office document");
        return et_remedy(error, "save it as CSV");
    }
    et_fail(error, "this is a ZIP file with no NumPy arrays in it");
    return et_remedy(error, "unpack it, and give the file or folder inside");
}

static void close_archive(void *state)
{
    archive *file = state;
    if (file->zip)
        zip_discard(file->zip);
}

static bool recognises(const et_head *head)
{
    return head->size >= 4 && (!memcmp(head->bytes, "PK\3\4", 4) || !memcmp(head->bytes, "PK\5\6", 4));
}

static int open_npz(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    static const et_container container = {"NumPy .npz", sizeof(archive), list,
                                           describe,     close_archive,   NULL};
    return et_arrays_open(&container, request, offer, reader, error);
}

const et_format et_npz_format = ET_ARRAYS_FORMAT(recognises, open_npz);
