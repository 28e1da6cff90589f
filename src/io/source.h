/* Reading a file: at any offset, or for the text formats in order, with gzip or zstd undone. */
#ifndef ET_IO_SOURCE_H
#define ET_IO_SOURCE_H

#include "base/error.h"
#include "base/vector.h"

typedef struct et_input {
    const char *path; /* for messages; standard input has been copied to a file that has no name */
    int fd;           /* a regular file, to be read with pread only */
    uint64_t size;
    const char *name_in_folder; /* of a folder's shard, with any partitions: "doc=7/part-0"; else NULL */
    struct et_digest *digest;   /* if not NULL, et_read_at offers it every byte that it reads */
} et_input;

/* Reads until size bytes are in. The file ending first is an error. */
int et_read_at(const et_input *input, void *bytes, size_t size, uint64_t offset, et_error *error);

/* Binary formats are read out of order, which a compressed stream does not allow. */
int et_refuse_compressed(const et_input *input, const char *format, et_error *error);

typedef struct et_source et_source;

/* Starts at the beginning of the input, after any UTF-8 byte order mark. Sources do not disturb each other.
 */
et_source *et_source_open(const et_input *input, et_error *error);

/* Appends size bytes, or fewer at the end, and returns how many, or -1. A stream cut short is an error.
 * ET_SLACK zeros follow them. */
int64_t et_source_read(et_source *source, et_bytes *bytes, size_t size, et_error *error);

/* Gives back the last size bytes that were read, to be read again first. False when memory is short. */
bool et_source_unread(et_source *source, const char *bytes, size_t size);

/* Where the next byte lies in the text, once that is decompressed. */
uint64_t et_source_tell(const et_source *source);

/* Moves to an offset from et_source_tell. To go back in a compressed file, it must start again. */
int et_source_seek(et_source *source, uint64_t offset, et_error *error);

bool et_source_is_compressed(const et_source *source);

/* The bytes that decompression takes, which for zstd is what the file's writer chose. */
size_t et_source_memory(const et_source *source);

/* The share of the file that has been read. */
double et_source_progress(const et_source *source);

/* Accepts NULL. */
void et_source_close(et_source *source);

#endif
