/* A file's SHA-256, from the bytes that its readers fetch anyway.
 *
 * SHA-256 takes bytes in order, but threads read a little out of order, so bytes that come early wait in
 * memory. The digest reads for itself what is not offered in time: the parts that readers skip, those that a
 * library reads for them, and those that were too far ahead to keep. It does so just behind the readers,
 * while the bytes are still in the page cache. The result is the same whatever is offered. */
#ifndef ET_IO_DIGEST_H
#define ET_IO_DIGEST_H

#include "base/error.h"
#include "io/hasher.h"

typedef struct et_digest et_digest;

/* For a file of that size, whose bytes go to a new stream. Early bytes take at most memory, which should hold
 * several reads of each thread. The digest may outlive any one opening of the file. NULL when memory is
 * short. */
et_digest *et_digest_new(et_hash_stream *stream, uint64_t file_size, size_t memory);

/* Any thread may call the next two. */

/* Takes bytes that were just read at offset. */
void et_digest_offer(et_digest *digest, const void *bytes, size_t size, uint64_t offset);

/* The readers are through that share of the file, so it reads what they have left it, as far as the hasher
 * has room. */
void et_digest_keep_up(et_digest *digest, int fd, double share);

/* Reads what is still missing from fd, and writes the checksum as sha256sum prints it. path is for errors. */
int et_digest_finish(et_digest *digest, int fd, const char *path, char hex[ET_DIGEST_HEX_SIZE],
                     et_error *error);

/* Accepts NULL. */
void et_digest_free(et_digest *digest);

#endif
