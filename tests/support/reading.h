/* Reading bytes in memory as one dump, on one thread, through a format and the whole meaning stage. */
#ifndef ET_TESTS_READING_H
#define ET_TESTS_READING_H

#include "formats/detect.h"
#include "scores/sequence.h"

typedef struct reading {
    const et_format *format; /* that the bytes should be taken for */
    const char *keys;        /* as they follow a path: "nll,window=4"; may be NULL */
    et_field_set wants;
    size_t piece_size;

    /* Either may be NULL. Without take_entry the batches are not sequenced. If the sequencer asks for a
     * restart, they are called from the start again. */
    void (*take_batch)(void *context, const et_batch *batch);
    void (*take_entry)(void *context, const et_entry *entry, const char *domain);
    void *context;

    et_info info;
    et_cell_counts counts;
    et_error error;
} reading;

/* Returns 0, or -1 at the first failure, or 1 if the bytes are taken for another format. */
int read_bytes_as_file(reading *job, const void *bytes, size_t size);

/* A dump of one shard that holds the bytes. */
et_dump *open_bytes(const void *bytes, size_t size, const char *keys);

/* A label as text. */
const char *label_text(const et_batch *batch, uint32_t label, char text[ET_NAME_SIZE]);

#endif
