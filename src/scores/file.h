/* One shard, open for reading. */
#ifndef ET_SCORES_FILE_H
#define ET_SCORES_FILE_H

#include "scores/dump.h"

/* Scores a piece: its cells then stay in a core's own cache from reading to summing. */
enum { ET_PIECE_SIZE = 1 << 16 };

typedef struct et_file {
    et_input input;
    et_info info;
    const et_format *format;
    void *reader;
    et_field_set fields; /* the details that are wanted and present */
} et_file;

/* The file must not move while it is open, and is closed even if opening fails. */
int et_file_open(et_file *file, const et_dump *dump, size_t shard, et_field_set wants, size_t piece_size,
                 et_error *error);
void et_file_close(et_file *file);

/* Decodes a piece that the format has cut, and checks its values. */
int et_file_decode(const et_file *file, et_piece *piece, et_batch *batch, et_error *error);

/* Adds the file and, unless the error has a place, the row, counted from 0 after the header. */
int et_file_locate(const et_file *file, uint64_t row, et_error *error);

#endif
