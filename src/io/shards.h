/* Finding the files that a dump's path stands for. */
#ifndef ET_IO_SHARDS_H
#define ET_IO_SHARDS_H

#include "base/error.h"
#include "io/shard_list.h"

/* Lists a folder, with any partitions such as group=web, and refuses one that has lost a shard. Standard
 * input ("-") and pipes are copied to a temporary file, since an analysis may read twice. The shards must be
 * freed even after a failure. */
int et_find_shards(const char *path, et_shards *shards, et_error *error);

int et_add_shard(et_shards *shards, const char *path, uint64_t size, et_error *error);

void et_shards_free(et_shards *shards);

#endif
