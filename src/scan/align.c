#include "scan/align.h"

#include "scan/records.h"

enum { BUNDLE_SCORES = 1 << 17, BUNDLE_SEGMENTS = 1 << 13, MOST_MOVES = 64, FEW_DUMPS = 3 };

static const et_token_place THE_END = {UINT32_MAX, INT64_MAX};

static et_entries *entries_of(const et_queue *queue)
{
    return &queue->reader->sequencer.output;
}

static et_token_place frontier_of(const et_queue *queue)
{
    if (queue->reader->has_ended)
        return THE_END;
    return (et_token_place){queue->frontier.doc, queue->frontier.pos + queue->shift};
}

static et_token_place place_of(const et_queue *queue, size_t index)
{
    const et_entries *entries = entries_of(queue);
    if (index >= entries->count)
        return THE_END;
    return (et_token_place){entries->at[index].doc, entries->at[index].segment.pos};
}

/* Reading more. */

static bool are_of_one_window(const et_segment *a, const et_segment *b)
{
    return a->pos - a->context == b->pos - b->context;
}

/* Moves the entry at index back to its place by pos. If that is far, a sort is faster, and this gives up. */
static bool insert_in_order(et_queue *queue, size_t index)
{
    et_entry *entries = entries_of(queue)->at;
    for (size_t moves = 0; index > queue->head; index--) {
        const et_segment *own = &entries[index].segment, *previous = &entries[index - 1].segment;
        if (entries[index - 1].doc != entries[index].doc || previous->pos <= own->pos)
            break;
        if (++moves > MOST_MOVES) {
            queue->is_out_of_order = are_of_one_window(own, previous);
            queue->overlaps_deeply = !queue->is_out_of_order;
            return false;
        }
        et_entry later = entries[index - 1];
        entries[index - 1] = entries[index];
        entries[index] = later;
    }
    return true;
}

/* Shifts the entries from first on, and puts them in order. False if it gives up. */
static bool admit_entries(et_queue *queue, size_t first)
{
    et_entries entries = *entries_of(queue);
    et_token_place frontier = queue->frontier;
    int64_t shift = queue->shift, latest = INT64_MAX; /* no earlier entry of the document is after this */
    for (size_t i = first; i < entries.count; i++) {
        uint32_t last_doc = frontier.doc;
        if (!et_move_frontier(&frontier, queue->reader, &entries.at[i])) {
            queue->is_out_of_order = true;
            return false;
        }
        int64_t pos = entries.at[i].segment.pos += shift;
        if (pos >= latest || frontier.doc != last_doc)
            latest = pos;
        else if (insert_in_order(queue, i))
            latest = entries.at[i].segment.pos;
        else
            return false;
    }
    queue->frontier = frontier;
    return true;
}

static et_fill_status advance(et_queue *queue, et_pipeline *pipeline, et_error *error)
{
    et_entries *entries = entries_of(queue);
    if (queue->head > entries->count / 2) {
        entries->count -= queue->head;
        memmove(entries->at, entries->at + queue->head, entries->count * sizeof *entries->at);
        queue->head = 0;
    }
    size_t first_new = entries->count;
    et_fill_status status = et_pipeline_advance(pipeline, queue->reader, error);
    return status == ET_FILL_DONE && !admit_entries(queue, first_new) ? ET_FILL_RESTARTS : status;
}

static size_t total_backlog(const et_aligner *aligner)
{
    size_t total = 0;
    for (size_t i = 0; i < aligner->count; i++)
        total += et_backlog(aligner->queues[i].reader);
    return total;
}

/* Overlapping windows wait in a queue until the last of them has been read. If the queues hold too much, this
 * blames each that has more than its share. A spill is as short of overlap as a dump can be made, and so is
 * blamed only for what it holds alone. */
static bool blame_backlogs(const et_aligner *aligner)
{
    size_t total = total_backlog(aligner);
    bool is_any_blamed = false;
    for (size_t i = 0; total > aligner->most_backlog && i < aligner->count; i++) {
        et_queue *queue = &aligner->queues[i];
        size_t share = aligner->most_backlog / (queue->reader->spill ? 1 : aligner->count);
        queue->overlaps_deeply = et_backlog(queue->reader) > share;
        is_any_blamed |= queue->overlaps_deeply;
    }
    return is_any_blamed;
}

/* Making frames. */

