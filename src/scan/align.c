#include "scan/align.h"

#include <stdlib.h>

enum { BUNDLE_SCORES = 1 << 17, BUNDLE_SEGMENTS = 1 << 13, MOST_MOVES = 64 };

static const et_order_key THE_END = {UINT32_MAX, INT64_MAX};

void et_aligner_free(et_aligner *aligner)
{
    free(aligner->live.at);
}

static et_order_key frontier_of(const et_lane *lane)
{
    return lane->stream.has_ended ? THE_END : (et_order_key){lane->floor.rank, lane->floor.pos + lane->shift};
}

static et_order_key head_of(const et_lane *lane)
{
    const et_entries *queue = &lane->stream.sequencer.output;
    return lane->head < queue->count
               ? (et_order_key){queue->at[lane->head].doc, queue->at[lane->head].segment.pos}
               : THE_END;
}

/* Moves the entry at index back to its place by pos. False if that is far. */
static bool insert_in_order(et_entry *queue, size_t index)
{
    for (size_t moves = 0; index && queue[index - 1].doc == queue[index].doc &&
                           queue[index - 1].segment.pos > queue[index].segment.pos;
         index--) {
        if (++moves > MOST_MOVES)
            return false;
        et_entry later = queue[index - 1];
        queue[index - 1] = queue[index];
        queue[index] = later;
    }
    return true;
}

static et_fill_status advance_lane(et_aligner *aligner, et_lane *lane, et_pipeline *pipeline, et_error *error)
{
    et_entries *queue = &lane->stream.sequencer.output;
    if (lane->head > queue->count / 2) {
        queue->count -= lane->head;
        memmove(queue->at, queue->at + lane->head, queue->count * sizeof *queue->at);
        lane->head = 0;
    }
    size_t first_new = queue->count;
    et_fill_status status = et_stream_next(&lane->stream, pipeline, error);
    for (size_t i = first_new; status == ET_FILL_DONE && i < queue->count; i++) {
        et_entry *entry = &queue->at[i];
        if (aligner->rank_of && entry->doc >= aligner->ranked) {
            et_fail(error, "the file changed while it was being read");
            return et_in_file(error, lane->stream.feed->dump->path);
        }
        entry->doc = aligner->rank_of ? aligner->rank_of[entry->doc] : entry->doc;
        bool is_ordered = et_keeps_order(&lane->floor, entry->doc, &entry->segment, lane->stream.feed);
        entry->segment.pos += lane->shift;
        if (!is_ordered || !insert_in_order(queue->at + lane->head, i - lane->head)) {
            aligner->disordered = lane;
            return ET_FILL_RESTARTS;
        }
    }
    return status;
}

/* Moves the lane's scores of this frame, which stops before end, to the bundle. */
static bool take_from_lane(et_lane *lane, et_frame *frame, int64_t end, et_bundle *bundle,
                           et_pipeline *pipeline)
{
    et_entries *queue = &lane->stream.sequencer.output;
    size_t stop = lane->head;
    while (stop < queue->count && queue->at[stop].doc == frame->doc && queue->at[stop].segment.pos < end)
        stop++;
    size_t count = stop - lane->head, kept = stop;
    if (!et_reserve(&bundle->segments, bundle->segments.count + count))
        return false;
    /* Backwards, so that what outlasts the frame gathers at the new head of the queue. */
    for (size_t i = count; i-- > 0;) {
        et_entry *entry = &queue->at[lane->head + i];
        et_segment *taken = &bundle->segments.at[bundle->segments.count + i];
        *taken = entry->segment;
        if (et_segment_end(taken) > end) {
            entry->segment = et_segment_part(taken, end, et_segment_end(taken));
            taken->count = (uint32_t)(end - taken->pos);
            queue->at[--kept] = *entry;
        } else {
            et_release_parcel(pipeline, entry->owner);
        }
        frame->length = ET_MAX(frame->length, (uint32_t)(et_segment_end(taken) - frame->pos));
    }
    bundle->segments.count += count;
    lane->head = kept;
    return true;
}

