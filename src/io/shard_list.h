/* The files of one dump. */
#ifndef ET_IO_SHARD_LIST_H
#define ET_IO_SHARD_LIST_H

#include "base/vector.h"

#include <stdint.h>

typedef struct et_shard {
    char *path;
    uint64_t size;
} et_shard;

/* The last step of the path of a folder's shard. */
static inline const char *et_shard_name(const et_shard *shard)
{
    return strrchr(shard->path, '/') + 1;
}

/* Starts zeroed, with spool at -1. */
typedef struct et_shards {
    et_shard *at; /* in natural order */
    size_t count, capacity;
    uint64_t size; /* of them all */
    int spool;     /* a copy of standard input or of a pipe; else -1 */
} et_shards;

#endif
