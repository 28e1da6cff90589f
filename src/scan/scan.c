#include "scan/scan.h"

#include "api/options.h"
#include "scan/align.h"
#include "scan/first_window.h"
#include "scan/route.h"
#include "scan/tidy.h"

#include <stdlib.h>

#define SMALL_DUMP_BYTES ((uint64_t)12 << 20)

enum { FULL_PIECES_OPEN = 16, LEAST_PIECE_SIZE = 4096, MOST_DUMPS = 256 };

/* A block of frames, and what reducing it needs. */
typedef struct slot {
    et_block block;
    et_work work;
    et_scores *scores;
    et_tidying *tidying;
} slot;

struct et_scan {
    et_dump *const *dumps;
    size_t count;
    const et_options *options;
    et_feed *feeds; /* one for each whole dump, to copy from */
    int64_t *shifts;
    et_catalog catalog;
    et_route route;
    bool keeps_at_once;

    /* Of the last pass. */
    et_tidying *seen;
    et_facts *read; /* what the sequencers and the aligner count, on another thread than seen */
    et_groups groups;
    bool is_whole, started_over;
};

/* One try at a pass. */
typedef struct attempt {
    et_scan *scan;
    const et_pass *pass;
    et_aligner aligner;
    et_feed *feeds;
    slot *slots;
    size_t slot_count;
    et_tally tally;
    et_window_watch *watches; /* one for each dump */
} attempt;

static void choose_shifts(et_scan *scan)
{
    bool some_insert = false;
    for (size_t i = 0; i < scan->count; i++)
        some_insert |= et_preset_inserts_start(scan->dumps[i]->preset);
    for (size_t i = 0; i < scan->count; i++) {
        const et_dump *dump = scan->dumps[i];
        bool lacks_start = some_insert && dump->preset && !et_preset_inserts_start(dump->preset);
        scan->shifts[i] = et_keys_given(&dump->keys, "shift") ? dump->keys.shift : lacks_start;
    }
}

static int prepare(et_scan *scan, unsigned wants, et_error *error)
{
    size_t count = scan->count;
    scan->feeds = calloc(count, sizeof *scan->feeds);
    scan->shifts = calloc(count, sizeof *scan->shifts);
    scan->seen = calloc(count, sizeof *scan->seen);
    scan->read = calloc(count, sizeof *scan->read);
    scan->route.dumps = calloc(count, sizeof *scan->route.dumps);
    if (!scan->feeds || !scan->shifts || !scan->seen || !scan->read || !scan->route.dumps)
        return et_fail_memory(error);
    scan->route.dump_count = count;
    scan->catalog.uses_fingerprints = true;
    for (size_t i = 0; i < count; i++) {
        et_dump *dump = scan->dumps[i];
        if (et_dump_describe(dump, error))
            return -1;
        scan->feeds[i] = (et_feed){
            .dump = dump, .end_shard = dump->shards.count, .wants = wants, .piece_size = ET_PIECE_SIZE};
        scan->catalog.uses_fingerprints &= dump->info.fingerprints == scan->dumps[0]->info.fingerprints;
    }
    choose_shifts(scan);
    return 0;
}

et_scan *et_scan_open(et_dump *const *dumps, size_t count, unsigned wants, const et_options *options,
                      et_error *error)
{
    if (!count || count > MOST_DUMPS) {
        et_fail(error, "there are %zu dumps; the limits are 1 and %d", count, MOST_DUMPS);
        return NULL;
    }
    et_scan *scan = calloc(1, sizeof *scan);
    if (!scan) {
        et_fail_memory(error);
        return NULL;
    }
    *scan = (et_scan){.dumps = dumps, .count = count, .options = options};
    if (prepare(scan, wants, error) == 0)
        return scan;
    et_scan_close(scan);
    return NULL;
}

void et_scan_set_wants(et_scan *scan, size_t dump, unsigned wants)
{
    scan->feeds[dump].wants = wants;
}

bool et_scan_keep_if_small(et_scan *scan)
{
    uint64_t size = 0;
    for (size_t i = 0; i < scan->count; i++)
        size += scan->dumps[i]->arrays.count ? SMALL_DUMP_BYTES : scan->dumps[i]->size;
    return scan->keeps_at_once = size < SMALL_DUMP_BYTES;
}

void et_scan_close(et_scan *scan)
{
    if (!scan)
        return;
    et_route_forget(&scan->route);
    et_catalog_free(&scan->catalog);
    et_groups_free(&scan->groups);
    free(scan->route.dumps);
    free(scan->feeds);
    free(scan->shifts);
    free(scan->seen);
    free(scan->read);
    free(scan);
}

/* Shifts are made relative to the least, so that no position falls below 1. */
static int64_t applied_shift(const et_scan *scan, size_t dump)
{
    int64_t least = scan->shifts[0];
    for (size_t i = 1; i < scan->count; i++)
        least = ET_MIN(least, scan->shifts[i]);
    return scan->shifts[dump] - least;
}

