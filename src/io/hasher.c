#include "io/hasher.h"

#include "base/vector.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <nettle/version.h>
#include <pthread.h>
#include <stdlib.h>

enum { PARCEL_SIZE = 1 << 16 };

struct et_hash_stream {
    et_hasher *hasher;
    bool goes_alone;
    bool is_busy; /* a thread is hashing its first parcel, and has the state to itself */
    struct sha256_ctx state;
};

/* Some bytes of a stream that wait to be hashed. */
typedef struct parcel {
    et_hash_stream *stream;
    size_t done, size;
    uint8_t bytes[PARCEL_SIZE];
} parcel;

struct et_hasher {
    ET_VECTOR(et_hash_stream *) streams;
    parcel *parcels;
    size_t parcel_count;

    pthread_mutex_t lock; /* guards the rest, and is_busy */
    pthread_cond_t release;
    ET_VECTOR(parcel *) queue; /* from the oldest */
    ET_VECTOR(parcel *) spare; /* a stack, since the last to be used is likeliest to be in the cache */
};

et_hasher *et_hasher_new(size_t memory)
{
    et_hasher *hasher = calloc(1, sizeof *hasher);
    if (!hasher)
        return NULL;
    pthread_mutex_init(&hasher->lock, NULL);
    pthread_cond_init(&hasher->release, NULL);
    size_t count = hasher->parcel_count = memory / PARCEL_SIZE;
    hasher->parcels = malloc(count * sizeof(parcel));
    if (!hasher->parcels || !et_reserve(&hasher->queue, count) || !et_reserve(&hasher->spare, count)) {
        et_hasher_free(hasher);
        return NULL;
    }
    while (count)
        hasher->spare.at[hasher->spare.count++] = &hasher->parcels[--count];
    return hasher;
}

et_hash_stream *et_hash_stream_new(et_hasher *hasher, bool goes_alone)
{
    et_hash_stream *stream = malloc(sizeof *stream);
    if (!stream || !et_push(&hasher->streams, stream)) {
        free(stream);
        return NULL;
    }
    *stream = (et_hash_stream){.hasher = hasher, .goes_alone = goes_alone};
    sha256_init(&stream->state);
    return stream;
}

/* Hashing parcels, without the lock. */

static size_t bytes_left(const parcel *from)
{
    return from->size - from->done;
}

static void hash_part(parcel *from, size_t most)
{
    size_t size = ET_MIN(most, bytes_left(from));
    sha256_update(&from->stream->state, size, from->bytes + from->done);
    from->done += size;
}

/* Goes on until one of them is done. */
static void hash_in_turns(parcel *first, parcel *second)
{
    while (bytes_left(first) && bytes_left(second)) {
        hash_part(first, SHA256_BLOCK_SIZE);
        hash_part(second, SHA256_BLOCK_SIZE);
    }
}

/* The queue. All of these are called with the lock held. */

static void release(et_hasher *hasher, parcel *claimed)
{
    claimed->stream->is_busy = false;
    pthread_cond_broadcast(&hasher->release);
    if (bytes_left(claimed))
        return;
    parcel **place = hasher->queue.at;
    while (*place != claimed)
        place++;
    parcel **end = hasher->queue.at + --hasher->queue.count;
    memmove((void *)place, (void *)(place + 1), (size_t)(end - place) * sizeof(parcel *));
    hasher->spare.at[hasher->spare.count++] = claimed;
}

/* Releases the lock meanwhile. partner may be NULL. */
static void hash_parcels(et_hasher *hasher, parcel *first, parcel *partner)
{
    first->stream->is_busy = true;
    if (partner)
        partner->stream->is_busy = true;
    pthread_mutex_unlock(&hasher->lock);
    if (partner)
        hash_in_turns(first, partner);
    else
        hash_part(first, SIZE_MAX);
    pthread_mutex_lock(&hasher->lock);
    release(hasher, first);
    if (partner)
        release(hasher, partner);
}

