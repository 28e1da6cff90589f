/* Parquet and Arrow files. The library does not parse them: its host lends it a reader, which hands over
 * record batches through the Arrow C stream interface. The Python package lends pyarrow. */
#ifndef EARLYTOK_ARROW_H
#define EARLYTOK_ARROW_H

#include "dump.h"

struct ArrowArrayStream;

typedef enum et_arrow_container { ET_PARQUET, ET_ARROW_FILE, ET_ARROW_STREAM } et_arrow_container;

/* A column that has none inside it. Both numbers count from 0. */
typedef struct et_arrow_leaf {
    size_t field;  /* the schema's field that it is, or lies in */
    size_t number; /* among all such columns, depth first, as Parquet numbers them */
} et_arrow_leaf;

typedef struct et_arrow_request {
    const char *path;
    et_arrow_container container;
    /* The stream must have these, and may have others. With none, only the whole schema is wanted. */
    const et_arrow_leaf *leaves;
    size_t leaf_count;
    size_t batch_items; /* about how many items a column of a batch should have, counting those in lists */
    double *progress;   /* where the stream may keep the share of the file that it has given */
} et_arrow_request;

/* Opens a stream at the file's start and returns 0, or fills error and returns -1. It is called for every
 * pass, on any thread, and equal requests must give equal batches. Of the request, only progress outlasts the
 * call. The interface has no sizes of buffers, so the opener must see that each is as long as its array's
 * length and last offset imply. The library checks the offsets and indices within them. */
typedef int (*et_arrow_opener)(void *user, const et_arrow_request *request, struct ArrowArrayStream *stream,
                               et_error *error);

/* Holds for the whole process, so call it before any analysis starts. */
ET_API void et_set_arrow_opener(et_arrow_opener opener, void *user);

/* 1 if the dump has such a file and no opener is set, else 0. A host can so load its reader only at need. */
ET_API int et_dump_lacks_opener(const et_dump *dump);

/* The descriptor of the dump's copy of standard input or of a pipe, else -1. It stays the dump's. A host that
 * starts another program to get its reader must pass this on, since the pipe has been read. */
ET_API int et_dump_pipe_copy(const et_dump *dump);

#endif