static et_lane *add_lane(attempt *run, size_t dump)
{
    et_scan *scan = run->scan;
    size_t index = run->aligner.lane_count++;
    const et_dump *own = scan->dumps[dump];
    run->feeds[index] = scan->feeds[dump];
    /* Keeping batches costs about as much as decoding them, so it waits for a second whole read. */
    run->feeds[index].keeps_batches = (own->was_read || scan->keeps_at_once) && !run->pass->is_sample &&
                                      !own->arrays.count && own->size <= SMALL_DUMP_BYTES;
    et_lane *lane = &run->aligner.lanes[index];
    *lane = (et_lane){.stream = {&run->feeds[index], &scan->read[dump], &scan->route.must_restart,
                                 .sequencer = {own, &scan->catalog, .documents_recur = false}},
                      .dump = dump,
                      .shift = applied_shift(scan, dump)};
    return lane;
}

static void add_lanes(attempt *run)
{
    const et_route *route = &run->scan->route;
    const et_stretch *stretch = route->stretches.at, *end = stretch + route->stretches.count;
    size_t crowding = route->most_open / FULL_PIECES_OPEN + 1;
    for (size_t dump = 0; dump < run->scan->count; dump++) {
        const et_store *store = route->dumps[dump].store;
        run->scan->read[dump] = store ? route->dumps[dump].facts : (et_facts){0};
        run->scan->seen[dump] = (et_tidying){0};
        if (stretch == end || stretch->dump != dump)
            add_lane(run, dump)->stream.feed->store = store;
        for (; stretch < end && stretch->dump == dump; stretch++) {
            et_lane *lane = add_lane(run, dump);
            et_feed *feed = lane->stream.feed;
            lane->floor = stretch->first;
            feed->next_shard = stretch->first_shard;
            feed->end_shard = stretch->end_shard;
            feed->piece_size = ET_MAX(ET_PIECE_SIZE / crowding, LEAST_PIECE_SIZE);
        }
    }
}

static int start_attempt(attempt *run, et_error *error)
{
    et_scan *scan = run->scan;
    size_t most_lanes = scan->count + scan->route.stretches.count, slots = et_pipeline_slots(scan->options);
    run->aligner = (et_aligner){.lanes = calloc(most_lanes, sizeof(et_lane)),
                                .dump_count = scan->count,
                                .catalog = &scan->catalog,
                                .rank_of = scan->route.rank_of,
                                .doc_of = scan->route.doc_of,
                                .ranked = scan->route.ranked,
                                .pass = run->pass,
                                .facts = scan->read};
    run->feeds = calloc(most_lanes, sizeof(et_feed));
    run->slots = calloc(slots, sizeof(slot));
    run->watches = calloc(scan->count, sizeof(et_window_watch));
    if (!run->aligner.lanes || !run->feeds || !run->slots || !run->watches)
        return et_fail_memory(error);
    while (run->slot_count < slots) {
        slot *next = &run->slots[run->slot_count++];
        next->scores = calloc(scan->count, sizeof(et_scores));
        next->tidying = calloc(scan->count, sizeof(et_tidying));
        next->work.state = calloc(1, run->pass->state_size + 1);
        if (!next->scores || !next->tidying || !next->work.state)
            return et_fail_memory(error);
        for (size_t dump = 0; dump < scan->count; dump++)
            next->scores[dump].shift = applied_shift(scan, dump);
    }
    add_lanes(run);
    return 0;
}

static void end_attempt(attempt *run)
{
    for (slot *next = run->slots; next && next < run->slots + run->slot_count; next++) {
        if (next->work.state && run->pass->release_state)
            run->pass->release_state(next->work.state);
        free(next->work.state);
        et_arena_free(&next->work.arena);
        et_sums_free(&next->work.sums);
        et_block_free(&next->block);
        free(next->scores);
        free(next->tidying);
    }
    for (size_t i = 0; i < run->aligner.lane_count; i++)
        et_sequencer_free(&run->aligner.lanes[i].stream.sequencer);
    et_aligner_free(&run->aligner);
    et_tally_free(&run->tally);
    free(run->aligner.lanes);
    free(run->feeds);
    free(run->slots);
    free(run->watches);
}

static et_fill_status fill_block(void *self, et_pipeline *pipeline, size_t index, et_error *error)
{
    attempt *run = self;
    return et_fill_block(&run->aligner, pipeline, &run->slots[index].block, error);
}

static int reduce_block(void *self, size_t index, et_error *error)
{
    const attempt *run = self;
    slot *own = &run->slots[index];
    const uint32_t *end = own->block.ends.at;
    uint32_t first = 0;
    own->work.frames = own->block.frames.at;
    own->work.frame_count = own->block.frames.count;
    for (size_t i = 0; i < own->block.frames.count; i++) {
        et_frame *frame = &own->block.frames.at[i];
        et_arena_empty(&own->work.arena);
        for (size_t dump = 0; dump < run->scan->count; first = *end++, dump++) {
            own->scores[dump].all = (et_segments){own->block.segments.at + first, *end - first};
            if (!et_tidy(run->scan->dumps[dump], frame, &own->scores[dump], &own->work.arena,
                         &own->tidying[dump]))
                return et_fail_memory(error);
        }
        frame->dumps = own->scores;
        if (run->pass->reduce && run->pass->reduce(run->pass->user, &own->work, frame, error))
            return -1;
    }
    return 0;
}

