#include "scan/route.h"

#include <stdlib.h>

/* Each open stretch holds a file and a batch or two. */
enum { MOST_OPEN = 256 };

static void drop_stretches(et_route *route, size_t dump)
{
    size_t kept = 0;
    for (size_t i = 0; i < route->stretches.count; i++)
        if (route->stretches.at[i].dump == dump)
            free(route->stretches.at[i].docs.at);
        else
            route->stretches.at[kept++] = route->stretches.at[i];
    route->stretches.count = kept;
}

void et_route_forget(et_route *route)
{
    for (size_t i = 0; i < route->stretches.count; i++)
        free(route->stretches.at[i].docs.at);
    for (size_t dump = 0; dump < route->dump_count; dump++) {
        et_store_free(route->dumps[dump].store);
        route->dumps[dump].store = NULL;
    }
    free(route->stretches.at);
    free(route->rank_of);
    free(route->doc_of);
    memset(&route->stretches, 0, sizeof route->stretches);
    route->rank_of = route->doc_of = NULL;
    route->most_open = route->ranked = 0;
}

/* One read of one dump, which either lists its stretches or loads it into a store. */
typedef struct inspection {
    et_route *route;
    size_t dump;
    et_stream stream;
    et_order_key floor; /* with a count of the stretch's documents for a rank */
    size_t shard;
    ET_VECTOR(size_t) seen_in; /* by document: the last stretch that had it, from 1 */
    bool is_disordered;
} inspection;

/* Whether a shard means the same when it is read without those before it. */
static bool shards_stand_alone(const et_dump *dump)
{
    if (dump->info.has[ET_FIELD_DOC] && !dump->info.fingerprints)
        return true;
    return dump->info.layout != ET_LAYOUT_LIST && dump->keys.rows != ET_ROWS_DOCUMENTS;
}

static int note_entry(inspection *self, const et_entry *entry, et_error *error)
{
    const et_feed *feed = self->stream.feed;
    et_route *route = self->route;
    et_stretch *stretch = route->stretches.count ? &route->stretches.at[route->stretches.count - 1] : NULL;
    bool is_open = route->stretches.count && stretch->dump == self->dump;
    bool goes_on = is_open && stretch->last.rank == entry->doc && entry->segment.pos >= self->floor.pos;
    bool is_new_shard = self->shard != self->stream.sequencer.shard;
    self->shard = self->stream.sequencer.shard;
    if (!is_open || (is_new_shard && !goes_on && shards_stand_alone(feed->dump))) {
        if (is_open)
            stretch->end_shard = self->shard;
        et_stretch fresh = {
            .dump = self->dump, .first_shard = is_open ? self->shard : 0, .end_shard = feed->end_shard};
        if (!et_push(&route->stretches, fresh))
            return et_fail_memory(error);
        stretch = &route->stretches.at[route->stretches.count - 1];
        self->floor = (et_order_key){0};
    }
    bool is_first = !stretch->docs.count;
    if (is_first || stretch->last.rank != entry->doc) {
        if (!et_extend(&self->seen_in, (size_t)entry->doc + 1) || !et_push(&stretch->docs, entry->doc))
            return et_fail_memory(error);
        self->is_disordered = self->seen_in.at[entry->doc] == route->stretches.count;
        self->seen_in.at[entry->doc] = route->stretches.count;
    }
    if (self->is_disordered ||
        !et_keeps_order(&self->floor, (uint32_t)stretch->docs.count, &entry->segment, feed)) {
        self->is_disordered = true;
        return 0;
    }
    /* Until the documents are ranked, these keys hold their numbers. */
    stretch->first = is_first ? (et_order_key){entry->doc, self->floor.pos} : stretch->first;
    stretch->last = (et_order_key){entry->doc, et_segment_end(&entry->segment)};
    return 0;
}

