#include "analysis/report/checksums.h"

#include "base/parallel.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 16 };

typedef struct file_sum {
    const et_dump *dump;
    size_t shard;
    et_checksum checksum;
    int failure; /* an errno */
} file_sum;

typedef struct hashing {
    ET_VECTOR(file_sum) files;
    const atomic_bool *is_abandoned;
} hashing;

static et_checksum finish(struct sha256_ctx *state)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    et_checksum checksum = {{0}};
    sha256_digest(state, sizeof digest, digest);
    base16_encode_update(checksum.hex, sizeof digest, digest);
    return checksum;
}

static void hash_file(void *user, size_t index, size_t thread)
{
    (void)thread;
    const hashing *self = user;
    file_sum *file = &self->files.at[index];
    struct sha256_ctx state;
    uint8_t chunk[CHUNK_SIZE];
    et_input input;
    et_error unused;
    if (et_dump_open_shard(file->dump, file->shard, &input, &unused)) {
        file->failure = errno;
        return;
    }
    sha256_init(&state);
    ssize_t size = 1;
    for (off_t at = 0; size > 0 && !atomic_load(self->is_abandoned); at += size)
        if ((size = pread(input.fd, chunk, sizeof chunk, at)) > 0)
            sha256_update(&state, (size_t)size, chunk);
    file->failure = size < 0 ? errno : 0;
    file->checksum = finish(&state);
    close(input.fd);
}

static void add_text(struct sha256_ctx *state, const char *text)
{
    sha256_update(state, strlen(text), (const uint8_t *)text);
}

static int combine(const et_dump *dump, const file_sum *files, et_checksum *checksum, et_error *error)
{
    struct sha256_ctx listing;
    sha256_init(&listing);
    for (size_t i = 0; i < dump->shards.count; i++) {
        const char *path = dump->shards.at[i].path, *slash = strrchr(path, '/');
        if (files[i].failure) {
            errno = files[i].failure;
            return et_fail_system(error, "read it", path);
        }
        add_text(&listing, files[i].checksum.hex);
        add_text(&listing, "  ");
        add_text(&listing, slash ? slash + 1 : path);
        add_text(&listing, "\n");
    }
    bool is_folder = dump->spool < 0 && strcmp(dump->shards.at[0].path, dump->path) != 0;
    *checksum = is_folder ? finish(&listing) : files[0].checksum;
    return 0;
}

/* One file often comes twice, under two at= keys. */
static size_t first_with_same_files(et_dump *const *dumps, size_t dump)
{
    size_t first = dumps[dump]->spool >= 0 ? dump : 0;
    while (strcmp(dumps[first]->path, dumps[dump]->path) != 0)
        first++;
    return first;
}

int et_find_checksums(et_dump *const *dumps, size_t count, size_t threads, const atomic_bool *is_abandoned,
                      et_checksum *checksums, et_error *error)
{
    hashing self = {.is_abandoned = is_abandoned};
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_new = !dumps[i]->arrays.count && first_with_same_files(dumps, i) == i;
        for (size_t shard = 0; is_new && shard < dumps[i]->shards.count && !status; shard++)
            if (!et_push(&self.files, (file_sum){.dump = dumps[i], .shard = shard}))
                status = et_fail_memory(error);
    }
    if (!status && self.files.count)
        et_parallel_for(threads, self.files.count, hash_file, &self);
    for (size_t i = 0, next = 0; i < count && !status; i++) {
        checksums[i] = (et_checksum){{0}};
        if (next < self.files.count && self.files.at[next].dump == dumps[i]) {
            status = combine(dumps[i], &self.files.at[next], &checksums[i], error);
            next += dumps[i]->shards.count;
        } else {
            checksums[i] = checksums[first_with_same_files(dumps, i)];
        }
    }
    free(self.files.at);
    return status;
}
