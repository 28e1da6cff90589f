#include "formats/arrow/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LONGEST_MARK = 8 };

#define MARK(text)                                                                                           \
    {                                                                                                        \
        text, sizeof(text) - 1                                                                               \
    }
#define WRITE_AGAIN "copy or write it again"

/* How each container starts and ends. Without its ending, a stream that was cut between two batches would
 * pass for whole. */
static const struct {
    const char *name;
    et_span start, end;
} containers[] = {
    [ET_PARQUET] = {"Parquet", MARK("PAR1"), MARK("PAR1")},
    [ET_ARROW_FILE] = {"Arrow", MARK("ARROW1\0\0"), MARK("ARROW1")},
    [ET_ARROW_STREAM] = {"Arrow", MARK("\xff\xff\xff\xff"), MARK("\xff\xff\xff\xff\0\0\0\0")},
};

static struct {
    et_arrow_opener open;
    void *user;
} host;

void et_set_arrow_opener(et_arrow_opener opener, void *user)
{
    host.open = opener;
    host.user = user;
}

/* Files */

bool et_arrow_recognise(et_span head, et_arrow_container *container)
{
    for (size_t i = 0; i < ET_LENGTH(containers); i++) {
        et_span start = containers[i].start;
        if (head.length >= start.length && memcmp(head.at, start.at, start.length) == 0) {
            *container = (et_arrow_container)i;
            return true;
        }
    }
    return false;
}

bool et_arrow_find_container(const et_input *input, et_arrow_container *container)
{
    char head[LONGEST_MARK];
    size_t size = ET_MIN(sizeof head, input->size);
    et_error unreported;
    return !et_read_at(input, head, size, 0, &unreported) &&
           et_arrow_recognise((et_span){head, size}, container);
}

bool et_arrow_lacks_opener(const et_input *input)
{
    et_arrow_container container;
    return !host.open && et_arrow_find_container(input, &container);
}

static int check_ending(const et_arrow_file *file, et_error *error)
{
    const et_input *input = file->request->input;
    et_span end = containers[file->container].end;
    char tail[LONGEST_MARK];
    if (input->size > end.length) {
        if (et_read_at(input, tail, end.length, input->size - end.length, error))
            return -1;
        if (memcmp(tail, end.at, end.length) == 0)
            return 0;
    }
    et_fail(error, "this is not a whole %s file: it was cut short, or its writer was not closed",
            file->format);
    return et_remedy(error, WRITE_AGAIN);
}

int et_arrow_file_open(const et_request *request, et_arrow_file *file, et_error *error)
{
    *file = (et_arrow_file){.request = request};
    if (et_refuse_compressed(request->input, "Parquet or Arrow", error))
        return -1;
    if (!et_arrow_find_container(request->input, &file->container))
        return et_fail(error, "the file does not start as Parquet and Arrow files do");
    file->format = containers[file->container].name;
    if (host.open)
        return check_ending(file, error);
    et_fail(error, "this is %s, which earlytok reads through its Python package", file->format);
    return et_remedy(error,
                     "install that with pip install earlytok, and run the earlytok command that it adds");
}

/* Streams */

static int refuse_stream(et_arrow_stream *stream, int code, et_error *error)
{
    if (code == ENOMEM)
        return et_fail_memory(error);
    const char *cause = stream->source.get_last_error(&stream->source);
    cause = cause ? cause : strerror(code);
    /* Arrow adds a traceback as the detail. */
    const char *detail = strstr(cause, ". Detail: ");
    size_t length = detail ? (size_t)(detail - cause) : strlen(cause);
    et_fail(error, "cannot read this %s file: %.*s", stream->file->format,
            (int)ET_MIN(length, strcspn(cause, "\n")), cause);
    if (stream->rows)
        et_place(error, "after row %llu", (unsigned long long)stream->rows);
    return et_remedy(error, WRITE_AGAIN);
}

