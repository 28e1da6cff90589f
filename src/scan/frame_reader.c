#include "scan/frame_reader.h"

#include "scan/align.h"
#include "scan/route.h"

#include <stdlib.h>

enum { MOST_DUMPS = 256, FULL_PIECES_OPEN = 16, LEAST_PIECE_SIZE = 4096 };

struct et_frame_reader {
    const et_scan_settings *settings;
    size_t count;
    et_feed *feeds; /* one for each whole dump, to copy from */
    et_catalog catalog;
    et_route route;
    bool needs_route;
};

/* One read of the dumps. */
typedef struct reading {
    et_frame_reader *reader;
    et_run *runs;
    const et_consumer *consumer;
    et_kept_batches *kept;
    et_aligner aligner;
    et_feed *feeds;     /* one for each lane */
    et_bundle *bundles; /* one for each slot */
} reading;

et_frame_reader *et_frame_reader_open(const et_run *runs, size_t count, const et_scan_settings *settings,
                                      et_error *error)
{
    if (count > MOST_DUMPS) {
        et_fail(error, "there are %zu dumps; the limits are 1 and %d", count, MOST_DUMPS);
        return NULL;
    }
    et_frame_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->feeds = calloc(count, sizeof *reader->feeds);
        reader->route.dumps = calloc(count, sizeof *reader->route.dumps);
    }
    if (!reader || !reader->feeds || !reader->route.dumps) {
        et_frame_reader_close(reader);
        et_fail_memory(error);
        return NULL;
    }
    reader->settings = settings;
    reader->count = reader->route.dump_count = count;
    reader->catalog.uses_fingerprints = true;
    for (size_t i = 0; i < count; i++) {
        et_dump *dump = runs[i].dump;
        reader->feeds[i] = (et_feed){.dump = dump,
                                     .end_shard = dump->shards.count,
                                     .wants = runs[i].wants,
                                     .digests = runs[i].digests,
                                     .piece_size = ET_PIECE_SIZE};
        reader->catalog.uses_fingerprints &= dump->info.fingerprints == runs[0].dump->info.fingerprints;
    }
    return reader;
}

void et_frame_reader_close(et_frame_reader *reader)
{
    if (!reader)
        return;
    et_route_forget(&reader->route);
    et_catalog_free(&reader->catalog);
    free(reader->route.dumps);
    free(reader->feeds);
    free(reader);
}

