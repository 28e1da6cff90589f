#include "io/digest.h"

#include "base/assert.h"
#include "base/vector.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Fewer bytes than LEAST_KEPT are cheaper to read again than to keep, and the list of them stays short. */
enum { READ_SIZE = 1 << 16, LEAST_KEPT = 1 << 12 };

/* Bytes that came before their turn. */
typedef struct early_bytes {
    uint64_t offset;
    size_t size;
    uint64_t arrival; /* by the digest's clock */
    uint8_t *bytes;
} early_bytes;

struct et_digest {
    pthread_mutex_t lock;
    struct sha256_ctx state;
    uint64_t file_size;
    uint64_t hashed; /* Every byte before this offset is in state. */

    ET_VECTOR(early_bytes) early; /* in order of offset */
    size_t memory, memory_used;

    /* Time is counted in bytes offered, so a slow reader is waited for as well as a fast one. */
    uint64_t clock;
    uint64_t last_useful; /* when the newest offer that has been hashed arrived */
};

et_digest *et_digest_new(uint64_t file_size, size_t memory)
{
    et_digest *digest = calloc(1, sizeof *digest);
    if (!digest)
        return NULL;
    pthread_mutex_init(&digest->lock, NULL);
    sha256_init(&digest->state);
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
    sha256_update(&digest->state, (size_t)(end - digest->hashed), bytes + (digest->hashed - offset));
    digest->hashed = end;
}

/* Reads and hashes the file up to end. On failure errno is set, to 0 if the file ends first. */
static int read_up_to(et_digest *digest, int fd, uint64_t end)
{
    uint8_t bytes[READ_SIZE];
    while (digest->hashed < end) {
        errno = 0;
        ssize_t got =
            pread(fd, bytes, (size_t)ET_MIN(sizeof bytes, end - digest->hashed), (off_t)digest->hashed);
        if (got > 0)
            hash(digest, bytes, (size_t)got, digest->hashed);
        else if (errno != EINTR)
            return -1;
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

/* Hashes the early bytes whose turn has come, reading any gap that is not worth waiting for. */
static int catch_up(et_digest *digest, int fd, bool may_wait)
{
    while (digest->early.count) {
        const early_bytes *first = &digest->early.at[0];
        if (first->offset > digest->hashed && may_wait && !has_waited_enough(digest, first))
            return 0;
        if (read_up_to(digest, fd, first->offset))
            return -1;
        hash(digest, first->bytes, first->size, first->offset);
        digest->last_useful = ET_MAX(digest->last_useful, first->arrival);
        drop_early(digest, 0);
    }
    return 0;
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
        /* A read that fails here is tried again, and reported, by et_digest_finish. */
        (void)catch_up(digest, fd, true);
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
    if (catch_up(digest, fd, false) || read_up_to(digest, fd, digest->file_size))
        status = fail_reading(path, error);
    /* Nettle resets the state that it finishes, so a copy lets this be called again. */
    struct sha256_ctx state = digest->state;
    pthread_mutex_unlock(&digest->lock);
    if (status)
        return -1;

    uint8_t sum[SHA256_DIGEST_SIZE];
    sha256_digest(&state, sizeof sum, sum);
    base16_encode_update(hex, sizeof sum, sum);
    hex[ET_DIGEST_HEX_SIZE - 1] = '\0';
    return 0;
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