static et_frame start_frame(const et_aligner *aligner, const et_queue *queue)
{
    const et_entry *entry = &entries_of(queue)->at[queue->head];
    const et_batch *batch = entry->segment.batch;
    et_frame frame = {.doc = entry->doc, .pos = entry->segment.pos};
    frame.doc_key = aligner->catalog->docs.keys.at[frame.doc];
    if (queue->reader->dump->info.fingerprints) {
        frame.doc_number = frame.doc;
    } else if (entry->label == ET_NO_LABEL) {
        frame.doc_number = (int64_t)frame.doc_key;
    } else {
        const et_label *label = &batch->labels.at[entry->label];
        frame.doc_number = (int64_t)label->key;
        frame.doc_text = label->text == ET_NO_LABEL ? NULL : batch->text.at + label->text;
    }
    return frame;
}

/* A frame ends at a multiple of ET_FRAME_LENGTH, at the frontier, or where it would have too many segments.
 * Those that start with it cannot be helped, and are not counted. */
static int64_t find_frame_end(const et_aligner *aligner, const et_frame *frame, et_token_place frontier)
{
    et_token_place start = {frame->doc, frame->pos};
    et_token_place end = {frame->doc, ((frame->pos - 1) / ET_FRAME_LENGTH + 1) * ET_FRAME_LENGTH + 1};
    if (et_comes_before(frontier, end))
        end = frontier;
    size_t most = ET_MAX(2 * BUNDLE_SEGMENTS / aligner->count, ET_RECORD_LENGTH);
    for (const et_queue *queue = aligner->queues; queue < aligner->queues + aligner->count; queue++) {
        size_t first = queue->head;
        if (!et_comes_before(place_of(queue, first + most), end))
            continue;
        while (!et_comes_before(start, place_of(queue, first)))
            first++;
        if (et_comes_before(place_of(queue, first + most), end))
            end = place_of(queue, first + most);
    }
    return end.pos;
}

/* Moves the queue's scores of this frame, which stops before end, to the bundle. */
static bool take_segments(et_queue *queue, et_frame *frame, int64_t end, et_bundle *bundle,
                          et_buffer_list *released)
{
    et_entries *entries = entries_of(queue);
    size_t stop = queue->head;
    while (stop < entries->count && entries->at[stop].doc == frame->doc &&
           entries->at[stop].segment.pos < end)
        stop++;
    size_t count = stop - queue->head, kept = stop;
    if (!et_reserve(&bundle->segments, bundle->segments.count + count))
        return false;
    int64_t reach = frame->pos + frame->length;
    et_entry *first = entries->at + queue->head;
    et_segment *segments = bundle->segments.at + bundle->segments.count;
    /* Backwards, so that what outlasts the frame gathers at the new head of the queue. */
    for (size_t i = count; i-- > 0;) {
        et_entry *entry = &first[i];
        et_segment *taken = &segments[i];
        *taken = entry->segment;
        reach = ET_MAX(reach, et_segment_end(taken));
        if (et_segment_end(taken) > end) {
            entry->segment = et_segment_part(taken, end, et_segment_end(taken));
            taken->count = (uint32_t)(end - taken->pos);
            entries->at[--kept] = *entry;
        } else {
            et_release_buffer(entry->owner, released);
        }
    }
    frame->length = (uint32_t)(ET_MIN(reach, end) - frame->pos);
    bundle->segments.count += count;
    queue->head = kept;
    return et_push(&bundle->ends, (uint32_t)bundle->segments.count);
}

/* The queue whose head comes first, if that is before the frontier. */
static const et_queue *find_earliest(const et_aligner *aligner, et_token_place frontier)
{
    const et_queue *earliest = NULL;
    for (const et_queue *queue = aligner->queues; queue < aligner->queues + aligner->count; queue++)
        if (et_comes_before(place_of(queue, queue->head), frontier)) {
            frontier = place_of(queue, queue->head);
            earliest = queue;
        }
    return earliest;
}

/* A frame that the frontier cuts short has windows in parts, and more than its share of the costs that every
 * frame has. So it waits for the rest of its tokens, unless the queues already hold much. With few dumps
 * it never waits: their pieces are large, so few frames are cut, and waiting scores leave the cache. */
static bool should_wait(const et_aligner *aligner, et_token_place end, et_token_place frontier)
{
    bool is_cut_short = !et_comes_before(end, frontier) && (end.pos - 1) % ET_FRAME_LENGTH;
    return is_cut_short && aligner->count > FEW_DUMPS && total_backlog(aligner) < aligner->most_backlog / 8;
}

