/* Finding the files that a dump's path stands for. */
#ifndef ET_IO_SHARDS_H
#define ET_IO_SHARDS_H

#include "base/error.h"
#include "base/vector.h"

typedef struct et_shard_file {
    char *path;
    uint64_t size;
} et_shard_file;

typedef struct et_shard_list {
    ET_VECTOR(et_shard_file) files; /* in natural order */
    int spool;                      /* a copy of standard input or a pipe, which the caller closes; else -1 */
} et_shard_list;

/* Lists a folder, and refuses a numbered set with a gap. Standard input ("-") and pipes are copied to a
 * temporary file, since an analysis may read twice. The list must be freed even after a failure. */
int et_find_shards(const char *path, et_shard_list *list, et_error *error);

/* Leaves the spool open. */
void et_shard_list_free(et_shard_list *list);

#endif
