#include "io/digest.h"

#include "base/assert.h"
#include "base/vector.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Fewer bytes than LEAST_KEPT are cheaper to read again than to keep, and the list of them stays short. */
enum { READ_SIZE = 1 << 16, LEAST_KEPT = 1 << 12 };

/* Reading a longer gap in one go would hold up the reader, and every thread that waits for it. */
enum { LONGEST_GAP_AT_ONCE = 1 << 20 };

/* Bytes that came before their turn. */
typedef struct early_bytes {
    uint64_t offset;
    size_t size;
    uint64_t arrival; /* by the digest's clock */
    uint8_t *bytes;
} early_bytes;

struct et_digest {
    pthread_mutex_t lock;
    et_hash_stream *stream;
    uint64_t file_size;
    uint64_t hashed; /* Every byte before this offset has gone to the stream. */

    ET_VECTOR(early_bytes) early; /* in order of offset */
    size_t memory, memory_used;

    /* Time is counted in bytes offered, so a slow reader is waited for as well as a fast one. */
    uint64_t clock;
    uint64_t last_useful; /* when the newest offer that has been hashed arrived */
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

/* Reads the file up to end, for one of the two ways to hash. On failure errno is set, to 0 if the file ends
 * first. */
static int read_up_to(et_digest *digest, int fd, uint64_t end, et_hash_function *add)
{
    uint8_t bytes[READ_SIZE];
    while (digest->hashed < end) {
        errno = 0;
        ssize_t got =
            pread(fd, bytes, (size_t)ET_MIN(sizeof bytes, end - digest->hashed), (off_t)digest->hashed);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return -1;
        add(digest->stream, bytes, (size_t)got);
        digest->hashed += (uint64_t)got;
    }
    return 0;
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
    *kept = (early_bytes){offset, size, digest->clock, memcpy(copy, bytes, size)};
    digest->memory_used += size;
}

/* Whether to stop hoping that a reader will fill the gap before these bytes. Useful offers show that one is
 * still on its way there. Waiting for only half of the memory leaves room for the bytes that come meanwhile.
 */
static bool has_waited_enough(const et_digest *digest, const early_bytes *first)
{
    return digest->clock - ET_MAX(first->arrival, digest->last_useful) > digest->memory / 2;
}

/* Reads the gap before end. A long one is read only as fast as it is hashed, and so may be left unfinished.
 */
static int read_gap(et_digest *digest, int fd, uint64_t end)
{
    while (end > digest->hashed + LONGEST_GAP_AT_ONCE) {
        if (!et_hash_has_room(digest->stream))
            return 0;
        if (read_up_to(digest, fd, digest->hashed + READ_SIZE, et_hash_later))
            return -1;
    }
    return read_up_to(digest, fd, end, et_hash_later);
}

static void hash_first_early(et_digest *digest)
{
    const early_bytes *first = &digest->early.at[0];
    hash(digest, first->bytes, first->size, first->offset);
    digest->last_useful = ET_MAX(digest->last_useful, first->arrival);
    drop_early(digest, 0);
}

/* Hashes the early bytes whose turn has come, reading any gap that is not worth waiting for. */
static void catch_up(et_digest *digest, int fd)
{
    while (digest->early.count) {
        const early_bytes *first = &digest->early.at[0];
        /* A read that fails here is tried again, and reported, by et_digest_finish. */
        if (has_waited_enough(digest, first))
            (void)read_gap(digest, fd, first->offset);
        if (first->offset > digest->hashed)
            return;
        hash_first_early(digest);
    }
}

static int read_rest(et_digest *digest, int fd)
{
    while (digest->early.count) {
        if (read_up_to(digest, fd, digest->early.at[0].offset, et_hash_now))
            return -1;
        hash_first_early(digest);
    }
    return read_up_to(digest, fd, digest->file_size, et_hash_now);
}

void et_digest_offer(et_digest *digest, int fd, const void *bytes, size_t size, uint64_t offset)
{
    pthread_mutex_lock(&digest->lock);
    if (offset + size > digest->hashed && offset < digest->file_size) {
        digest->clock += size;
        if (offset <= digest->hashed) {
            hash(digest, bytes, size, offset);
            digest->last_useful = digest->clock;
        } else {
            keep_early(digest, bytes, size, offset);
        }
        catch_up(digest, fd);
    }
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
    if (read_rest(digest, fd))
        status = fail_reading(path, error);
    else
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
