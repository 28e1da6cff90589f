/* A dump that is not in order, held in memory and read back sorted.
 *
 * A score takes 20 bytes, and 4 more for each of: its token, its bytes and group, its token's text.
 */
#ifndef ET_SCAN_STORE_H
#define ET_SCAN_STORE_H

#include "formats/format.h"
#include "scores/segment.h"

#define ET_MOST_SORTED_SCORES 400000000

typedef struct et_store et_store;

/* NULL when memory is short. */
et_store *et_store_new(void);

/* label is that of the document in the segment's batch. */
int et_store_add(et_store *store, uint32_t doc, uint32_t label, const et_segment *segment, et_error *error);

/* After the last score: divides the scores into buckets, in the order of their documents' ranks. */
int et_store_arrange(et_store *store, const uint32_t *rank_of, size_t threads, et_error *error);

size_t et_store_bucket_count(const et_store *store);

/* Sorts the bucket piece->first into a batch. A run's row is its document and its group is final. */
int et_store_read(const et_store *store, et_piece *piece, et_batch *batch, et_error *error);

/* Accepts NULL. */
void et_store_free(et_store *store);

#endif
