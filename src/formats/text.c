#include "formats/text.h"

#include "base/system.h"

int et_cut_text(et_source *source, const et_cutter *cutter, size_t size, et_piece *piece, et_error *error)
{
    et_bytes *bytes = &piece->bytes;
    bytes->count = 0;
    piece->start = (et_cursor){.offset = et_source_tell(source)};
    for (size = ET_MAX(size, 1);;) {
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
            return et_fail(error, "a %s is longer than the limit of %zu MiB", cutter->unit,
                           cutter->longest_unit >> 20);
        size = ET_MIN(bytes->count, cutter->longest_unit + 1 - bytes->count);
    }
}

size_t et_whole_lines(const void *context, const char *text, size_t size)
{
    const char *last = et_find_last(text, size, *(const char *)context);
    return last ? (size_t)(last + 1 - text) : 0;
}
