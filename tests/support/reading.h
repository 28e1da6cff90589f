/* Driving one reader over bytes in memory, as the pipeline would. */
#ifndef ET_TESTS_READING_H
#define ET_TESTS_READING_H

#include "formats/reader.h"

typedef struct reading {
    const et_format *format;
    const et_keys *keys;
    unsigned wants;
    size_t piece_size;
    void (*take_batch)(void *context, const et_batch *batch); /* may be NULL */
    void *context;

    et_info info;
    et_error error;
    uint64_t row; /* from 1, of a failure in decoding; else how many rows there were */
} reading;

/* Opens, cuts, decodes and finishes every piece. Returns 0, or -1 at the first failure. */
int read_bytes_as_file(reading *job, const void *bytes, size_t size);

#endif
