/* SHA-256 of several streams of bytes, by whichever threads have time.
 *
 * Each step of SHA-256 waits for the one before, so one stream leaves much of a core idle. Two streams that
 * take turns a block at a time overlap in the processor, which is about half as fast again. Bytes therefore
 * wait in a queue for a partner. The queue also lets a thread go on while another hashes the same stream. */
#ifndef ET_IO_HASHER_H
#define ET_IO_HASHER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct et_hasher et_hasher;
typedef struct et_hash_stream et_hash_stream;

enum { ET_DIGEST_HEX_SIZE = 65 };

/* Its queue takes at most memory, which should be some megabytes. These two return NULL when memory is short.
 */
et_hasher *et_hasher_new(size_t memory);

/* A partner slows a stream by a quarter, so one that the whole job waits for should go alone. The hasher owns
 * the stream. No other thread may use the hasher meanwhile. */
et_hash_stream *et_hash_stream_new(et_hasher *hasher, bool goes_alone);

/* These add the stream's next bytes. Any thread may call them, but only one at a time for a stream. */
typedef void et_hash_function(et_hash_stream *stream, const void *bytes, size_t size);
et_hash_function et_hash_later, et_hash_now;

/* Whether the queue is less than half full. Once it is full, et_hash_later is no quicker than et_hash_now. */
bool et_hash_has_room(const et_hash_stream *stream);

/* Hashes some bytes from the queue, or returns false if none are due. It never waits for another thread's. */
bool et_hasher_work(et_hasher *hasher);

/* The checksum of the bytes so far, as sha256sum prints it. It counts as adding bytes. */
void et_hash_result(et_hash_stream *stream, char hex[ET_DIGEST_HEX_SIZE]);

/* Accepts NULL. */
void et_hasher_free(et_hasher *hasher);

#endif
