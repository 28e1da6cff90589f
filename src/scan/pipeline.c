#include "scan/pipeline.h"

#include "base/parallel.h"
#include "io/hasher.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define PROGRESS_SECONDS 0.1

/* Each buffer that is cut ahead may keep a shard open, so many readers share this many between them. */
enum { MOST_AHEAD = 64 };

#define ANY_THREAD SIZE_MAX

typedef struct slot {
    bool is_in_flight, is_processed;
    size_t thread; /* that filled it last */
    size_t turn;   /* how many bundles were filled before its own */
    et_read_status status;
    et_buffer_list released;
    et_error error;
} slot;

struct et_pipeline {
    et_dump_reader *readers;
    size_t reader_count;
    et_filler *fill;
    void *filler;
    const et_consumer *consumer;
    const et_scan_settings *settings;
    size_t most_ahead;       /* buffers of one reader */
    size_t budget;           /* for the memory of the buffers in use; see choose_reader */
    et_buffer_list released; /* belongs to whichever thread is filling */
    size_t decoder;          /* likewise: the thread whose buffers it takes, or ANY_THREAD */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t change;
    slot *slots;
    size_t slot_count, filled, merged;
    bool is_filling, is_merging, has_ended;
    et_read_status status;
    et_dump_reader *wanted; /* the one that filling waits for */
    ET_VECTOR(et_buffer *) buffers;
    et_buffer *spare; /* a stack, since the buffer that was used last is likeliest to be in the cache */
    size_t memory_in_use;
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

static bool has_ready_buffer(const et_dump_reader *reader, size_t decoder)
{
    const et_buffer *next = reader->ahead.count ? reader->ahead.first : NULL;
    return next && next->is_ready && (decoder == ANY_THREAD || next->thread == decoder);
}

const et_buffer *et_pipeline_peek(et_pipeline *pipeline, et_dump_reader *reader)
{
    pthread_mutex_lock(&pipeline->lock);
    const et_buffer *buffer = has_ready_buffer(reader, pipeline->decoder) ? reader->ahead.first : NULL;
    pipeline->wanted = buffer ? NULL : reader;
    pthread_mutex_unlock(&pipeline->lock);
    return buffer;
}

et_fill_status et_pipeline_advance(et_pipeline *pipeline, et_dump_reader *reader, et_error *error)
{
    if (!et_pipeline_peek(pipeline, reader))
        return ET_FILL_WAITS;
    pthread_mutex_lock(&pipeline->lock);
    et_buffer *buffer = et_pop_buffer(&reader->ahead);
    pthread_mutex_unlock(&pipeline->lock);
    return (et_fill_status)et_receive_buffer(reader, buffer, &pipeline->released, error);
}

et_buffer_list *et_pipeline_released(et_pipeline *pipeline)
{
    return &pipeline->released;
}

static void recycle(et_pipeline *pipeline, et_buffer_list *buffers)
{
    while (buffers->count) {
        et_buffer *buffer = et_pop_buffer(buffers);
        pipeline->memory_in_use -= buffer->memory;
        buffer->next = pipeline->spare;
        pipeline->spare = buffer;
    }
}

static slot *find_slot_to_merge(const et_pipeline *pipeline)
{
    for (slot *next = pipeline->slots; next < pipeline->slots + pipeline->slot_count; next++)
        if (next->is_processed && next->turn == pipeline->merged)
            return next;
    return NULL;
}

/* There must be one that is free. */
static slot *find_free_slot(const et_pipeline *pipeline, size_t thread)
{
    slot *best = NULL;
    for (slot *next = pipeline->slots; next < pipeline->slots + pipeline->slot_count; next++) {
        if (next->is_in_flight)
            continue;
        if (next->thread == thread)
            return next;
        if (!best || next->turn < best->turn)
            best = next;
    }
    return best;
}

/* Each try_ function is called with the lock held, releases it while it works, and says whether it did. */

static bool try_merge(et_pipeline *pipeline)
{
    slot *next = pipeline->is_merging ? NULL : find_slot_to_merge(pipeline);
    if (!next)
        return false;
    size_t index = (size_t)(next - pipeline->slots);
    if (next->status == ET_READ_OK && pipeline->consumer->merge) {
        pipeline->is_merging = true;
        pthread_mutex_unlock(&pipeline->lock);
        next->status = pipeline->consumer->merge(pipeline->consumer->self, index, &next->error);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->is_merging = false;
    }
    end_with(pipeline, next->status, &next->error);
    recycle(pipeline, &next->released);
    next->is_in_flight = next->is_processed = false;
    pipeline->merged++;
    return true;
}

/* The share of the dumps that has been received. */
static double measure_progress(const et_pipeline *pipeline)
{
    double done = 0, total = 1;
    for (size_t i = 0; i < pipeline->reader_count; i++) {
        const et_dump_reader *reader = &pipeline->readers[i];
        done += reader->progress * (double)reader->dump->shards.size;
        total += (double)reader->dump->shards.size;
    }
    return ET_MIN(1, done / total);
}

static bool can_fill(const et_pipeline *pipeline, size_t decoder)
{
    size_t in_flight = pipeline->filled - pipeline->merged;
    if (pipeline->is_filling || pipeline->has_ended || in_flight == pipeline->slot_count)
        return false;
    /* Bundles in flight hold buffers, which merging them will free. */
    if (in_flight > 1 && pipeline->memory_in_use >= 2 * pipeline->budget)
        return false;
    return !pipeline->wanted || has_ready_buffer(pipeline->wanted, decoder);
}

static bool try_fill(et_pipeline *pipeline, size_t thread, size_t decoder)
{
    if (!can_fill(pipeline, decoder))
        return false;
    slot *next = find_free_slot(pipeline, thread);
    size_t index = (size_t)(next - pipeline->slots);
    pipeline->decoder = decoder;
    pipeline->is_filling = true;
    pthread_mutex_unlock(&pipeline->lock);
    et_fill_status status = pipeline->fill(pipeline->filler, pipeline, index, &next->error);
    double progress = pipeline->settings->progress ? measure_progress(pipeline) : 0;
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_filling = false;
    pipeline->progress = progress;
    pipeline->has_ended = status != ET_FILL_DONE && status != ET_FILL_WAITS;
    if (status == ET_FILL_WAITS)
        recycle(pipeline, &pipeline->released);
    if (status == ET_FILL_WAITS || status == ET_FILL_ENDED)
        return true;

    /* A failure waits its turn as a bundle, so that the first fault in the input is the one reported. */
    next->status = (et_read_status)status;
    next->released = pipeline->released;
    pipeline->released = (et_buffer_list){0};
    next->is_in_flight = true;
    next->thread = thread;
    next->turn = pipeline->filled++;
    if (next->status == ET_READ_OK && pipeline->consumer->process) {
        pthread_cond_signal(&pipeline->change);
        pthread_mutex_unlock(&pipeline->lock);
        next->status = pipeline->consumer->process(pipeline->consumer->self, index, &next->error);
        pthread_mutex_lock(&pipeline->lock);
    }
    next->is_processed = true;
    return true;
}

static bool can_cut(const et_dump_reader *reader)
{
    return reader && !reader->is_being_cut && !reader->is_all_cut;
}

/* The reader that has the fewest buffers ahead, if it may have more. */
static et_dump_reader *find_neediest(const et_pipeline *pipeline)
{
    et_dump_reader *best = can_cut(pipeline->wanted) ? pipeline->wanted : NULL;
    for (size_t i = 0; i < pipeline->reader_count; i++) {
        et_dump_reader *reader = &pipeline->readers[i];
        if (can_cut(reader) && (!best || reader->ahead.count < best->ahead.count))
            best = reader;
    }
    return best && best->ahead.count < pipeline->most_ahead ? best : NULL;
}

/* Within the budget, any reader may decode ahead. Up to twice that, only the one that filling waits for may,
 * by one buffer. The buffer that is waited for is always decoded. */
static et_dump_reader *choose_reader(const et_pipeline *pipeline)
{
    et_dump_reader *wanted = can_cut(pipeline->wanted) ? pipeline->wanted : NULL;
    if (wanted && !wanted->ahead.count)
        return wanted;
    if (pipeline->memory_in_use < pipeline->budget)
        return find_neediest(pipeline);
    return wanted && wanted->ahead.count < 2 && pipeline->memory_in_use < 2 * pipeline->budget ? wanted
                                                                                               : NULL;
}

static et_buffer *take_buffer(et_pipeline *pipeline, size_t thread)
{
    et_buffer **link = &pipeline->spare;
    while (*link && (*link)->thread != thread)
        link = &(*link)->next;
    if (!*link)
        link = &pipeline->spare;
    et_buffer *buffer = *link;
    if (buffer) {
        *link = buffer->next;
    } else if (!(buffer = calloc(1, sizeof *buffer)) || !et_push(&pipeline->buffers, buffer)) {
        free(buffer);
        return NULL;
    }
    buffer->is_ready = false;
    buffer->thread = thread;
    return buffer;
}

static bool try_decode(et_pipeline *pipeline, size_t thread, et_piece *piece)
{
    et_dump_reader *reader = pipeline->has_ended ? NULL : choose_reader(pipeline);
    if (!reader)
        return false;
    et_buffer *buffer = take_buffer(pipeline, thread);
    if (!buffer) {
        et_error error;
        end_with(pipeline, et_fail_memory(&error), &error);
        return true;
    }
    et_append_buffer(&reader->ahead, buffer);
    reader->is_being_cut = true;
    pthread_mutex_unlock(&pipeline->lock);
    et_cut_piece(reader, piece, buffer);
    pthread_mutex_lock(&pipeline->lock);
    reader->is_being_cut = false;
    reader->is_all_cut = buffer->is_last;
    if (buffer->has_piece) {
        pthread_cond_signal(&pipeline->change);
        pthread_mutex_unlock(&pipeline->lock);
        et_decode_piece(reader, piece, buffer);
        pthread_mutex_lock(&pipeline->lock);
    }
    buffer->memory = et_buffer_memory(buffer);
    pipeline->memory_in_use += buffer->memory;
    buffer->is_ready = true;
    return true;
}

/* Unlike the others, it releases the lock even if there is nothing to do. */
static bool try_hash(et_pipeline *pipeline)
{
    if (!pipeline->settings->hasher)
        return false;
    pthread_mutex_unlock(&pipeline->lock);
    bool has_hashed = et_hasher_work(pipeline->settings->hasher);
    pthread_mutex_lock(&pipeline->lock);
    return has_hashed;
}

static void report_progress(et_pipeline *pipeline, double *due)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    if (now < *due)
        return;
    *due = now + PROGRESS_SECONDS;
    double fraction = pipeline->progress;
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
    bool may_hash = false; /* it has read bytes, and has yet to find the hasher's queue done */
    pthread_mutex_lock(&pipeline->lock);
    for (;;) {
        if (thread == 0 && pipeline->settings->progress && pipeline->status != ET_READ_FAILED)
            report_progress(pipeline, &due);
        if (is_over(pipeline))
            break;
        if (may_hash)
            may_hash = try_hash(pipeline);
        else if (try_merge(pipeline) || try_fill(pipeline, thread, thread) ||
                 (may_hash = try_decode(pipeline, thread, &piece)) || try_fill(pipeline, thread, ANY_THREAD))
            pthread_cond_signal(&pipeline->change);
        else
            pthread_cond_wait(&pipeline->change, &pipeline->lock);
    }
    pthread_cond_broadcast(&pipeline->change);
    pthread_mutex_unlock(&pipeline->lock);
    et_piece_free(&piece);
}