static bool has_name(const et_input *input)
{
    struct stat opened, named;
    return fstat(input->fd, &opened) == 0 && stat(input->path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* The caller releases the schema, unless this fails. */
static int start_stream(et_arrow_stream *stream, et_arrow_request wanted, struct ArrowSchema *schema,
                        et_error *error)
{
    const et_input *input = stream->file->request->input;
    /* The copy of a pipe has no name but its descriptor's. */
    char descriptor[32];
    et_format_into(descriptor, sizeof descriptor, "/dev/fd/%d", input->fd);
    wanted.path = has_name(input) ? input->path : descriptor;
    wanted.container = stream->file->container;
    wanted.progress = &stream->progress;
    *error = (et_error){.status = ET_ERROR_INPUT, .cause = "the opener of Parquet and Arrow files failed"};
    if (host.open(host.user, &wanted, &stream->source, error) || !stream->source.release)
        return -1;
    int code = stream->source.get_schema(&stream->source, schema);
    return code ? refuse_stream(stream, code, error) : 0;
}

int et_arrow_read_schema(const et_arrow_file *file, et_arrow_columns *columns, et_error *error)
{
    et_arrow_stream stream = {.file = file};
    struct ArrowSchema schema;
    int status = start_stream(&stream, (et_arrow_request){0}, &schema, error);
    if (!status) {
        status = et_arrow_list_columns(file->request, &schema, columns, error);
        if (!status)
            status = et_arrow_offer_metadata(file->request, &schema, error);
        schema.release(&schema);
    }
    et_arrow_stream_close(&stream);
    return status;
}

static int take_steps(et_arrow_column *column, const et_arrow_columns *streamed, et_error *error)
{
    const et_arrow_column *match = NULL;
    for (size_t i = 0; i < streamed->count; i++) {
        if (strcmp(streamed->at[i].path, column->path) != 0)
            continue;
        if (match) {
            et_fail(error, "two columns have the same name, '%s'", column->path);
            return et_remedy(error, "rename or drop one");
        }
        match = &streamed->at[i];
    }
    bool is_alike = match && match->lists == column->lists &&
                    match->values.storage == column->values.storage &&
                    match->values.type == column->values.type;
    if (!is_alike)
        return et_fail(error, "the column '%s' changed while the file was being read", column->path);
    memcpy(column->steps, match->steps, sizeof column->steps);
    return 0;
}

int et_arrow_stream_open(et_arrow_stream *stream, const et_arrow_file *file, et_arrow_column *columns,
                         size_t count, size_t batch_items, et_error *error)
{
    *stream = (et_arrow_stream){.file = file};
    et_arrow_leaf *leaves = calloc(count, sizeof *leaves);
    if (!leaves)
        return et_fail_memory(error);
    et_arrow_request wanted = {.leaves = leaves, .batch_items = batch_items};
    for (size_t i = 0; i < count; i++)
        if (columns[i].values.storage != ET_ARROW_PARTITION)
            leaves[wanted.leaf_count++] = columns[i].leaf;
    struct ArrowSchema schema;
    int status = start_stream(stream, wanted, &schema, error);
    free(leaves);
    if (status)
        return -1;
    et_arrow_columns streamed = {0};
    status = et_arrow_list_columns(file->request, &schema, &streamed, error);
    schema.release(&schema);
    for (size_t i = 0; i < count && !status; i++)
        status = take_steps(&columns[i], &streamed, error);
    et_arrow_columns_free(&streamed);
    return status;
}

void et_arrow_stream_close(et_arrow_stream *stream)
{
    if (stream->source.release)
        stream->source.release(&stream->source);
    *stream = (et_arrow_stream){0};
}

/* Batches */

int et_arrow_next_batch(et_arrow_stream *stream, et_arrow_batch **batch, et_error *error)
{
    *batch = NULL;
    struct ArrowArray array = {0};
    while (array.length <= 0) {
        if (array.release)
            array.release(&array);
        int code = stream->source.get_next(&stream->source, &array);
        if (code)
            return refuse_stream(stream, code, error);
        if (!array.release)
            return 0;
    }
    if (!(*batch = malloc(sizeof **batch))) {
        array.release(&array);
        return et_fail_memory(error);
    }
    (*batch)->array = array;
    atomic_init(&(*batch)->users, 1);
    stream->rows += (uint64_t)array.length;
    return 0;
}

et_arrow_batch *et_arrow_hold(et_arrow_batch *batch)
{
    atomic_fetch_add(&batch->users, 1);
    return batch;
}

void et_arrow_drop(et_arrow_batch **batch)
{
    if (*batch && atomic_fetch_sub(&(*batch)->users, 1) == 1) {
        (*batch)->array.release(&(*batch)->array);
        free(*batch);
    }
    *batch = NULL;
}
