/* A file's SHA-256, from the bytes that its readers fetch anyway.
 *
 * SHA-256 takes bytes in order, but threads read a little out of order and skip what they do not need. So
 * bytes that come early wait in memory for a while. The digest reads for itself only what no reader asked for
 * in that time, and what was too far ahead to keep. The result is the same whatever is offered. */
#ifndef ET_IO_DIGEST_H
#define ET_IO_DIGEST_H

#include "base/error.h"
#include "io/hasher.h"

typedef struct et_digest et_digest;

/* For a file of that size, whose bytes go to a new stream. Early bytes take at most memory, which should hold
 * several reads of each thread. The digest may outlive any one opening of the file. NULL when memory is
 * short. */
et_digest *et_digest_new(et_hash_stream *stream, uint64_t file_size, size_t memory);

/* Takes bytes that were just read from fd at offset. Any thread may call it. */
void et_digest_offer(et_digest *digest, int fd, const void *bytes, size_t size, uint64_t offset);

/* Reads what is still missing from fd, and writes the checksum as sha256sum prints it. path is for errors. */
int et_digest_finish(et_digest *digest, int fd, const char *path, char hex[ET_DIGEST_HEX_SIZE],
                     et_error *error);

/* Accepts NULL. */
void et_digest_free(et_digest *digest);

#endif
