/* The folders that the save_to_disk of Hugging Face's datasets writes. Their state.json lists the shards. */
#ifndef ET_IO_SAVED_DATASET_H
#define ET_IO_SAVED_DATASET_H

#include "base/error.h"
#include "io/shard_list.h"

/* If a folder's files include such a list, keeps only the shards, and refuses any that is lost or unlisted.
 */
int et_reconcile_saved_dataset(et_shards *files, et_error *error);

#endif