et_read_status et_pipeline_run(et_dump_reader *readers, size_t count, et_filler *fill, void *filler,
                               const et_consumer *consumer, const et_scan_settings *settings, et_error *error)
{
    et_pipeline pipeline = {.readers = readers,
                            .reader_count = count,
                            .fill = fill,
                            .filler = filler,
                            .consumer = consumer,
                            .settings = settings,
                            .most_ahead = ET_MIN(settings->threads, MOST_AHEAD / (count + 1)) + 1,
                            .budget = et_memory_share(settings, 8),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .change = PTHREAD_COND_INITIALIZER,
                            .slot_count =
                                consumer->slot_count ? consumer->slot_count : et_slot_count(settings),
                            .error = error};
    /* Beyond one for each slot and two to decode, threads would only take memory. */
    size_t threads = ET_MIN(settings->threads, pipeline.slot_count + 2);
    if ((pipeline.slots = calloc(pipeline.slot_count, sizeof(slot))))
        et_parallel_for(threads, threads, work, &pipeline);
    else
        pipeline.status = et_fail_memory(error);

    for (size_t i = 0; i < count; i++)
        et_dump_reader_close(&readers[i]);
    for (size_t i = 0; i < pipeline.buffers.count; i++)
        et_buffer_free(pipeline.buffers.at[i]);
    free(pipeline.buffers.at);
    free(pipeline.slots);
    pthread_cond_destroy(&pipeline.change);
    pthread_mutex_destroy(&pipeline.lock);
    return pipeline.status;
}
