/* A file's bytes in order, with gzip or zstd undone, for the text formats. */
#ifndef ET_READ_SOURCE_H
#define ET_READ_SOURCE_H

#include "read/reader.h"

typedef struct et_source et_source;

/* Starts at the beginning of the input, after any UTF-8 byte order mark. Sources do not disturb each other.
 */
et_source *et_source_open(const et_input *input, et_error *error);

/* Appends size bytes, or fewer at the end, and returns how many, or -1. A stream cut short is an error. */
int64_t et_source_read(et_source *source, et_bytes *bytes, size_t size, et_error *error);

/* Gives back the last size bytes that were read, to be read again first. False when memory is short. */
bool et_source_unread(et_source *source, const char *bytes, size_t size);

bool et_source_is_compressed(const et_source *source);

/* The share of the file that has been read. */
double et_source_progress(const et_source *source);

/* Accepts NULL. */
void et_source_close(et_source *source);

/* pread until size bytes are in. The file ending first is an error. */
int et_read_at(const et_input *input, void *bytes, size_t size, uint64_t offset, et_error *error);

#endif
