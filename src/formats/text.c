#include "formats/text.h"

#include "base/system.h"

static int refuse_long_unit(const et_cutter *cutter, et_error *error)
{
    et_fail(error, "a %s is longer than the limit of %zu MiB", cutter->unit, cutter->longest_unit >> 20);
    return cutter->remedy ? et_remedy(error, "%s", cutter->remedy) : -1;
}

int et_text_cut(void *reader, size_t size, et_piece *piece, et_error *error)
{
    et_source *source = ((et_text_file *)reader)->source;
    const et_cutter *cutter = &((et_text_file *)reader)->cutter;
    et_bytes *bytes = &piece->bytes;
    bytes->count = 0;
    piece->start = (et_cursor){.offset = et_source_tell(source)};
    for (size = ET_MAX(size * ET_BYTES_A_CELL, 1);;) {
        int64_t got = et_source_read(source, bytes, size, error);
        if (got < 0)
            return -1;
        piece->progress = et_source_progress(source);
        piece->is_last = (size_t)got < size;
        if (piece->is_last)
            return bytes->count > 0;
        size_t whole = cutter->whole_units(cutter->context, bytes->at, bytes->count);
        if (whole) {
            bool is_kept = et_source_unread(source, bytes->at + whole, bytes->count - whole);
            bytes->count = whole;
            return is_kept ? 1 : et_fail_memory(error);
        }
        if (bytes->count > cutter->longest_unit)
            return refuse_long_unit(cutter, error);
        size = ET_MIN(bytes->count, cutter->longest_unit + 1 - bytes->count);
    }
}

int et_text_seek(void *reader, const et_cursor *start, et_error *error)
{
    const et_text_file *file = reader;
    return et_source_seek(file->source, start ? start->offset : file->data_offset, error);
}

void et_text_start(et_text_file *file, et_offer *offer)
{
    file->data_offset = et_source_tell(file->source);
    offer->seeks_slowly = et_source_is_compressed(file->source);
    offer->cache_size = et_source_memory(file->source);
    offer->row_word = "line";
}

ET_VECTORISED size_t et_count_byte(et_span text, char byte)
{
    /* Counting in a byte keeps the vector lanes narrow. */
    enum { STEP = 64, MOST_STEPS = 255 };
    const char *at = text.at, *end = at + text.length;
    size_t count = 0;
    while (end - at >= STEP) {
        uint8_t found[STEP] = {0};
        for (int steps = 0; steps < MOST_STEPS && end - at >= STEP; steps++, at += STEP)
            for (int i = 0; i < STEP; i++)
                found[i] += at[i] == byte;
        for (int i = 0; i < STEP; i++)
            count += found[i];
    }
    for (; at < end; at++)
        count += *at == byte;
    return count;
}

size_t et_whole_lines(const void *context, const char *text, size_t size)
{
    const char *last = et_find_last(text, size, *(const char *)context);
    return last ? (size_t)(last + 1 - text) : 0;
}
