/* A feed: the batches of some consecutive shards of a dump, or of a dump sorted in memory. */
#ifndef ET_SCAN_FEED_H
#define ET_SCAN_FEED_H

#include "scan/store.h"
#include "scores/file.h"

/* A shard as a feed reads it. */
typedef struct et_reading {
    et_file file;
    size_t shard;
    uint64_t rows; /* in the parcels received so far */
} et_reading;

/* A batch on its way through the pipeline. Each shard ends with a parcel that has none. */
typedef struct et_parcel {
    const et_batch *batch;
    et_batch own;
    et_reading *reading; /* NULL for a sorted dump */
    uint64_t first_row;
    double progress; /* bytes of the feed up to here */
    bool needs_decoding, is_ready, is_last, has_failed;
    et_error error;
    size_t bytes; /* counted against the pipeline's budget */
    size_t users; /* runs and segments that are waiting in a lane */
    struct et_parcel *next;
} et_parcel;

/* Starts zeroed. */
typedef struct et_kept_batches {
    ET_VECTOR(et_batch *) list;
    size_t bytes;
} et_kept_batches;

void et_kept_batches_free(et_kept_batches *kept);

typedef struct et_feed {
    et_dump *dump;
    size_t next_shard, end_shard;
    const et_store *store; /* read in place of the shards */
    et_field_set wants;
    struct et_digest *const *digests; /* as in et_run */
    size_t piece_size;
    et_kept_batches *kept; /* if not NULL, each batch moves there instead of being reused */

    et_reading *reading; /* being cut */
    size_t next_bucket;
    double bytes_before, bytes_received;

    /* The pipeline's, under its lock. */
    et_parcel *first, *last;
    size_t queued;
    bool is_started, is_being_cut, is_exhausted;
} et_feed;

/* Marks out the next parcel. One call at a time. A failure is recorded in the parcel. */
void et_feed_cut(et_feed *feed, et_piece *piece, et_parcel *parcel);

/* Beside other calls. */
void et_feed_decode(const et_feed *feed, et_piece *piece, et_parcel *parcel);

/* Takes delivery of each parcel, in order, and reports its failure if it had one. */
int et_feed_receive(et_feed *feed, et_parcel *parcel, et_error *error);

/* Frees a shard once its last parcel has been used. */
void et_feed_finish_shard(et_parcel *parcel);

/* Once no thread uses the feed or its parcels. */
void et_feed_close(et_feed *feed);

#endif
