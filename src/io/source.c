#include "io/source.h"

#include "base/digits.h"
#include "io/digest.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { PACKED_BLOCK = 1 << 17 };

typedef struct buffer {
    char *at;
    size_t size;
} buffer;

typedef struct codec {
    const char *name;
    bool (*start)(et_source *source);
    /* Moves bytes from source->packed to out, as far as either goes, and keeps is_inside_frame true to it. */
    int (*step)(et_source *source, buffer *out, et_error *error);
} codec;

struct et_source {
    const et_input *input;
    uint64_t offset; /* of the next byte to take from the file */
    uint64_t told;   /* the offset of the next byte of text */
    et_bytes unread;
    size_t unread_taken;

    const codec *codec; /* NULL for plain text */
    char *block;
    buffer packed; /* what is left of block */
    bool is_inside_frame;
    struct inflate_state *gzip;
    struct isal_gzip_header gzip_header;
    bool has_gzip_header;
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
    if (input->digest)
        et_digest_offer(input->digest, bytes, size, offset);
    return 0;
}

static void advance(buffer *bytes, size_t size)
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
    source->gzip = calloc(1, sizeof *source->gzip);
    return source->gzip;
}

static int step_gzip(et_source *source, buffer *out, et_error *error)
{
    struct inflate_state *stream = source->gzip;
    if (!source->is_inside_frame) {
        /* As gzip does, pass over the zeros that pad a file to a whole block. */
        while (source->packed.size && !*source->packed.at)
            advance(&source->packed, 1);
        if (!source->packed.size)
            return 0;
        isal_inflate_init(stream);
        stream->crc_flag = ISAL_GZIP_NO_HDR_VER;
        source->gzip_header = (struct isal_gzip_header){0};
        source->has_gzip_header = false;
    }
    uint32_t room = (uint32_t)ET_MIN(out->size, INT_MAX);
    stream->next_in = (uint8_t *)source->packed.at;
    stream->avail_in = (uint32_t)source->packed.size;
    stream->next_out = (uint8_t *)out->at;
    stream->avail_out = room;
    /* isal_inflate can read the header itself, but not one that spans two blocks. */
    int status =
        source->has_gzip_header ? isal_inflate(stream) : isal_read_gzip_header(stream, &source->gzip_header);
    if (status < 0)
        return fail_damaged(source, status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : "invalid stream",
                            error);
    source->has_gzip_header |= status == ISAL_DECOMP_OK;
    advance(&source->packed, source->packed.size - stream->avail_in);
    advance(out, room - stream->avail_out);
    source->is_inside_frame = stream->block_state != ISAL_BLOCK_FINISH;
    return 0;
}

static bool start_zstd(et_source *source)
{
    source->zstd = ZSTD_createDStream();
    return source->zstd;
}

static int step_zstd(et_source *source, buffer *out, et_error *error)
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

static int read_plain(et_source *source, buffer *out, et_error *error)
{
    size_t size = (size_t)ET_MIN(out->size, source->input->size - source->offset);
    if (et_read_at(source->input, out->at, size, source->offset, error))
        return -1;
    source->offset += size;
    advance(out, size);
    return 0;
}

static int read_packed(et_source *source, buffer *out, et_error *error)
{
    while (out->size) {
        if (!source->packed.size) {
            buffer block = {source->block, PACKED_BLOCK};
            if (read_plain(source, &block, error))
                return -1;
            source->packed = (buffer){source->block, PACKED_BLOCK - block.size};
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
    if (!et_reserve(bytes, bytes->count + size + ET_SLACK))
        return et_fail_memory(error);
    buffer out = {bytes->at + bytes->count, size};
    waiting = ET_MIN(waiting, size);
    if (waiting) {
        memcpy(out.at, source->unread.at + source->unread_taken, waiting);
        source->unread_taken += waiting;
        advance(&out, waiting);
    }
    if (source->codec ? read_packed(source, &out, error) : read_plain(source, &out, error))
        return -1;
    bytes->count += size - out.size;
    source->told += size - out.size;
    memset(out.at, 0, ET_SLACK);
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
    source->told -= size;
    if (size)
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): room before unread_taken is allocated
        memcpy(unread->at + source->unread_taken, bytes, size);
    return true;
}

uint64_t et_source_tell(const et_source *source)
{
    return source->told;
}

static int skip_to(et_source *source, uint64_t offset, et_error *error)
{
    et_bytes skipped = {0};
    int64_t got = 1;
    while (got > 0 && source->told < offset) {
        skipped.count = 0;
        got = et_source_read(source, &skipped, ET_MIN(offset - source->told, PACKED_BLOCK), error);
    }
    free(skipped.at);
    if (got == 0)
        return et_fail(error, "the file changed while it was being read");
    return got < 0 ? -1 : 0;
}

int et_source_seek(et_source *source, uint64_t offset, et_error *error)
{
    if (source->codec && offset >= source->told)
        return skip_to(source, offset, error);
    source->unread.count = source->unread_taken = 0;
    source->told = source->offset = source->codec ? 0 : ET_MIN(offset, source->input->size);
    source->packed.size = 0;
    source->is_inside_frame = false;
    if (source->zstd)
        ZSTD_DCtx_reset(source->zstd, ZSTD_reset_session_only);
    return skip_to(source, offset, error);
}

static int find_file_codec(const et_input *input, const codec **found, et_error *error)
{
    unsigned char magic[4] = {0};
    if (et_read_at(input, magic, (size_t)ET_MIN(sizeof magic, input->size), 0, error))
        return -1;
    *found = find_codec(magic);
    return 0;
}

int et_refuse_compressed(const et_input *input, const char *format, et_error *error)
{
    const codec *found;
    if (find_file_codec(input, &found, error))
        return -1;
    if (!found)
        return 0;
    et_fail(error, "this %s file is inside gzip or zstd, and only text formats can be read so", format);
    return et_remedy(error, "decompress it, or pipe it in: zcat FILE | earlytok COMMAND -");
}

static int start_codec(et_source *source, et_error *error)
{
    if (find_file_codec(source->input, &source->codec, error))
        return -1;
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

size_t et_source_memory(const et_source *source)
{
    if (!source->codec)
        return 0;
    return PACKED_BLOCK + (source->zstd ? ZSTD_sizeof_DStream(source->zstd) : sizeof *source->gzip);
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
    free(source->gzip);
    ZSTD_freeDStream(source->zstd);
    free(source->block);
    free(source->unread.at);
    free(source);
}
