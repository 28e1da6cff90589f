#include "scan/pipeline.h"

#include "base/parallel.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define READ_AHEAD_BYTES ((size_t)48 << 20)
#define PROGRESS_SECONDS 0.1

enum { FEEDS_STARTED_AT_ONCE = 16 };

typedef struct slot {
    bool is_processed;
    et_read_status status;
    et_parcel *retired;
    et_error error;
} slot;

struct et_pipeline {
    et_feed *feeds;
    size_t feed_count;
    et_filler *fill;
    void *filler;
    const et_consumer *consumer;
    const et_scan_settings *settings;
    size_t threads;
    et_parcel *retired; /* belongs to whichever thread is filling */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t change;
    slot *slots;
    size_t slot_count, filled, merged;
    bool is_filling, is_merging, has_ended;
    et_read_status status;
    et_feed *wanted; /* the feed that filling waits for */
    ET_VECTOR(et_parcel *) parcels;
    et_parcel *spare;
    size_t bytes_in_use;
    double progress;
    et_error *error;
};

static void end_with(et_pipeline *pipeline, et_read_status status, const et_error *error)
{
    if (pipeline->status != ET_READ_OK)
        return;
    pipeline->status = status;
    if (status == ET_READ_FAILED)
        *pipeline->error = *error;
}

et_parcel *et_pipeline_take(et_pipeline *pipeline, et_feed *feed)
{
    pthread_mutex_lock(&pipeline->lock);
    et_parcel *parcel = feed->first && feed->first->is_ready ? feed->first : NULL;
    if (parcel) {
        feed->first = parcel->next;
        feed->queued--;
    }
    feed->is_started = true;
    pipeline->wanted = parcel ? NULL : feed;
    pthread_mutex_unlock(&pipeline->lock);
    return parcel;
}

void et_pipeline_retire(et_pipeline *pipeline, et_parcel *parcel)
{
    parcel->next = pipeline->retired;
    pipeline->retired = parcel;
}

bool et_pipeline_has_retired(const et_pipeline *pipeline)
{
    return pipeline->retired;
}

/* Each try_ function is called with the lock held, releases it while it works, and says whether it did. */

static bool try_merge(et_pipeline *pipeline)
{
    size_t index = pipeline->merged % pipeline->slot_count;
    slot *next = &pipeline->slots[index];
    if (pipeline->is_merging || !next->is_processed)
        return false;
    if (next->status == ET_READ_OK && pipeline->consumer->merge) {
        pipeline->is_merging = true;
        pthread_mutex_unlock(&pipeline->lock);
        next->status = pipeline->consumer->merge(pipeline->consumer->self, index, &next->error);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->is_merging = false;
    }
    end_with(pipeline, next->status, &next->error);
    while (next->retired) {
        et_parcel *parcel = next->retired;
        next->retired = parcel->next;
        pipeline->bytes_in_use -= parcel->bytes;
        parcel->next = pipeline->spare;
        pipeline->spare = parcel;
    }
    next->is_processed = false;
    pipeline->merged++;
    return true;
}

static double bytes_received(const et_pipeline *pipeline)
{
    double bytes = 0;
    for (size_t i = 0; i < pipeline->feed_count; i++)
        bytes += pipeline->feeds[i].bytes_received;
    return bytes;
}

static bool try_fill(et_pipeline *pipeline)
{
    const et_feed *wanted = pipeline->wanted;
    if (pipeline->is_filling || pipeline->has_ended ||
        pipeline->filled - pipeline->merged == pipeline->slot_count ||
        (wanted && !(wanted->first && wanted->first->is_ready)))
        return false;
    size_t index = pipeline->filled % pipeline->slot_count;
    slot *next = &pipeline->slots[index];
    pipeline->is_filling = true;
    pthread_mutex_unlock(&pipeline->lock);
    et_fill_status status = pipeline->fill(pipeline->filler, pipeline, index, &next->error);
    double progress = bytes_received(pipeline);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_filling = false;
    pipeline->progress = progress;
    pipeline->has_ended = status != ET_FILL_DONE && status != ET_FILL_WAITS;
    if (status == ET_FILL_WAITS || status == ET_FILL_ENDED)
        return true;

    /* A failure waits its turn as a bundle, so that the first fault in the input is the one reported. */
    next->status = (et_read_status)status;
    next->retired = pipeline->retired;
    pipeline->retired = NULL;
    pipeline->filled++;
    if (next->status == ET_READ_OK && pipeline->consumer->process) {
        pthread_cond_signal(&pipeline->change);
        pthread_mutex_unlock(&pipeline->lock);
        next->status = pipeline->consumer->process(pipeline->consumer->self, index, &next->error);
        pthread_mutex_lock(&pipeline->lock);
    }
    next->is_processed = true;
    return true;
}

static bool can_cut(const et_feed *feed)
{
    return feed->is_started && !feed->is_being_cut && !feed->is_exhausted;
}

