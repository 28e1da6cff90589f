#include "support/reading.h"
#include "io/temporary.h"

#include <stdlib.h>
#include <unistd.h>

static unsigned columns_of(const et_info *info)
{
    return (info->has[ET_FIELD_TOKEN] ? ET_FIELD_BIT(ET_FIELD_TOKEN) : 0) |
           (info->has[ET_FIELD_BYTES] ? ET_FIELD_BIT(ET_FIELD_BYTES) : 0) |
           (info->has[ET_FIELD_DOMAIN] ? ET_FIELD_BIT(ET_FIELD_DOMAIN) : 0) |
           (info->has_token_text ? ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT) : 0);
}

static int read_pieces(reading *job, void *reader)
{
    et_piece piece = {0};
    et_batch batch = {0};
    int status = 0;
    job->row = job->info.rows_before;
    while (!status && (status = job->format->cut(reader, &piece, &job->error)) > 0) {
        et_batch_reset(&batch, job->info.scale, job->wants & columns_of(&job->info));
        status = job->format->decode(reader, &piece, &batch, &job->error);
        if (!status)
            status = et_batch_finish(&batch, job->keys, &job->error);
        if (!status && job->take_batch)
            job->take_batch(job->context, &batch);
        job->row += batch.row + (status != 0);
    }
    if (piece.scratch && piece.free_scratch)
        piece.free_scratch(piece.scratch);
    free(piece.scratch);
    free(piece.bytes.at);
    et_batch_free(&batch);
    return status;
}

int read_bytes_as_file(reading *job, const void *bytes, size_t size)
{
    int fd = et_temporary_file("dump", &job->error);
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
        abort();
    et_input input = {.path = "dump",
                      .fd = fd,
                      .size = size,
                      .keys = job->keys,
                      .wants = job->wants,
                      .piece_size = job->piece_size};
    void *reader = NULL;
    job->info = (et_info){0};
    job->error = (et_error){0};
    job->row = 0;
    int status = job->format->open(&input, &job->info, &reader, &job->error);
    if (!status)
        status = read_pieces(job, reader);
    if (reader)
        job->format->close(reader);
    close(fd);
    return status;
}