/* The parcel to hash next, or NULL. Sets its partner if it has one. */
static parcel *find_due(const et_hasher *hasher, parcel **partner)
{
    parcel *oldest = NULL;
    for (size_t i = 0; i < hasher->queue.count; i++) {
        parcel *next = hasher->queue.at[i];
        if (next->stream->is_busy || (oldest && next->stream == oldest->stream))
            continue;
        if (next->stream->goes_alone)
            return next;
        if (oldest) {
            *partner = next;
            return oldest;
        }
        oldest = next;
    }
    bool has_waited_enough = hasher->queue.count > hasher->parcel_count / 4;
    return has_waited_enough ? oldest : NULL;
}

static parcel *first_parcel_of(const et_hash_stream *stream)
{
    const et_hasher *hasher = stream->hasher;
    for (size_t i = 0; i < hasher->queue.count; i++)
        if (hasher->queue.at[i]->stream == stream)
            return hasher->queue.at[i];
    return NULL;
}

/* Adding bytes. */

/* Afterwards no other thread touches the stream's state, until more bytes are queued. */
static void drain(et_hash_stream *stream)
{
    et_hasher *hasher = stream->hasher;
    pthread_mutex_lock(&hasher->lock);
    for (parcel *next; (next = first_parcel_of(stream));) {
        if (stream->is_busy)
            pthread_cond_wait(&hasher->release, &hasher->lock);
        else
            hash_parcels(hasher, next, NULL);
    }
    pthread_mutex_unlock(&hasher->lock);
}

void et_hash_now(et_hash_stream *stream, const void *bytes, size_t size)
{
    drain(stream);
    sha256_update(&stream->state, size, bytes);
}

/* False if the queue is full. */
static bool enqueue(et_hash_stream *stream, const uint8_t *bytes, size_t size)
{
    et_hasher *hasher = stream->hasher;
    pthread_mutex_lock(&hasher->lock);
    parcel *last = hasher->spare.count ? hasher->spare.at[--hasher->spare.count] : NULL;
    pthread_mutex_unlock(&hasher->lock);
    if (!last)
        return false;
    last->stream = stream;
    last->done = 0;
    last->size = size;
    memcpy(last->bytes, bytes, size);
    pthread_mutex_lock(&hasher->lock);
    hasher->queue.at[hasher->queue.count++] = last;
    pthread_mutex_unlock(&hasher->lock);
    return true;
}

void et_hash_later(et_hash_stream *stream, const void *bytes, size_t size)
{
    const uint8_t *next = bytes, *end = next + size;
    for (size_t part; next < end; next += part) {
        part = ET_MIN((size_t)(end - next), PARCEL_SIZE);
        if (!enqueue(stream, next, part))
            et_hash_now(stream, next, part);
    }
}

bool et_hash_has_room(const et_hash_stream *stream)
{
    et_hasher *hasher = stream->hasher;
    pthread_mutex_lock(&hasher->lock);
    bool has_room = hasher->queue.count < hasher->parcel_count / 2;
    pthread_mutex_unlock(&hasher->lock);
    return has_room;
}

bool et_hasher_work(et_hasher *hasher)
{
    pthread_mutex_lock(&hasher->lock);
    parcel *partner = NULL, *next = find_due(hasher, &partner);
    if (next)
        hash_parcels(hasher, next, partner);
    pthread_mutex_unlock(&hasher->lock);
    return next;
}

void et_hash_result(et_hash_stream *stream, char hex[ET_DIGEST_HEX_SIZE])
{
    drain(stream);
    /* Nettle resets the state that it finishes, so a copy lets the stream go on. */
    struct sha256_ctx state = stream->state;
    uint8_t sum[SHA256_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&state, sum);
#else
    sha256_digest(&state, sizeof sum, sum);
#endif
    base16_encode_update(hex, sizeof sum, sum);
    hex[ET_DIGEST_HEX_SIZE - 1] = '\0';
}

void et_hasher_free(et_hasher *hasher)
{
    if (!hasher)
        return;
    for (size_t i = 0; i < hasher->streams.count; i++)
        free(hasher->streams.at[i]);
    free(hasher->parcels);
    free((void *)hasher->queue.at);
    free((void *)hasher->spare.at);
    free((void *)hasher->streams.at);
    pthread_cond_destroy(&hasher->release);
    pthread_mutex_destroy(&hasher->lock);
    free(hasher);
}
