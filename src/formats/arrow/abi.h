/* The structs of the Arrow C data and stream interfaces, whose layout Arrow has frozen.
 * See https://arrow.apache.org/docs/format/CDataInterface.html and CStreamInterface.html beside it. */
#ifndef ET_FORMATS_ARROW_ABI_H
#define ET_FORMATS_ARROW_ABI_H

#include <stdint.h>

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *self);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *self);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *self, struct ArrowSchema *schema);
    int (*get_next)(struct ArrowArrayStream *self, struct ArrowArray *batch);
    const char *(*get_last_error)(struct ArrowArrayStream *self);
    void (*release)(struct ArrowArrayStream *self);
    void *private_data;
};

#endif
