#include "io/digest.h"

#include "base/assert.h"
#include "base/vector.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Fewer bytes than LEAST_KEPT are cheaper to read again than to keep, and the list of them stays short. */
enum { READ_SIZE = 1 << 16, LEAST_KEPT = 1 << 12 };

/* Bytes that came before their turn. */
typedef struct early_bytes {
    uint64_t offset;
    size_t size;
    uint8_t *bytes;
} early_bytes;

struct et_digest {
    pthread_mutex_t lock;
    et_hash_stream *stream;
    uint64_t file_size;
    uint64_t hashed; /* Every byte before this offset has gone to the stream. */

    ET_VECTOR(early_bytes) early; /* in order of offset */
    size_t memory, memory_used;
};

et_digest *et_digest_new(et_hash_stream *stream, uint64_t file_size, size_t memory)
{
    et_digest *digest = calloc(1, sizeof *digest);
    if (!digest)
        return NULL;
    pthread_mutex_init(&digest->lock, NULL);
    digest->stream = stream;
    digest->file_size = file_size;
    digest->memory = memory;
    return digest;
}

/* Adds the part of the bytes that is new. */
static void hash(et_digest *digest, const uint8_t *bytes, size_t size, uint64_t offset)
{
    ET_ASSERT(offset <= digest->hashed);
    uint64_t end = ET_MIN(offset + size, digest->file_size);
    if (end <= digest->hashed)
        return;
    et_hash_later(digest->stream, bytes + (digest->hashed - offset), (size_t)(end - digest->hashed));
    digest->hashed = end;
}

static void drop_early(et_digest *digest, size_t index)
{
    early_bytes *dropped = &digest->early.at[index];
    digest->memory_used -= dropped->size;
    free(dropped->bytes);
    memmove(dropped, dropped + 1, (--digest->early.count - index) * sizeof *dropped);
}

/* Keeps a copy, at the cost of bytes that are further ahead. Bytes that are not kept are read again later. */
static void keep_early(et_digest *digest, const uint8_t *bytes, size_t size, uint64_t offset)
{
    if (size < LEAST_KEPT || size > digest->memory)
        return;
    size_t place = 0;
    while (place < digest->early.count && digest->early.at[place].offset <= offset)
        place++;
    while (digest->memory_used + size > digest->memory) {
        if (digest->early.count == place)
            return;
        drop_early(digest, digest->early.count - 1);
    }
    uint8_t *copy = malloc(size);
    if (!copy || !et_reserve(&digest->early, digest->early.count + 1)) {
        free(copy);
        return;
    }
    early_bytes *kept = &digest->early.at[place];
    memmove(kept + 1, kept, (digest->early.count++ - place) * sizeof *kept);
    *kept = (early_bytes){offset, size, memcpy(copy, bytes, size)};
    digest->memory_used += size;
}

/* Hashes the early bytes whose turn has come. */
static void hash_early(et_digest *digest)
{
    while (digest->early.count && digest->early.at[0].offset <= digest->hashed) {
        const early_bytes *first = &digest->early.at[0];
        hash(digest, first->bytes, first->size, first->offset);
        drop_early(digest, 0);
    }
}

void et_digest_offer(et_digest *digest, const void *bytes, size_t size, uint64_t offset)
{
    pthread_mutex_lock(&digest->lock);
    if (offset <= digest->hashed)
        hash(digest, bytes, size, offset);
    else if (offset < digest->file_size)
        keep_early(digest, bytes, size, offset);
    hash_early(digest);
    pthread_mutex_unlock(&digest->lock);
}

/* How many bytes from the next on it lacks. */
static uint64_t gap_size(const et_digest *digest)
{
    return (digest->early.count ? digest->early.at[0].offset : digest->file_size) - digest->hashed;
}

/* Reads up to `most` bytes of the gap, and hashes them with add. On failure errno is set, to 0 if the file
 * ends first. */
static int read_some(et_digest *digest, int fd, uint64_t most, et_hash_function *add)
{
    uint8_t bytes[READ_SIZE];
    size_t size = (size_t)ET_MIN(ET_MIN(gap_size(digest), most), sizeof bytes);
    errno = 0;
    ssize_t got = pread(fd, bytes, size, (off_t)digest->hashed);
    if (got <= 0)
        return errno == EINTR ? 0 : -1;
    add(digest->stream, bytes, (size_t)got);
    digest->hashed += (uint64_t)got;
    hash_early(digest);
    return 0;
}

/* How much of the gap to read now. No reader will offer any more bytes from before the offset `passed`. */
static uint64_t size_due(const et_digest *digest, uint64_t passed)
{
    /* All that is offered after a gap would be lost, so a short one is closed even if the hasher is busy. */
    uint64_t gap = gap_size(digest);
    if (gap < LEAST_KEPT)
        return gap;
    if (digest->hashed >= passed || (gap > READ_SIZE && !et_hash_has_room(digest->stream)))
        return 0;
    return passed - digest->hashed;
}

/* It stays half of its memory behind, since slower threads may still be reading there. */
void et_digest_keep_up(et_digest *digest, int fd, double share)
{
    uint64_t reached = (uint64_t)(ET_MIN(share, 1) * (double)digest->file_size);
    uint64_t passed = reached - ET_MIN(reached, digest->memory / 2);
    pthread_mutex_lock(&digest->lock);
    for (uint64_t size; (size = size_due(digest, passed));)
        if (read_some(digest, fd, size, et_hash_later))
            break; /* et_digest_finish tries again, and reports it. */
    pthread_mutex_unlock(&digest->lock);
}

static int fail_reading(const char *path, et_error *error)
{
    if (errno)
        return et_fail_system(error, "read it", path);
    et_fail(error, "the file became shorter while it was read");
    et_remedy(error, "wait until nothing writes to it");
    return et_in_file(error, path);
}

int et_digest_finish(et_digest *digest, int fd, const char *path, char hex[ET_DIGEST_HEX_SIZE],
                     et_error *error)
{
    pthread_mutex_lock(&digest->lock);
    int status = 0;
    while (!status && digest->hashed < digest->file_size)
        status = read_some(digest, fd, READ_SIZE, et_hash_now) ? fail_reading(path, error) : 0;
    if (!status)
        et_hash_result(digest->stream, hex);
    pthread_mutex_unlock(&digest->lock);
    return status;
}

void et_digest_free(et_digest *digest)
{
    if (!digest)
        return;
    for (size_t i = 0; i < digest->early.count; i++)
        free(digest->early.at[i].bytes);
    free(digest->early.at);
    pthread_mutex_destroy(&digest->lock);
    free(digest);
}
