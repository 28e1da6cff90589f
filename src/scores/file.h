/* One shard, open for reading: its format, and the half of meaning that works on one piece at a time. */
#ifndef ET_SCORES_FILE_H
#define ET_SCORES_FILE_H

#include "io/digest.h"
#include "scores/batch.h"
#include "scores/dump.h"
#include "scores/request.h"

/* Scores a piece: its cells then stay in a core's own cache from reading to summing. */
enum { ET_PIECE_SIZE = 1 << 16 };

typedef struct et_file {
    et_input input;
    et_info info;
    et_field_set fields; /* the details that are present, and wanted or watched */
    size_t piece_size;
    et_sentinels sentinels;
    /* If the caller sets these after opening, batches may have loose strips (scores/loose.h). */
    const struct et_loose_rules *loose_rules;

    et_opening opening;
    const et_format *format;
    void *reader;
} et_file;

/* The file must not move while it is open, and must be closed even if opening fails. A digest, which may be
 * NULL, is offered every byte that is read. */
int et_file_open(et_file *file, const et_dump *dump, size_t shard, et_field_set wants, size_t piece_size,
                 et_digest *digest, et_error *error);

/* The two halves of that, for a caller that sets the format between them. */
int et_file_prepare(et_file *file, const et_dump *dump, size_t shard, et_field_set wants, size_t piece_size,
                    et_error *error);
int et_file_start(et_file *file, et_error *error);

void et_file_close(et_file *file);

/* Marks out the next piece: 1, or 0 at the end, or -1. One call at a time. */
int et_file_cut(const et_file *file, et_piece *piece, et_error *error);

/* Makes the next piece start where one did before, under any opening of this file, or with NULL where the
 * first did. See et_info.seeks_slowly. */
int et_file_seek(const et_file *file, const et_cursor *start, et_error *error);

/* Fills a batch from a piece, on the thread that cut it, beside other calls of this and et_file_cut. */
int et_file_decode(const et_file *file, et_piece *piece, et_batch *batch, et_error *error);

/* Adds the file and, unless the error has a place, the row, counted from 0 after the header. */
int et_file_locate(const et_file *file, uint64_t row, et_error *error);

#endif
