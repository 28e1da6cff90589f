/* The decoded batches of a small shard, kept so that later passes need not decode it again. */
#ifndef ET_SCAN_CACHE_H
#define ET_SCAN_CACHE_H

#include "scores/dump.h"

struct et_cache {
    et_info info;
    unsigned wants;
    ET_VECTOR(et_batch *) batches;
    size_t bytes; /* taken from the budget that all caches in the process share */
};

/* Moves a batch to the cache and returns its new address, leaving *batch empty. NULL, and no change, if the
 * budget or memory is short. */
const et_batch *et_cache_add(et_cache *cache, et_batch *batch);

/* Accepts NULL. */
void et_cache_free(et_cache *cache);

#endif
