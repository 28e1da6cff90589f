/* Finding the files that a dump's path stands for. */
#ifndef ET_SCORES_SHARDS_H
#define ET_SCORES_SHARDS_H

#include "scores/dump.h"

/* Lists a folder in natural order and refuses a numbered set with a gap. Standard input and pipes are copied
 * to a temporary file, since an analysis may read twice. */
int et_find_shards(et_dump *dump, et_error *error);

int et_add_shard(et_dump *dump, const char *path, uint64_t size, et_error *error);

#endif
