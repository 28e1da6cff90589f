#include "scan/feed.h"

#include <stdlib.h>

static int open_next(et_feed *feed, et_error *error)
{
    et_reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return et_fail_memory(error);
    feed->reading = reading;
    reading->shard = feed->next_shard++;
    et_digest *digest = feed->digests ? feed->digests[reading->shard] : NULL;
    return et_file_open(&reading->file, feed->dump, reading->shard, feed->wants, feed->piece_size, digest,
                        error);
}

static int cut_shard(et_reading *reading, et_piece *piece, et_parcel *parcel)
{
    int status = et_file_cut(&reading->file, piece, &parcel->error);
    parcel->needs_decoding = status > 0;
    return status;
}

void et_feed_cut(et_feed *feed, et_piece *piece, et_parcel *parcel)
{
    parcel->batch = NULL;
    parcel->reading = NULL;
    parcel->needs_decoding = parcel->has_failed = false;
    if (feed->store) {
        size_t buckets = et_store_bucket_count(feed->store);
        piece->first = feed->next_bucket++;
        parcel->is_last = piece->first == buckets;
        parcel->needs_decoding = !parcel->is_last;
        parcel->progress = (double)feed->dump->size * (double)feed->next_bucket / (double)(buckets + 1);
        return;
    }
    int status =
        !feed->reading && open_next(feed, &parcel->error) ? -1 : cut_shard(feed->reading, piece, parcel);
    parcel->reading = feed->reading;
    parcel->has_failed = status < 0;
    parcel->is_last = status < 0 || (status == 0 && feed->next_shard == feed->end_shard);
    if (status < 0)
        return;
    double size = (double)feed->dump->shards.at[feed->reading->shard].size;
    parcel->progress = feed->bytes_before + size * (status ? piece->progress : 1);
    if (status == 0) {
        feed->bytes_before += size;
        feed->reading = NULL; /* the parcel carries it */
    }
}

void et_feed_decode(const et_feed *feed, et_piece *piece, et_parcel *parcel)
{
    parcel->batch = &parcel->own;
    if (feed->store)
        parcel->has_failed = et_store_read(feed->store, piece, &parcel->own, &parcel->error);
    else
        parcel->has_failed = et_file_decode(&parcel->reading->file, piece, &parcel->own, &parcel->error);
}

static bool keep_batch(et_kept_batches *kept, et_parcel *parcel)
{
    et_batch *batch = malloc(sizeof *batch);
    if (!batch || !et_push(&kept->list, batch)) {
        free(batch);
        return false;
    }
    *batch = parcel->own;
    parcel->own = (et_batch){0};
    parcel->batch = batch;
    kept->bytes += et_batch_size(batch);
    return true;
}

void et_kept_batches_free(et_kept_batches *kept)
{
    for (size_t i = 0; i < kept->list.count; i++) {
        et_batch_free(kept->list.at[i]);
        free(kept->list.at[i]);
    }
    free(kept->list.at);
}

int et_feed_receive(et_feed *feed, et_parcel *parcel, et_error *error)
{
    et_reading *reading = parcel->reading;
    if (parcel->has_failed) {
        *error = parcel->error;
        if (reading && parcel->batch)
            return et_file_locate(&reading->file, reading->rows + parcel->batch->row, error);
        return reading && !*error->file ? et_in_file(error, reading->file.input.path) : -1;
    }
    feed->bytes_received = parcel->progress;
    if (!parcel->batch)
        return 0;
    if (reading) {
        parcel->first_row = reading->rows;
        reading->rows += parcel->batch->row;
    }
    return !feed->kept || keep_batch(feed->kept, parcel) ? 0 : et_fail_memory(error);
}

static void close_reading(et_reading *reading)
{
    et_file_close(&reading->file);
    free(reading);
}

void et_feed_finish_shard(et_parcel *parcel)
{
    if (parcel->reading && !parcel->has_failed)
        close_reading(parcel->reading);
    parcel->reading = NULL;
}

void et_feed_close(et_feed *feed)
{
    for (et_parcel *parcel = feed->first; parcel; parcel = parcel->next)
        if (!parcel->batch)
            et_feed_finish_shard(parcel);
    if (feed->reading)
        close_reading(feed->reading);
    feed->reading = NULL;
}
