#include "scan/frame_reader.h"

#include "scan/align.h"
#include "scan/order.h"

#include <stdlib.h>

struct et_frame_reader {
    et_order order;
    /* These are set up anew for each read. */
    et_dump_reader *readers;
    et_aligner aligner;
    et_bundle *bundles; /* one for each slot */
    const et_consumer *consumer;
};

static bool allocate(et_frame_reader *self, size_t count, const et_scan_settings *settings)
{
    self->order.dumps = calloc(count, sizeof *self->order.dumps);
    self->readers = calloc(count, sizeof *self->readers);
    self->aligner.queues = calloc(count, sizeof *self->aligner.queues);
    self->bundles = calloc(et_slot_count(settings), sizeof *self->bundles);
    return self->order.dumps && self->readers && self->aligner.queues && self->bundles;
}

et_frame_reader *et_frame_reader_open(const et_run *runs, size_t count, const et_scan_settings *settings,
                                      et_error *error)
{
    if (count > ET_MOST_DUMPS_READ) {
        et_fail(error, "there are %zu dumps; the limits are 1 and %d", count, ET_MOST_DUMPS_READ);
        return NULL;
    }
    et_frame_reader *self = calloc(1, sizeof *self);
    if (!self || !allocate(self, count, settings)) {
        et_frame_reader_close(self);
        et_fail_memory(error);
        return NULL;
    }
    et_order *order = &self->order;
    order->count = count;
    order->settings = settings;
    order->catalog.uses_fingerprints = true;
    for (size_t i = 0; i < count; i++) {
        order->dumps[i] = (et_ordered_dump){runs[i].dump, runs[i].wants, .digests = runs[i].digests};
        order->catalog.uses_fingerprints &=
            runs[i].dump->info.fingerprints == runs[0].dump->info.fingerprints;
    }
    return self;
}

void et_frame_reader_close(et_frame_reader *self)
{
    if (!self)
        return;
    et_order_free(&self->order);
    free(self->order.dumps);
    free(self->readers);
    free(self->aligner.queues);
    free(self->bundles);
    free(self);
}

bool et_frame_reader_suits(const et_frame_reader *self, const et_run *runs, size_t count)
{
    if (!self || self->order.count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (runs[i].dump != self->order.dumps[i].dump || runs[i].wants & ~self->order.dumps[i].wants)
            return false;
    return true;
}

const char *et_frame_reader_domain(const et_frame_reader *self, size_t domain)
{
    return domain && domain <= ET_MOST_DOMAINS ? self->order.catalog.labels[domain - 1] : NULL;
}

static int begin_read(et_frame_reader *self, const et_run *runs, et_kept_batches *kept, et_error *error)
{
    et_order *order = &self->order;
    self->aligner = (et_aligner){self->aligner.queues, order->count, &order->catalog,
                                 .most_backlog = et_most_backlog(order->settings)};
    int64_t least_shift = et_least_shift(runs, order->count);
    for (size_t i = 0; i < order->count; i++) {
        et_dump_reader *reader = &self->readers[i];
        if (et_order_reader(order, i, reader, error))
            return -1;
        reader->kept = kept;
        if (!reader->stints) /* which need the very pieces that the inspection had */
            reader->wants = runs[i].wants;
        self->aligner.queues[i] = (et_queue){reader, .shift = runs[i].shift - least_shift};
    }
    return 0;
}

static et_fill_status fill(void *user, et_pipeline *pipeline, size_t slot, et_error *error)
{
    et_frame_reader *self = user;
    et_fill_status status = et_fill_bundle(&self->aligner, pipeline, &self->bundles[slot], error);
    if (status != ET_FILL_DONE)
        return status;
    return et_hand_over(self->consumer, slot, &self->bundles[slot], error);
}

static void end_read(et_frame_reader *self, et_run *runs)
{
    for (size_t slot = 0; slot < et_slot_count(self->order.settings); slot++) {
        et_bundle_free(&self->bundles[slot]);
        self->bundles[slot] = (et_bundle){0};
    }
    for (size_t i = 0; i < self->order.count; i++) {
        const et_ordered_dump *own = &self->order.dumps[i];
        et_cell_counts counts = own->access == ET_STREAMED ? self->readers[i].sequencer.counts : own->counts;
        runs[i].facts = (et_facts){.cells = counts, .access = own->access};
    }
}

/* Whether any dump's positions or sentinels turned out to be other than was thought. */
static bool was_amended(const et_frame_reader *self)
{
    for (size_t i = 0; i < self->order.count; i++)
        if (et_sequence_has_restarted(&self->readers[i].sequencer))
            return true;
    return false;
}

/* Tells the order why the aligner gave up, if it did. */
static int note_causes(et_frame_reader *self, et_error *error)
{
    for (size_t i = 0; i < self->order.count; i++) {
        const et_queue *queue = &self->aligner.queues[i];
        if (queue->is_out_of_order)
            et_order_note_disorder(&self->order, i);
        if (queue->overlaps_deeply && et_order_note_overlap(&self->order, i, error))
            return -1;
    }
    return 0;
}

et_read_status et_read_frames(et_frame_reader *self, et_run *runs, const et_consumer *consumer,
                              et_kept_batches *kept, et_error *error)
{
    et_order *order = &self->order;
    et_read_status status = et_order_prepare(order, error);
    if (status != ET_READ_OK)
        return status;
    if (begin_read(self, runs, kept, error))
        return ET_READ_FAILED;
    self->consumer = consumer;
    status = et_pipeline_run(self->readers, order->count, fill, self, consumer, order->settings, error);
    end_read(self, runs);
    if (status == ET_READ_FAILED)
        return status;
    if (was_amended(self)) {
        et_order_note_new_positions(order);
        return ET_READ_RESTARTS;
    }
    return status == ET_READ_RESTARTS && note_causes(self, error) ? ET_READ_FAILED : status;
}