/* Fills the bundle with frames from before the frontier. False when memory is short. */
static bool add_frames(const et_aligner *aligner, et_token_place frontier, et_bundle *bundle,
                       et_buffer_list *released)
{
    for (size_t scores = 0; scores < BUNDLE_SCORES && bundle->segments.count < BUNDLE_SEGMENTS;) {
        const et_queue *earliest = find_earliest(aligner, frontier);
        if (!earliest)
            break;
        et_frame frame = start_frame(aligner, earliest);
        int64_t end = find_frame_end(aligner, &frame, frontier);
        if (should_wait(aligner, (et_token_place){frame.doc, end}, frontier))
            break;
        size_t before = bundle->segments.count;
        for (size_t i = 0; i < aligner->count; i++)
            if (!take_segments(&aligner->queues[i], &frame, end, bundle, released))
                return false;
        if (!et_push(&bundle->frames, frame))
            return false;
        for (size_t i = before; i < bundle->segments.count; i++)
            scores += bundle->segments.at[i].count;
    }
    return true;
}

static et_queue *find_slowest(const et_aligner *aligner)
{
    et_queue *slowest = aligner->queues;
    et_token_place frontier = frontier_of(slowest);
    for (et_queue *queue = slowest + 1; queue < aligner->queues + aligner->count; queue++)
        if (et_comes_before(frontier_of(queue), frontier))
            frontier = frontier_of(slowest = queue);
    return slowest;
}

/* Whether the last id in a reader's next buffer is one that no dump has shown yet. */
static bool meets_new_document(const et_aligner *aligner, const et_dump_reader *reader, const et_buffer *next)
{
    const et_dump *dump = reader->dump;
    const et_batch *batch = &next->batch;
    bool has_plain_ids = !et_reuses_ids(&dump->keys) && !et_labels_by_tokens(&dump->info);
    if (!has_plain_ids || reader->spill || !next->has_piece || next->has_failed || !batch->strips.count)
        return false;
    uint32_t label = batch->strips.at[batch->strips.count - 1].doc;
    if (label == ET_NO_LABEL)
        return false;
    uint64_t key = et_alias_of(&dump->aliases, batch->labels.at[label].key);
    return et_index_find(&aligner->catalog->docs, key) == ET_NO_INDEX;
}

/* Whether the first dump may be read on ahead of another. If the other is larger than sliding can account
 * for, the first is the likelier to skip documents. */
static bool may_lead(const et_aligner *aligner, const et_dump_reader *other)
{
    enum { MOST_SIZE_RATIO = 16 };
    const et_dump_reader *first = aligner->queues[0].reader;
    if (first == other || first->has_ended || first->spill)
        return false;
    return et_dump_size(first->dump) >= et_dump_size(other->dump) / MOST_SIZE_RATIO &&
           et_backlog(first) < aligner->most_backlog / (4 * aligner->count);
}

/* Documents are numbered as they are met. If a dump that skips some, as a sample does, met the next one
 * first, the others would seem out of order. So the first dump goes ahead, for as long as there is room. */
static et_fill_status advance_in_turn(const et_aligner *aligner, et_queue *slowest, et_pipeline *pipeline,
                                      et_error *error)
{
    et_queue *first = aligner->queues;
    if (!may_lead(aligner, slowest->reader))
        return advance(slowest, pipeline, error);
    const et_buffer *next = et_pipeline_peek(pipeline, slowest->reader);
    if (!next)
        return ET_FILL_WAITS;
    return advance(meets_new_document(aligner, slowest->reader, next) ? first : slowest, pipeline, error);
}

et_fill_status et_fill_bundle(et_aligner *aligner, et_pipeline *pipeline, et_bundle *bundle, et_error *error)
{
    et_buffer_list *released = et_pipeline_released(pipeline);
    bundle->frames.count = bundle->segments.count = bundle->ends.count = 0;
    for (;;) {
        et_queue *slowest = find_slowest(aligner);
        if (!aligner->advances_left || slowest->reader->has_ended) {
            if (!add_frames(aligner, frontier_of(slowest), bundle, released))
                return et_fail_memory(error);
            if (bundle->frames.count)
                return ET_FILL_DONE;
            if (blame_backlogs(aligner))
                return ET_FILL_RESTARTS;
            /* Among many dumps, one advance moves the frontier by only a few tokens. */
            aligner->advances_left = aligner->count > FEW_DUMPS ? aligner->count : 1;
        }
        if (released->count)
            return ET_FILL_DONE; /* with an empty bundle, whose turn to be merged frees them */
        if (slowest->reader->has_ended)
            return ET_FILL_ENDED;
        et_fill_status status = advance_in_turn(aligner, slowest, pipeline, error);
        if (status != ET_FILL_DONE)
            return status;
        aligner->advances_left--;
    }
}
