/* Writing dumps in the native HDF5 format. */
#ifndef EARLYTOK_WRITER_H
#define EARLYTOK_WRITER_H

#include "analysis.h"

typedef struct et_writer et_writer;

/* Starts a dump that takes the name path only when et_writer_finish succeeds. Whatever a process that dies
 * leaves behind is refused by the readers. */
ET_API et_writer *et_writer_open(const char *path, et_error *error);

/* Records run metadata: "model", "position_method", "train_length", "heads", "slopes", "tokenizer",
 * "window", "stride", "prefixes", "seed", "step", or any other name, which is kept as text. */
ET_API int et_writer_set(et_writer *writer, const char *key, const char *value, et_error *error);

/* Appends rows in the table or the window layout. All arrays have the same number of rows, and every call
 * gives the same names, types and widths. The data is not used after the call.
 * A table need not repeat "doc" and "group" for every score. Put the scores first, and give those two with a
 * row for each stretch of scores, beside an ET_INT64 array "length" of the stretches' lengths. */
ET_API int et_writer_append(et_writer *writer, const et_array *arrays, size_t count, et_error *error);

/* The bytes that a token id stands for in the middle of a text. They may be a part of a UTF-8 character. */
typedef struct et_spelling {
    uint64_t id;
    const char *bytes;
    size_t size;
} et_spelling;

/* Records how ids in the array "token" are spelled, so that the text can be shown. Each is stored once,
 * however often it is given. The bytes are not used after the call. */
ET_API int et_writer_spell(et_writer *writer, const et_spelling *spellings, size_t count, et_error *error);

/* Completes the file and frees the writer, whether or not it succeeds. */
ET_API int et_writer_finish(et_writer *writer, et_error *error);

/* Frees the writer and removes its unfinished file. Accepts NULL. */
ET_API void et_writer_abandon(et_writer *writer);

/* Writes every score of a dump to path, atomically: as CSV if path ends in .csv, else as native HDF5. */
ET_API int et_convert(et_dump *dump, const char *path, const et_options *options, et_error *error);

#endif
