/* A small cache that turns tiles of any shape into row-major blocks.
 *
 * Threads that want the same block share the work of loading it, and one that would have to wait loads a
 * later block instead. So each tile is decompressed once, wherever the pieces fall, unless one row of tiles
 * is too large to hold.
 */
#ifndef ET_FORMATS_ARRAYS_BLOCKS_H
#define ET_FORMATS_ARRAYS_BLOCKS_H

#include "formats/arrays/storage.h"

typedef struct et_blocks et_blocks;

/* NULL when memory is short. The dataset must not be empty, and must stay where it is. */
et_blocks *et_blocks_new(const et_dataset *dataset);

/* The bytes of one block, and of as many as a file keeps when it is one of many. */
size_t et_block_size(const et_blocks *blocks);
size_t et_blocks_size(const et_blocks *blocks);

int et_blocks_read(et_blocks *blocks, uint64_t first, size_t count, char *out, et_workspace *work,
                   et_error *error);

/* Accepts NULL. */
void et_blocks_free(et_blocks *blocks);

#endif
