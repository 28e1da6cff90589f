#include "scan/feed.h"

#include <stdlib.h>

static int open_next(et_feed *feed, et_error *error)
{
    et_reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return et_fail_memory(error);
    feed->reading = reading;
    reading->shard = feed->next_shard++;
    const et_shard *shard = &feed->dump->shards.at[reading->shard];
    if (shard->cache && !(feed->wants & ~shard->cache->wants)) {
        reading->replay = shard->cache;
        reading->file = (et_file){.input = {.path = shard->path, .fd = -1}, .info = shard->cache->info};
        return 0;
    }
    if (et_file_open(&reading->file, feed->dump, reading->shard, feed->wants, feed->piece_size, error))
        return -1;
    if (feed->keeps_batches && (reading->record = malloc(sizeof(et_cache))))
        *reading->record = (et_cache){.info = reading->file.info, .wants = feed->wants};
    return 0;
}

static int cut_shard(et_reading *reading, et_piece *piece, et_parcel *parcel)
{
    if (reading->replay) {
        piece->progress = 1;
        if (reading->replayed == reading->replay->batches.count)
            return 0;
        parcel->batch = reading->replay->batches.at[reading->replayed++];
        return 1;
    }
    piece->bytes.count = 0;
    int status = reading->file.format->cut(reading->file.reader, piece, &parcel->error);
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
    if (!reading || !parcel->batch)
        return 0;
    parcel->first_row = reading->rows;
    reading->rows += parcel->batch->row;
    if (reading->record && !reading->record_is_cut) {
        const et_batch *kept = et_cache_add(reading->record, &parcel->own);
        parcel->batch = kept ? kept : parcel->batch;
        reading->record_is_cut = !kept;
    }
    return 0;
}

/* Segments may still point into the reading's cache, so that is settled only when the feed closes. */
static void set_aside(et_feed *feed, et_reading *reading)
{
    et_file_close(&reading->file);
    if (!reading->record) {
        free(reading);
        return;
    }
    reading->earlier = feed->finished;
    feed->finished = reading;
}

void et_feed_finish_shard(et_feed *feed, et_parcel *parcel)
{
    if (parcel->reading && !parcel->batch && !parcel->has_failed)
        set_aside(feed, parcel->reading);
    parcel->reading = NULL;
}

void et_feed_close(et_feed *feed)
{
    for (et_parcel *parcel = feed->first; parcel; parcel = parcel->next)
        if (parcel->reading && !parcel->batch && !parcel->has_failed) {
            parcel->reading->record_is_cut = true;
            et_feed_finish_shard(feed, parcel);
        }
    if (feed->reading) {
        feed->reading->record_is_cut = true;
        set_aside(feed, feed->reading);
    }
    for (et_reading *reading = feed->finished, *earlier; reading; reading = earlier) {
        et_shard *shard = &feed->dump->shards.at[reading->shard];
        earlier = reading->earlier;
        et_cache_free(reading->record_is_cut ? reading->record : shard->cache);
        if (!reading->record_is_cut)
            shard->cache = reading->record;
        free(reading);
    }
    feed->reading = feed->finished = NULL;
}
