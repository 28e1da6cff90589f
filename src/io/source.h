/* A file's bytes in order, with gzip or zstd undone, for the text formats. */
#ifndef ET_IO_SOURCE_H
#define ET_IO_SOURCE_H

#include "formats/reader.h"

typedef struct et_source et_source;

/* Starts at the beginning of the input, after any UTF-8 byte order mark. Sources do not disturb each other.
 */
et_source *et_source_open(const et_input *input, et_error *error);

/* Appends size bytes, or fewer at the end, and returns how many, or -1. A stream cut short is an error.
 * ET_SLACK zeros follow them. */
int64_t et_source_read(et_source *source, et_bytes *bytes, size_t size, et_error *error);

/* Gives back the last size bytes that were read, to be read again first. False when memory is short. */
bool et_source_unread(et_source *source, const char *bytes, size_t size);

/* How a text format is cut into pieces. */
typedef struct et_cutter {
    /* The length of the whole units (rows, lines, numbers) that text starts with, or 0 if there is none. */
    size_t (*whole_units)(const void *context, const char *text, size_t size);
    const void *context;
    size_t size; /* about how many bytes a piece holds */
    const char *unit;
    size_t longest_unit; /* in bytes */
} et_cutter;

/* Fills the piece's bytes and progress, and sets its count to 1 if the file ends there. Returns as cut does.
 */
int et_source_cut(et_source *source, const et_cutter *cutter, et_piece *piece, et_error *error);

/* A whole_units for lines. context points to the byte that ends one. */
size_t et_whole_lines(const void *context, const char *text, size_t size);

bool et_source_is_compressed(const et_source *source);

/* The share of the file that has been read. */
double et_source_progress(const et_source *source);

/* Accepts NULL. */
void et_source_close(et_source *source);

/* pread until size bytes are in. The file ending first is an error. */
int et_read_at(const et_input *input, void *bytes, size_t size, uint64_t offset, et_error *error);

#endif
