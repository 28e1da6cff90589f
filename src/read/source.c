#include "read/source.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { PACKED_BLOCK = 1 << 17 };

typedef struct span {
    char *at;
    size_t size;
} span;

typedef struct codec {
    const char *name;
    bool (*start)(et_source *source);
    /* Moves bytes from source->packed to out, as far as either goes, and keeps is_inside_frame true to it. */
    int (*step)(et_source *source, span *out, et_error *error);
} codec;

struct et_source {
    const et_input *input;
    uint64_t offset; /* of the next byte to take from the file */
    et_bytes unread;
    size_t unread_taken;

    const codec *codec; /* NULL for plain text */
    char *block;
    span packed; /* what is left of block */
    bool is_inside_frame;
    z_stream gzip;
    ZSTD_DStream *zstd;
};

int et_read_at(const et_input *input, void *bytes, size_t size, uint64_t offset, et_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(input->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return et_fail_system(error, "read", input->path);
        if (got == 0) {
            et_fail(error, "the file is truncated");
            return et_remedy(error, "copy or write it again");
        }
        done += (size_t)got;
    }
    return 0;
}

static void advance(span *bytes, size_t size)
{
    bytes->at += size;
    bytes->size -= size;
}

static int fail_damaged(const et_source *source, const char *why, et_error *error)
{
    et_fail(error, "the %s data is damaged (%s)", source->codec->name, why);
    return et_remedy(error, "copy or write the file again");
}

static bool start_gzip(et_source *source)
{
    return inflateInit2(&source->gzip, 16 + MAX_WBITS) == Z_OK;
}

static int step_gzip(et_source *source, span *out, et_error *error)
{
    z_stream *stream = &source->gzip;
    if (!source->is_inside_frame) {
        /* As gzip does, pass over the zeros that pad a file to a whole block. */
        while (source->packed.size && !*source->packed.at)
            advance(&source->packed, 1);
        if (!source->packed.size)
            return 0;
        inflateReset(stream);
    }
    uInt room = (uInt)ET_MIN(out->size, INT_MAX);
    stream->next_in = (Bytef *)source->packed.at;
    stream->avail_in = (uInt)source->packed.size;
    stream->next_out = (Bytef *)out->at;
    stream->avail_out = room;
    int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR)
        return et_fail_memory(error);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return fail_damaged(source, stream->msg ? stream->msg : "not gzip", error);
    advance(&source->packed, source->packed.size - stream->avail_in);
    advance(out, room - stream->avail_out);
    source->is_inside_frame = status != Z_STREAM_END;
    return 0;
}

static bool start_zstd(et_source *source)
{
    source->zstd = ZSTD_createDStream();
    return source->zstd;
}

static int step_zstd(et_source *source, span *out, et_error *error)
{
    ZSTD_inBuffer from = {source->packed.at, source->packed.size, 0};
    ZSTD_outBuffer to = {out->at, out->size, 0};
    size_t status = ZSTD_decompressStream(source->zstd, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return et_fail_memory(error);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
        et_fail(error, "the zstd window is larger than the limit of 128 MiB");
        return et_remedy(error, "decompress the file first, with zstd -d --long=31");
    }
    if (ZSTD_isError(status))
        return fail_damaged(source, ZSTD_getErrorName(status), error);
    advance(&source->packed, from.pos);
    advance(out, to.pos);
    source->is_inside_frame = status != 0;
    return 0;
}

