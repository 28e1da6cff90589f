#ifndef ET_TESTS_GZIP_H
#define ET_TESTS_GZIP_H

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

/* Writes the text as one gzip member, and returns its size. */
static inline size_t gzip_into(void *out, size_t room, const void *text, size_t size)
{
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.end_of_stream = 1;
    stream.next_in = (uint8_t *)text;
    stream.avail_in = (uint32_t)size;
    stream.next_out = out;
    stream.avail_out = (uint32_t)room;
    if (isal_deflate_stateless(&stream) != COMP_OK)
        abort();
    return stream.total_out;
}

#endif
