#include "scan/checksums.h"

#include "base/parallel.h"
#include "io/digest.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

/* For bytes that are read before their turn: in all, and for one file. */
enum { MEMORY = 32 << 20, MOST_FILE_MEMORY = 4 << 20 };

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

static bool make_digests(et_checksums *self, size_t dump_count)
{
    if (!(self->dumps = calloc(dump_count, sizeof *self->dumps)))
        return false;
    for (size_t number = 0; number < dump_count; number++)
        if (!list_files(self, number))
            return false;
    if (!(self->digests = calloc(self->files.count + 1, sizeof(et_digest *))))
        return false;
    for (size_t i = 0; i < self->files.count; i++) {
        const file_sum *file = &self->files.at[i];
        size_t memory = ET_MIN(MEMORY / self->files.count, MOST_FILE_MEMORY);
        if (!(self->digests[i] = et_digest_new(file->dump->shards.at[file->shard].size, memory)))
            return false;
    }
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

static void add_text(struct sha256_ctx *state, const char *text)
{
    sha256_update(state, strlen(text), (const uint8_t *)text);
}

static void hash_listing(const et_dump *dump, const file_sum *files, char hex[ET_DIGEST_HEX_SIZE])
{
    struct sha256_ctx listing;
    sha256_init(&listing);
    for (size_t i = 0; i < dump->shards.count; i++) {
        const char *path = dump->shards.at[i].path, *slash = strrchr(path, '/');
        add_text(&listing, files[i].hex);
        add_text(&listing, "  ");
        add_text(&listing, slash ? slash + 1 : path);
        add_text(&listing, "\n");
    }
    uint8_t sum[SHA256_DIGEST_SIZE];
    sha256_digest(&listing, sizeof sum, sum);
    base16_encode_update(hex, sizeof sum, sum);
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
        bool is_folder = et_is_folder(dump);
        if (is_folder)
            hash_listing(files->dump, files, sum->hex);
        else
            memcpy(sum->hex, files->hex, sizeof sum->hex);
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
    free(self->files.at);
    free(self->dumps);
    free(self);
}
