#include "scan/checksums.h"

#include "base/parallel.h"
#include "io/digest.h"

#include <stdlib.h>
#include <unistd.h>

/* For bytes that are read before their turn: in all, and for one file. */
enum { MEMORY = 16 << 20, MOST_FILE_MEMORY = 4 << 20 };

/* For bytes that wait to be hashed. */
enum { QUEUE_MEMORY = 4 << 20 };

typedef struct file_sum {
    const et_dump *dump;
    size_t shard;
    char hex[ET_DIGEST_HEX_SIZE]; /* empty if it could not be finished */
} file_sum;

typedef struct dump_sum {
    size_t first_file;
    char hex[ET_DIGEST_HEX_SIZE];
} dump_sum;

struct et_checksums {
    const et_scan *scan;
    dump_sum *dumps;
    ET_VECTOR(file_sum) files;
    et_hasher *hasher;
    et_digest **digests; /* one for each file */
};

/* One file often comes twice, under two at= keys. */
static size_t first_with_same_files(const et_scan *scan, size_t number)
{
    const et_dump *dump = et_scan_dump(scan, number);
    for (size_t other = 0; other < number && dump->shards.spool < 0; other++)
        if (!et_scan_dump(scan, other)->arrays.count &&
            strcmp(et_scan_dump(scan, other)->path, dump->path) == 0)
            return other;
    return number;
}

static bool list_files(et_checksums *self, size_t number)
{
    const et_dump *dump = et_scan_dump(self->scan, number);
    size_t first = first_with_same_files(self->scan, number);
    self->dumps[number].first_file = first < number ? self->dumps[first].first_file : self->files.count;
    for (size_t shard = 0; first == number && !dump->arrays.count && shard < dump->shards.count; shard++)
        if (!et_push(&self->files, (file_sum){.dump = dump, .shard = shard}))
            return false;
    return true;
}

static uint64_t size_of_file(const file_sum *file)
{
    return file->dump->shards.at[file->shard].size;
}

/* A file that is more than one thread's share of the bytes sets the pace, so no partner may slow it. */
static et_digest *make_digest(const et_checksums *self, const file_sum *file, uint64_t total_size)
{
    bool sets_pace = size_of_file(file) > total_size / et_scan_settings_of(self->scan)->threads;
    et_hash_stream *stream = et_hash_stream_new(self->hasher, sets_pace);
    size_t memory = ET_MIN(MEMORY / self->files.count, MOST_FILE_MEMORY);
    return stream ? et_digest_new(stream, size_of_file(file), memory) : NULL;
}

static bool make_digests(et_checksums *self, size_t dump_count)
{
    if (!(self->dumps = calloc(dump_count, sizeof *self->dumps)))
        return false;
    for (size_t number = 0; number < dump_count; number++)
        if (!list_files(self, number))
            return false;
    self->hasher = et_hasher_new(QUEUE_MEMORY);
    if (!self->hasher || !(self->digests = calloc(self->files.count + 1, sizeof(et_digest *))))
        return false;
    uint64_t total_size = 0;
    for (size_t i = 0; i < self->files.count; i++)
        total_size += size_of_file(&self->files.at[i]);
    for (size_t i = 0; i < self->files.count; i++)
        if (!(self->digests[i] = make_digest(self, &self->files.at[i], total_size)))
            return false;
    return true;
}

et_checksums *et_checksums_begin(et_scan *scan, et_error *error)
{
    size_t count = et_every_dump(scan).count;
    et_checksums *self = calloc(1, sizeof *self);
    if (self)
        self->scan = scan;
    if (!self || !make_digests(self, count)) {
        et_checksums_free(self);
        et_fail_memory(error);
        return NULL;
    }
    for (size_t number = 0; number < count; number++)
        if (!et_scan_dump(scan, number)->arrays.count)
            et_scan_set_digests(scan, number, self->digests + self->dumps[number].first_file);
    et_scan_set_hasher(scan, self->hasher);
    return self;
}

static int finish_file(const et_checksums *self, size_t index, et_error *error)
{
    file_sum *file = &self->files.at[index];
    et_input input;
    if (et_dump_open_shard(file->dump, file->shard, &input, error))
        return -1;
    int status = et_digest_finish(self->digests[index], input.fd, input.path, file->hex, error);
    close(input.fd);
    return status;
}

static void try_file(void *self, size_t index, size_t thread)
{
    (void)thread;
    et_error unreported;
    (void)finish_file(self, index, &unreported);
}

static void add_text(et_hash_stream *stream, const char *text)
{
    et_hash_now(stream, text, strlen(text));
}

static bool hash_listing(et_hasher *hasher, const file_sum *files, char hex[ET_DIGEST_HEX_SIZE])
{
    const et_dump *dump = files->dump;
    et_hash_stream *listing = et_hash_stream_new(hasher, true);
    if (!listing)
        return false;
    for (size_t i = 0; i < dump->shards.count; i++) {
        add_text(listing, files[i].hex);
        add_text(listing, "  ");
        add_text(listing, et_name_in_folder(dump, i));
        add_text(listing, "\n");
    }
    et_hash_result(listing, hex);
    return true;
}

int et_checksums_finish(et_checksums *self, et_error *error)
{
    if (self->files.count)
        et_parallel_for(et_scan_settings_of(self->scan)->threads, self->files.count, try_file, self);
    /* A file that failed is tried again, so that the first such is the one reported. */
    for (size_t i = 0; i < self->files.count; i++)
        if (!*self->files.at[i].hex && finish_file(self, i, error))
            return -1;
    for (size_t number = 0; number < et_every_dump(self->scan).count; number++) {
        const et_dump *dump = et_scan_dump(self->scan, number);
        if (dump->arrays.count)
            continue;
        dump_sum *sum = &self->dumps[number];
        const file_sum *files = &self->files.at[sum->first_file];
        if (!et_is_folder(dump))
            memcpy(sum->hex, files->hex, sizeof sum->hex);
        else if (!hash_listing(self->hasher, files, sum->hex))
            return et_fail_memory(error);
    }
    return 0;
}

const char *et_checksum_of(const et_checksums *self, size_t dump)
{
    return *self->dumps[dump].hex ? self->dumps[dump].hex : NULL;
}

void et_checksums_free(et_checksums *self)
{
    if (!self)
        return;
    for (size_t i = 0; self->digests && i < self->files.count; i++)
        et_digest_free(self->digests[i]);
    free((void *)self->digests);
    et_hasher_free(self->hasher);
    free(self->files.at);
    free(self->dumps);
    free(self);
}
