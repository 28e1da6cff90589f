/* Stints: how to read a dump whose documents are whole but in the wrong order, by seeking.
 *
 * A stint is some documents that follow one another both in the dump and in the catalog. One swapped pair
 * makes at most five stints of a dump, and length-sorted batches make one of nearly every document.
 */
#ifndef ET_SCAN_STINTS_H
#define ET_SCAN_STINTS_H

#include "scores/sequence.h"

/* Where a document starts. */
typedef struct et_location {
    size_t shard;
    et_cursor cursor;   /* of its piece */
    uint64_t first_row; /* the shard's rows before that piece */
    uint64_t piece;     /* counted through all the shards */
    uint32_t strip;     /* in the piece's batch */
} et_location;

typedef struct et_stint {
    uint32_t first_doc;
    et_location start;
    uint64_t piece_count;
    uint32_t end_strip; /* in its last piece; it may be past the last strip */
} et_stint;

/* Starts zeroed. */
typedef ET_VECTOR(et_stint) et_stints;

/* Ends the last stint where this one starts. False when memory is short. */
bool et_begin_stint(et_stints *stints, uint32_t doc, et_location start);

/* Ends the last stint with the dump, which has that many pieces, and puts them in the catalog's order. */
void et_sort_stints(et_stints *stints, uint64_t piece_count);

#endif
