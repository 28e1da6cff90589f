/* Finding the files that a dump's path stands for. */
#ifndef ET_IO_SHARDS_H
#define ET_IO_SHARDS_H

#include "base/error.h"
#include "base/vector.h"

typedef struct et_shard {
    char *path;
    uint64_t size;
} et_shard;

/* Starts zeroed, with spool at -1. */
typedef struct et_shards {
    et_shard *at; /* in natural order */
    size_t count, capacity;
    uint64_t size; /* of them all */
    int spool;     /* a copy of standard input or of a pipe; else -1 */
} et_shards;

/* Lists a folder, and refuses a numbered set with a gap. Standard input ("-") and pipes are copied to a
 * temporary file, since an analysis may read twice. The shards must be freed even after a failure. */
int et_find_shards(const char *path, et_shards *shards, et_error *error);

int et_add_shard(et_shards *shards, const char *path, uint64_t size, et_error *error);

void et_shards_free(et_shards *shards);

#endif