static et_fill_status inspect_parcel(void *user, et_pipeline *pipeline, size_t slot, et_error *error)
{
    (void)slot;
    inspection *self = user;
    et_entries *entries = &self->stream.sequencer.output;
    et_store *store = self->route->dumps[self->dump].store;
    if (self->stream.has_ended)
        return ET_FILL_ENDED;
    et_fill_status status = et_stream_next(&self->stream, pipeline, error);
    for (const et_entry *entry = entries->at; status == ET_FILL_DONE && entry < entries->at + entries->count;
         entry++) {
        if (store ? et_store_add(store, entry->doc, entry->label, &entry->segment, error)
                  : note_entry(self, entry, error))
            return et_in_file(error, self->stream.feed->dump->path);
        if (self->is_disordered)
            return ET_FILL_STOPPED;
        et_release_parcel(pipeline, entry->owner);
    }
    entries->count = 0;
    return status;
}

static et_read_status read_dump(et_route *route, size_t dump, et_feed feed, et_catalog *catalog,
                                const et_scan_settings *settings, et_error *error)
{
    et_route_dump *own = &route->dumps[dump];
    own->facts = (et_facts){.was_sorted = own->is_sorted};
    if (own->is_sorted) {
        drop_stretches(route, dump);
        if (!(own->store = et_store_new()))
            return et_fail_memory(error);
    }
    inspection self = {.route = route,
                       .dump = dump,
                       .stream = {&feed, &own->facts, &route->must_restart,
                                  .sequencer = {feed.dump, catalog, .documents_recur = own->is_sorted}}};
    et_read_status status =
        et_pipeline_run(&feed, 1, inspect_parcel, &self, &(et_consumer){0}, settings, error);
    et_sequencer_free(&self.stream.sequencer);
    free(self.seen_in.at);
    own->is_sorted |= self.is_disordered;
    return status == ET_READ_STOPPED ? ET_READ_OK : status;
}

/* Kahn's topological sort. A document is ready once it heads every stretch that has it. */
typedef struct ranking {
    uint32_t *unreached;     /* by document: stretches that have it and have not come to it */
    uint32_t *first_waiting; /* by document: a stretch that it heads, from 1 */
    struct cursor {
        size_t next;
        uint32_t also_waiting;
    } * cursors;
    uint32_t *ready;
    size_t ready_count;
} ranking;

static void step_stretch(const et_route *route, ranking *state, size_t index)
{
    const et_stretch *stretch = &route->stretches.at[index];
    struct cursor *cursor = &state->cursors[index];
    if (cursor->next++ == stretch->docs.count)
        return;
    uint32_t doc = stretch->docs.at[cursor->next - 1];
    cursor->also_waiting = state->first_waiting[doc];
    state->first_waiting[doc] = (uint32_t)index + 1;
    if (--state->unreached[doc] == 0)
        state->ready[state->ready_count++] = doc;
}

/* Taking the latest ready document first stays with one stretch for as long as possible. */
static void rank_streamed(et_route *route, ranking *state, uint32_t *rank)
{
    for (size_t i = 0; i < route->stretches.count; i++)
        for (size_t j = 0; j < route->stretches.at[i].docs.count; j++)
            state->unreached[route->stretches.at[i].docs.at[j]]++;
    for (size_t i = route->stretches.count; i-- > 0;)
        step_stretch(route, state, i);
    while (state->ready_count) {
        uint32_t doc = state->ready[--state->ready_count];
        route->rank_of[doc] = (*rank)++;
        for (uint32_t waiting = state->first_waiting[doc], also; waiting; waiting = also) {
            also = state->cursors[waiting - 1].also_waiting;
            step_stretch(route, state, waiting - 1);
        }
    }
}