static const codec *find_codec(const unsigned char magic[4])
{
    static const codec gzip = {"gzip", start_gzip, step_gzip};
    static const codec zstd = {"zstd", start_zstd, step_zstd};
    uint32_t word = magic[0] | magic[1] << 8 | magic[2] << 16 | (uint32_t)magic[3] << 24;
    /* pzstd starts with a skippable frame. */
    if (word == ZSTD_MAGICNUMBER || (word & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return &zstd;
    return magic[0] == 0x1f && magic[1] == 0x8b ? &gzip : NULL;
}

static int read_plain(et_source *source, span *out, et_error *error)
{
    size_t size = (size_t)ET_MIN(out->size, source->input->size - source->offset);
    if (et_read_at(source->input, out->at, size, source->offset, error))
        return -1;
    source->offset += size;
    advance(out, size);
    return 0;
}

static int read_packed(et_source *source, span *out, et_error *error)
{
    while (out->size) {
        if (!source->packed.size) {
            span block = {source->block, PACKED_BLOCK};
            if (read_plain(source, &block, error))
                return -1;
            source->packed = (span){source->block, PACKED_BLOCK - block.size};
        }
        bool has_ended = !source->packed.size;
        if (has_ended && !source->is_inside_frame)
            return 0;
        size_t room = out->size;
        if (source->codec->step(source, out, error))
            return -1;
        if (has_ended && source->is_inside_frame && out->size == room) {
            et_fail(error, "the %s stream is truncated", source->codec->name);
            return et_remedy(error, "its writer stopped early or the copy was cut short: write it again");
        }
    }
    return 0;
}

int64_t et_source_read(et_source *source, et_bytes *bytes, size_t size, et_error *error)
{
    size_t waiting = source->unread.count - source->unread_taken;
    if (!source->codec)
        size = (size_t)ET_MIN(size, waiting + source->input->size - source->offset);
    if (!et_reserve(bytes, bytes->count + size + 1))
        return et_fail_memory(error);
    span out = {bytes->at + bytes->count, size};
    waiting = ET_MIN(waiting, size);
    if (waiting) {
        memcpy(out.at, source->unread.at + source->unread_taken, waiting);
        source->unread_taken += waiting;
        advance(&out, waiting);
    }
    if (source->codec ? read_packed(source, &out, error) : read_plain(source, &out, error))
        return -1;
    bytes->count += size - out.size;
    return (int64_t)(size - out.size);
}

bool et_source_unread(et_source *source, const char *bytes, size_t size)
{
    et_bytes *unread = &source->unread;
    if (size > source->unread_taken) {
        size_t waiting = unread->count - source->unread_taken;
        if (!et_reserve(unread, size + waiting))
            return false;
        memmove(unread->at + size, unread->at + source->unread_taken, waiting);
        unread->count = size + waiting;
        source->unread_taken = size;
    }
    source->unread_taken -= size;
    if (size)
        memcpy(unread->at + source->unread_taken, bytes, size);
    return true;
}

static int start_codec(et_source *source, et_error *error)
{
    unsigned char magic[4] = {0};
    if (et_read_at(source->input, magic, (size_t)ET_MIN(sizeof magic, source->input->size), 0, error))
        return -1;
    source->codec = find_codec(magic);
    if (!source->codec)
        return 0;
    source->block = malloc(PACKED_BLOCK);
    return source->block && source->codec->start(source) ? 0 : et_fail_memory(error);
}

/* A tool that does not know the mark may add a second one. */
static int skip_byte_order_marks(et_source *source, et_error *error)
{
    et_bytes start = {0};
    int64_t got;
    do {
        start.count = 0;
        got = et_source_read(source, &start, 3, error);
    } while (got == 3 && memcmp(start.at, "\xef\xbb\xbf", 3) == 0);
    if (got > 0 && !et_source_unread(source, start.at, start.count))
        got = et_fail_memory(error);
    free(start.at);
    return got < 0 ? -1 : 0;
}

et_source *et_source_open(const et_input *input, et_error *error)
{
    et_source *source = calloc(1, sizeof *source);
    if (!source) {
        et_fail_memory(error);
        return NULL;
    }
    source->input = input;
    if (start_codec(source, error) || skip_byte_order_marks(source, error)) {
        et_source_close(source);
        return NULL;
    }
    return source;
}

bool et_source_is_compressed(const et_source *source)
{
    return source->codec;
}

double et_source_progress(const et_source *source)
{
    uint64_t size = source->input->size;
    return size ? (double)(source->offset - source->packed.size) / (double)size : 1;
}

void et_source_close(et_source *source)
{
    if (!source)
        return;
    inflateEnd(&source->gzip);
    ZSTD_freeDStream(source->zstd);
    free(source->block);
    free(source->unread.at);
    free(source);
}
