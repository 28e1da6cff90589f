/* Getting record batches from the host's opener; see earlytok/arrow.h. */
#ifndef ET_FORMATS_ARROW_STREAM_H
#define ET_FORMATS_ARROW_STREAM_H

#include "formats/arrow/columns.h"

#include <stdatomic.h>

/* Tells from a file's first bytes what it is. False if it is none of the three. */
bool et_arrow_recognise(et_span head, et_arrow_container *container);
/* The same, for a file that is not compressed. */
bool et_arrow_find_container(const et_input *input, et_arrow_container *container);

/* Whether the file is one of them and no opener is set. */
bool et_arrow_lacks_opener(const et_input *input);

typedef struct et_arrow_file {
    const et_request *request;
    et_arrow_container container;
    const char *format; /* for the user */
} et_arrow_file;

/* Refuses a file that was cut short, or that there is no opener for. */
int et_arrow_file_open(const et_request *request, et_arrow_file *file, et_error *error);

/* Lists all the file's columns, and offers its metadata to the request. */
int et_arrow_read_schema(const et_arrow_file *file, et_arrow_columns *columns, et_error *error);

/* Starts zeroed, and must not move while it is open. */
typedef struct et_arrow_stream {
    const et_arrow_file *file;
    struct ArrowArrayStream source;
    double progress;
    uint64_t rows; /* that it has given */
} et_arrow_stream;

/* Opens the file for some of its columns. A stream that leaves others out has its own schema, so this sets
 * the steps of each column to those in its batches. The stream must be closed even after a failure. */
int et_arrow_stream_open(et_arrow_stream *stream, const et_arrow_file *file, et_arrow_column *columns,
                         size_t count, size_t batch_items, et_error *error);

void et_arrow_stream_close(et_arrow_stream *stream);

/* A record batch, which the threads that decode parts of it share. It may outlast its stream. */
typedef struct et_arrow_batch {
    struct ArrowArray array;
    atomic_size_t users;
} et_arrow_batch;

/* Gives the next batch that has rows, with one user, or NULL at the end. */
int et_arrow_next_batch(et_arrow_stream *stream, et_arrow_batch **batch, et_error *error);

et_arrow_batch *et_arrow_hold(et_arrow_batch *batch);

/* Lets go of *batch, unless that is NULL already, and sets it to NULL. */
void et_arrow_drop(et_arrow_batch **batch);

#endif