static et_feed *choose_feed(const et_pipeline *pipeline)
{
    et_feed *best = pipeline->wanted;
    if (best && !best->queued && can_cut(best))
        return best;
    best = best && can_cut(best) ? best : NULL;
    for (size_t i = 0; i < pipeline->feed_count; i++) {
        et_feed *feed = &pipeline->feeds[i];
        if (can_cut(feed) && (!best || feed->queued < best->queued))
            best = feed;
    }
    if (!best || best->queued > pipeline->threads)
        return NULL;
    /* Past the budget, decode only as much of the feed that is holding things up as keeps the threads busy.
     */
    if (pipeline->bytes_in_use < READ_AHEAD_BYTES)
        return best;
    best = pipeline->wanted;
    return best && can_cut(best) && best->queued < 2 && pipeline->bytes_in_use < 2 * READ_AHEAD_BYTES ? best
                                                                                                      : NULL;
}

static et_parcel *new_parcel(et_pipeline *pipeline)
{
    et_parcel *parcel = pipeline->spare;
    if (parcel) {
        pipeline->spare = parcel->next;
    } else if (!(parcel = calloc(1, sizeof *parcel)) || !et_push(&pipeline->parcels, parcel)) {
        free(parcel);
        return NULL;
    }
    parcel->next = NULL;
    parcel->is_ready = false;
    return parcel;
}

static bool try_decode(et_pipeline *pipeline, et_piece *piece)
{
    et_feed *feed = pipeline->has_ended ? NULL : choose_feed(pipeline);
    if (!feed)
        return false;
    et_parcel *parcel = new_parcel(pipeline);
    if (!parcel) {
        et_error error;
        end_with(pipeline, et_fail_memory(&error), &error);
        return true;
    }
    *(feed->first ? &feed->last->next : &feed->first) = parcel;
    feed->last = parcel;
    feed->queued++;
    feed->is_being_cut = true;
    pthread_mutex_unlock(&pipeline->lock);
    et_feed_cut(feed, piece, parcel);
    pthread_mutex_lock(&pipeline->lock);
    feed->is_being_cut = false;
    feed->is_exhausted = parcel->is_last;
    if (parcel->needs_decoding) {
        pthread_cond_signal(&pipeline->change);
        pthread_mutex_unlock(&pipeline->lock);
        et_feed_decode(feed, piece, parcel);
        pthread_mutex_lock(&pipeline->lock);
    }
    parcel->bytes = et_batch_size(&parcel->own);
    pipeline->bytes_in_use += parcel->bytes;
    parcel->is_ready = true;
    return true;
}

static void report_progress(et_pipeline *pipeline, double *due)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9, total = 1;
    if (now < *due)
        return;
    *due = now + PROGRESS_SECONDS;
    for (size_t i = 0; i < pipeline->feed_count; i++)
        if (!i || pipeline->feeds[i].dump != pipeline->feeds[i - 1].dump)
            total += (double)pipeline->feeds[i].dump->size;
    double fraction = ET_MIN(1, pipeline->progress / total);
    pthread_mutex_unlock(&pipeline->lock);
    bool is_cancelled = pipeline->settings->progress(pipeline->settings->progress_user, fraction);
    pthread_mutex_lock(&pipeline->lock);
    if (!is_cancelled)
        return;
    /* This outranks any other end that came meanwhile, since the caller would carry on after that. */
    pipeline->status = ET_READ_FAILED;
    et_error_set_cause(pipeline->error, ET_ERROR_CANCELLED, "cancelled");
}

static bool is_over(const et_pipeline *pipeline)
{
    return pipeline->status != ET_READ_OK || (pipeline->has_ended && pipeline->merged == pipeline->filled);
}

static void work(void *self, size_t index, size_t thread)
{
    (void)index;
    et_pipeline *pipeline = self;
    et_piece piece = {0};
    double due = 0;
    pthread_mutex_lock(&pipeline->lock);
    for (;;) {
        if (thread == 0 && pipeline->settings->progress && pipeline->status != ET_READ_FAILED)
            report_progress(pipeline, &due);
        if (is_over(pipeline))
            break;
        if (try_merge(pipeline) || try_fill(pipeline) || try_decode(pipeline, &piece))
            pthread_cond_signal(&pipeline->change);
        else
            pthread_cond_wait(&pipeline->change, &pipeline->lock);
    }
    pthread_cond_broadcast(&pipeline->change);
    pthread_mutex_unlock(&pipeline->lock);
    et_piece_free(&piece);
}

et_read_status et_pipeline_run(et_feed *feeds, size_t count, et_filler *fill, void *filler,
                               const et_consumer *consumer, const et_scan_settings *settings, et_error *error)
{
    et_pipeline pipeline = {.feeds = feeds,
                            .feed_count = count,
                            .fill = fill,
                            .filler = filler,
                            .consumer = consumer,
                            .settings = settings,
                            .threads = settings->threads,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .change = PTHREAD_COND_INITIALIZER,
                            .slot_count = et_slot_count(settings),
                            .error = error};
    if (!(pipeline.slots = calloc(pipeline.slot_count, sizeof(slot))))
        return et_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        feeds[i].is_started = count <= FEEDS_STARTED_AT_ONCE;
    et_parallel_for(pipeline.threads, pipeline.threads, work, &pipeline);

    for (size_t i = 0; i < count; i++)
        et_feed_close(&feeds[i]);
    for (size_t i = 0; i < pipeline.parcels.count; i++) {
        et_batch_free(&pipeline.parcels.at[i]->own);
        free(pipeline.parcels.at[i]);
    }
    free(pipeline.parcels.at);
    free(pipeline.slots);
    pthread_cond_destroy(&pipeline.change);
    pthread_mutex_destroy(&pipeline.lock);
    return pipeline.status;
}