static void watch_block(attempt *run, const slot *own)
{
    const uint32_t *end = own->block.ends.at;
    uint32_t first = 0;
    for (size_t i = 0; i < own->block.frames.count; i++)
        for (size_t dump = 0; dump < run->scan->count; first = *end++, dump++)
            et_watch_frame(&run->watches[dump], run->scan->dumps[dump], &own->block.frames.at[i],
                           (et_segments){own->block.segments.at + first, *end - first},
                           own->scores[dump].shift);
}

static int fold_block(void *self, size_t index, et_error *error)
{
    attempt *run = self;
    slot *own = &run->slots[index];
    if (!own->block.frames.count)
        return 0;
    for (size_t dump = 0; dump < run->scan->count; dump++)
        et_tidying_merge(&run->scan->seen[dump], &own->tidying[dump]);
    watch_block(run, own);
    if (!et_tally_add(&run->tally, &own->work.sums))
        return et_fail_memory(error);
    return run->pass->fold ? run->pass->fold(run->pass->user, &own->work, error) : 0;
}

static int conclude(attempt *run, et_error *error)
{
    et_scan *scan = run->scan;
    scan->is_whole = run->aligner.is_whole;
    for (size_t dump = 0; dump < scan->count; dump++) {
        et_facts *facts = &scan->seen[dump].facts;
        const et_facts *read = &scan->read[dump];
        scan->dumps[dump]->was_read |= scan->is_whole;
        facts->documents = read->documents;
        facts->unscored = read->unscored;
        facts->masked = read->masked;
        facts->skipped = read->skipped;
        facts->noted = read->noted;
        facts->was_sorted = read->was_sorted;
        facts->later_window_gap = et_watch_finish(&run->watches[dump]);
        if (scan->is_whole && et_tidying_check(&scan->seen[dump], scan->dumps[dump], error))
            return -1;
    }
    et_groups_free(&scan->groups);
    return et_tally_groups(&run->tally, &run->aligner.units, &scan->groups) ? 0 : et_fail_memory(error);
}

/* Sets *needs_route if the pass failed only for want of one, or of a better one. */
static int try_pass(et_scan *scan, const et_pass *pass, bool *needs_route, et_error *error)
{
    attempt *run = calloc(1, sizeof *run);
    if (!run)
        return et_fail_memory(error);
    run->scan = scan;
    run->pass = pass;
    if (pass->begin)
        pass->begin(pass->user);
    et_stages stages = {run, fill_block, reduce_block, fold_block};
    int status = start_attempt(run, error) ||
                 et_pipeline_run(run->feeds, run->aligner.lane_count, &stages, scan->options, error) ||
                 conclude(run, error);
    const et_lane *disordered = run->aligner.disordered;
    *needs_route =
        disordered && error->status == ET_ERROR_INPUT && !scan->route.dumps[disordered->dump].store;
    if (*needs_route && scan->route.rank_of)
        scan->route.dumps[disordered->dump].is_sorted = true;
    end_attempt(run);
    free(run);
    return status ? -1 : 0;
}

int et_scan_run(et_scan *scan, const et_pass *pass, et_error *error)
{
    scan->started_over = false;
    for (bool needs_route = false;; scan->started_over = true) {
        bool is_routed = !needs_route ||
                         et_route_make(&scan->route, scan->feeds, &scan->catalog, scan->options, error) == 0;
        if (is_routed && try_pass(scan, pass, &needs_route, error) == 0)
            return 0;
        if (scan->route.must_restart || !is_routed)
            et_route_forget(&scan->route);
        if (!scan->route.must_restart && !(is_routed && needs_route))
            return -1;
        scan->route.must_restart = false;
    }
}

const et_groups *et_scan_groups(const et_scan *scan)
{
    return &scan->groups;
}

const et_facts *et_scan_facts(const et_scan *scan, size_t dump)
{
    return &scan->seen[dump].facts;
}

bool et_scan_is_whole(const et_scan *scan)
{
    return scan->is_whole;
}

bool et_scan_started_over(const et_scan *scan)
{
    return scan->started_over;
}

const char *et_scan_domain(const et_scan *scan, size_t group)
{
    return group && group <= ET_MOST_DOMAINS ? scan->catalog.labels[group - 1] : NULL;
}

int64_t et_scan_shift(const et_scan *scan, size_t dump)
{
    return scan->shifts[dump];
}

void et_scan_set_shift(et_scan *scan, size_t dump, int64_t shift)
{
    scan->shifts[dump] = shift;
}
