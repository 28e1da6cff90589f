#include "scan/cache.h"

#include <stdatomic.h>
#include <stdlib.h>

#define BUDGET ((size_t)72 << 20)

static atomic_size_t spent;

const et_batch *et_cache_add(et_cache *cache, et_batch *batch)
{
    size_t bytes = et_batch_size(batch);
    et_batch *kept = atomic_fetch_add(&spent, bytes) + bytes <= BUDGET ? malloc(sizeof *kept) : NULL;
    if (!kept || !et_push(&cache->batches, kept)) {
        atomic_fetch_sub(&spent, bytes);
        free(kept);
        return NULL;
    }
    cache->bytes += bytes;
    *kept = *batch;
    *batch = (et_batch){0};
    return kept;
}

void et_cache_free(et_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < cache->batches.count; i++) {
        et_batch_free(cache->batches.at[i]);
        free(cache->batches.at[i]);
    }
    atomic_fetch_sub(&spent, cache->bytes);
    free(cache->batches.at);
    free(cache);
}