/* Ranks the documents. If the stretches disagree, marks the last dump that is stuck as one to sort. */
static int rank_documents(et_route *route, size_t docs, et_error *error)
{
    free(route->rank_of);
    free(route->doc_of);
    route->ranked = docs;
    route->rank_of = malloc((docs + 1) * sizeof(uint32_t));
    route->doc_of = malloc((docs + 1) * sizeof(uint32_t));
    ranking state = {.unreached = calloc(docs + 1, sizeof(uint32_t)),
                     .first_waiting = calloc(docs + 1, sizeof(uint32_t)),
                     .cursors = calloc(route->stretches.count + 1, sizeof *state.cursors),
                     .ready = calloc(route->stretches.count + 1, sizeof(uint32_t))};
    bool has_memory = route->rank_of && route->doc_of && state.unreached && state.first_waiting &&
                      state.cursors && state.ready;
    if (has_memory) {
        uint32_t rank = 0;
        memset(route->rank_of, 0xff, docs * sizeof(uint32_t));
        rank_streamed(route, &state, &rank);
        for (uint32_t doc = 0; doc < docs; doc++) {
            route->rank_of[doc] = route->rank_of[doc] == UINT32_MAX ? rank++ : route->rank_of[doc];
            route->doc_of[route->rank_of[doc]] = doc;
        }
        size_t stuck = route->stretches.count;
        while (stuck && state.cursors[stuck - 1].next > route->stretches.at[stuck - 1].docs.count)
            stuck--;
        if (stuck)
            route->dumps[route->stretches.at[stuck - 1].dump].is_sorted = true;
    }
    free(state.unreached);
    free(state.first_waiting);
    free(state.cursors);
    free(state.ready);
    return has_memory ? 0 : et_fail_memory(error);
}

static et_order_key ranked(const et_route *route, et_order_key mark)
{
    return (et_order_key){route->rank_of[mark.rank], mark.pos};
}

/* Counts the stretches that are open together. If they are too many, marks a dump among them as one to sort.
 */
static void count_open(et_route *route)
{
    const et_stretch *all = route->stretches.at, *end = all + route->stretches.count;
    route->most_open = 0;
    for (const et_stretch *opening = all; opening < end && route->most_open <= MOST_OPEN; opening++) {
        et_order_key first = ranked(route, opening->first);
        size_t open = 0, of_this_dump = 0;
        for (const et_stretch *other = all; other < end; other++)
            if (!et_comes_before(first, ranked(route, other->first)) &&
                et_comes_before(first, ranked(route, other->last))) {
                open++;
                of_this_dump += other->dump == opening->dump;
            }
        if (open <= MOST_OPEN || of_this_dump > 1)
            route->most_open = ET_MAX(route->most_open, open);
        route->dumps[opening->dump].is_sorted |= route->most_open > MOST_OPEN;
    }
}

static size_t first_to_load(const et_route *route)
{
    size_t dump = 0;
    while (dump < route->dump_count && (!route->dumps[dump].is_sorted || route->dumps[dump].store))
        dump++;
    return dump;
}

et_read_status et_route_make(et_route *route, const et_feed *feeds, et_catalog *catalog,
                             const et_scan_settings *settings, et_error *error)
{
    et_route_forget(route);
    et_read_status status;
    for (size_t dump = 0; dump < route->dump_count; dump++)
        if (!route->dumps[dump].is_sorted &&
            (status = read_dump(route, dump, feeds[dump], catalog, settings, error)))
            return status;
    do {
        for (size_t dump; (dump = first_to_load(route)) < route->dump_count;)
            if ((status = read_dump(route, dump, feeds[dump], catalog, settings, error)))
                return status;
        if (rank_documents(route, catalog->docs.keys.count, error))
            return -1;
        if (first_to_load(route) == route->dump_count)
            count_open(route);
    } while (first_to_load(route) < route->dump_count);

    for (et_stretch *stretch = route->stretches.at; stretch < route->stretches.at + route->stretches.count;
         stretch++) {
        stretch->first = ranked(route, stretch->first);
        stretch->last = ranked(route, stretch->last);
        free(stretch->docs.at);
        stretch->docs.at = NULL;
    }
    for (size_t dump = 0; dump < route->dump_count; dump++)
        if (route->dumps[dump].store &&
            et_store_arrange(route->dumps[dump].store, route->rank_of, settings->threads, error))
            return -1;
    return 0;
}