static et_frame start_frame(const et_aligner *aligner, const et_lane *lane)
{
    const et_entry *entry = &lane->stream.sequencer.output.at[lane->head];
    const et_batch *batch = entry->segment.batch;
    et_frame frame = {.doc = entry->doc, .pos = entry->segment.pos};
    frame.doc_number = aligner->doc_of ? aligner->doc_of[frame.doc] : frame.doc;
    frame.doc_key = aligner->catalog->docs.keys.at[frame.doc_number];
    if (lane->stream.feed->dump->info.fingerprints)
        return frame;
    if (entry->label == ET_NO_LABEL) {
        frame.doc_number = (int64_t)frame.doc_key;
        return frame;
    }
    const et_label *label = &batch->labels.at[entry->label];
    frame.doc_number = (int64_t)label->key;
    frame.doc_text = label->text == ET_NO_LABEL ? NULL : batch->text.at + label->text;
    return frame;
}

static bool add_frame(et_aligner *aligner, const et_lane *earliest, et_order_key frontier, et_bundle *bundle,
                      et_pipeline *pipeline)
{
    et_frame frame = start_frame(aligner, earliest);
    int64_t end = ((frame.pos - 1) / ET_FRAME_LENGTH + 1) * ET_FRAME_LENGTH + 1;
    if (frontier.rank == frame.doc)
        end = ET_MIN(end, frontier.pos);

    for (size_t dump = 0, live = 0; dump < aligner->dump_count; dump++) {
        for (; live < aligner->live.count && aligner->live.at[live]->dump == dump; live++)
            if (!take_from_lane(aligner->live.at[live], &frame, end, bundle, pipeline))
                return false;
        if (!et_push(&bundle->ends, (uint32_t)bundle->segments.count))
            return false;
    }
    return et_push(&bundle->frames, frame);
}

/* Fills the bundle with frames from before the frontier. */
static bool add_frames(et_aligner *aligner, et_order_key frontier, et_bundle *bundle, et_pipeline *pipeline)
{
    aligner->live.count = 0;
    for (et_lane *lane = aligner->lanes; lane < aligner->lanes + aligner->lane_count; lane++)
        if (et_comes_before(head_of(lane), frontier) && !et_push(&aligner->live, lane))
            return false;
    for (size_t scores = 0; scores < BUNDLE_SCORES && bundle->segments.count < BUNDLE_SEGMENTS;) {
        const et_lane *earliest = NULL;
        et_order_key first = frontier;
        for (size_t i = 0; i < aligner->live.count; i++)
            if (et_comes_before(head_of(aligner->live.at[i]), first))
                first = head_of(earliest = aligner->live.at[i]);
        if (!earliest)
            break;
        size_t before = bundle->segments.count;
        if (!add_frame(aligner, earliest, frontier, bundle, pipeline))
            return false;
        for (size_t i = before; i < bundle->segments.count; i++)
            scores += bundle->segments.at[i].count;
    }
    return true;
}

et_fill_status et_fill_bundle(et_aligner *aligner, et_pipeline *pipeline, et_bundle *bundle, et_error *error)
{
    bundle->frames.count = bundle->segments.count = bundle->ends.count = 0;
    for (;;) {
        et_lane *slowest = aligner->lanes;
        for (et_lane *lane = slowest; lane < aligner->lanes + aligner->lane_count; lane++)
            if (et_comes_before(frontier_of(lane), frontier_of(slowest)))
                slowest = lane;
        if (!add_frames(aligner, frontier_of(slowest), bundle, pipeline))
            return et_fail_memory(error);
        if (bundle->frames.count || et_pipeline_has_retired(pipeline))
            return ET_FILL_DONE;
        if (slowest->stream.has_ended)
            return ET_FILL_ENDED;
        et_fill_status status = advance_lane(aligner, slowest, pipeline, error);
        if (status != ET_FILL_DONE)
            return status;
    }
}