bool et_frame_reader_suits(const et_frame_reader *reader, const et_run *runs, size_t count)
{
    if (!reader || reader->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (runs[i].dump != reader->feeds[i].dump || runs[i].wants & ~reader->feeds[i].wants)
            return false;
    return true;
}

const char *et_frame_reader_domain(const et_frame_reader *reader, size_t domain)
{
    return domain && domain <= ET_MOST_DOMAINS ? reader->catalog.labels[domain - 1] : NULL;
}

static et_lane *add_lane(reading *self, size_t dump)
{
    et_frame_reader *reader = self->reader;
    et_run *run = &self->runs[dump];
    size_t index = self->aligner.lane_count++;
    et_feed *feed = &self->feeds[index];
    *feed = reader->feeds[dump];
    feed->wants = run->wants;
    feed->kept = self->kept;
    et_lane *lane = &self->aligner.lanes[index];
    *lane = (et_lane){.stream = {feed, &run->facts, &reader->route.must_restart,
                                 .sequencer = {run->dump, &reader->catalog, .documents_recur = false}},
                      .dump = dump,
                      .shift = run->shift - et_least_shift(self->runs, reader->count)};
    return lane;
}

/* A dump has one lane, unless the route divides it into stretches. */
static void add_lanes(reading *self)
{
    const et_route *route = &self->reader->route;
    const et_stretch *stretch = route->stretches.at, *end = stretch + route->stretches.count;
    size_t crowding = route->most_open / FULL_PIECES_OPEN + 1;
    for (size_t dump = 0; dump < self->reader->count; dump++) {
        const et_store *store = route->dumps[dump].store;
        self->runs[dump].facts = store ? route->dumps[dump].facts : (et_facts){0};
        if (stretch == end || stretch->dump != dump)
            add_lane(self, dump)->stream.feed->store = store;
        for (; stretch < end && stretch->dump == dump; stretch++) {
            et_lane *lane = add_lane(self, dump);
            et_feed *feed = lane->stream.feed;
            lane->floor = stretch->first;
            feed->next_shard = stretch->first_shard;
            feed->end_shard = stretch->end_shard;
            feed->piece_size = ET_MAX(ET_PIECE_SIZE / crowding, LEAST_PIECE_SIZE);
        }
    }
}

static bool begin_reading(reading *self)
{
    et_frame_reader *reader = self->reader;
    size_t most_lanes = reader->count + reader->route.stretches.count;
    self->aligner = (et_aligner){.lanes = calloc(most_lanes, sizeof(et_lane)),
                                 .dump_count = reader->count,
                                 .catalog = &reader->catalog,
                                 .rank_of = reader->route.rank_of,
                                 .doc_of = reader->route.doc_of,
                                 .ranked = reader->route.ranked};
    self->feeds = calloc(most_lanes, sizeof(et_feed));
    self->bundles = calloc(et_slot_count(reader->settings), sizeof(et_bundle));
    if (!self->aligner.lanes || !self->feeds || !self->bundles)
        return false;
    add_lanes(self);
    return true;
}

static void end_reading(reading *self)
{
    for (size_t slot = 0; self->bundles && slot < et_slot_count(self->reader->settings); slot++)
        et_bundle_free(&self->bundles[slot]);
    for (size_t i = 0; i < self->aligner.lane_count; i++)
        et_sequencer_free(&self->aligner.lanes[i].stream.sequencer);
    et_aligner_free(&self->aligner);
    free(self->aligner.lanes);
    free(self->feeds);
    free(self->bundles);
}

static et_fill_status fill(void *user, et_pipeline *pipeline, size_t slot, et_error *error)
{
    reading *self = user;
    et_fill_status status = et_fill_bundle(&self->aligner, pipeline, &self->bundles[slot], error);
    if (status != ET_FILL_DONE)
        return status;
    return et_hand_over(self->consumer, slot, &self->bundles[slot], error);
}

/* Notes what the next read must do about a dump that was out of order. */
static et_read_status plan_for_disorder(et_frame_reader *reader, size_t dump, et_error *error)
{
    et_route_dump *own = &reader->route.dumps[dump];
    if (own->store)
        return et_fail(error, "the scores are out of order");
    own->is_sorted |= reader->route.rank_of != NULL; /* merging its shards was not enough */
    reader->needs_route = true;
    return ET_READ_RESTARTS;
}

static et_read_status read_along_route(reading *self, et_error *error)
{
    et_frame_reader *reader = self->reader;
    et_read_status status = begin_reading(self) ? ET_READ_OK : et_fail_memory(error);
    if (status == ET_READ_OK)
        status = et_pipeline_run(self->feeds, self->aligner.lane_count, fill, self, self->consumer,
                                 reader->settings, error);
    if (status == ET_READ_RESTARTS && self->aligner.disordered)
        status = plan_for_disorder(reader, self->aligner.disordered->dump, error);
    end_reading(self);
    return status;
}

et_read_status et_read_frames(et_frame_reader *reader, et_run *runs, const et_consumer *consumer,
                              et_kept_batches *kept, et_error *error)
{
    et_route *route = &reader->route;
    et_read_status status = ET_READ_OK;
    if (reader->needs_route)
        status = et_route_make(route, reader->feeds, &reader->catalog, reader->settings, error);
    if (status == ET_READ_OK) {
        reader->needs_route = false;
        status = read_along_route(&(reading){reader, runs, consumer, .kept = kept}, error);
    }
    if (status == ET_READ_FAILED || !route->must_restart)
        return status;
    /* A dump's positions have moved, and the route was made for the old ones. */
    et_route_forget(route);
    route->must_restart = false;
    return ET_READ_RESTARTS;
}
