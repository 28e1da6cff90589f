#include "scores/placement.h"

/* Passes on the held window, with that much more context. */
static int release_window(et_sequencer *sequencer, int64_t refill, et_error *error)
{
    et_entries *window = &sequencer->last_window;
    for (size_t i = 0; i < window->count; i++) {
        window->at[i].segment.context += (uint32_t)refill;
        if (!et_push(&sequencer->output, window->at[i]))
            return et_fail_memory(error);
    }
    window->count = 0;
    return 0;
}

/* A last window that is short was filled backwards, unless it is also the first. */
int et_place_last_window(et_sequencer *sequencer, et_error *error)
{
    const et_entries *window = &sequencer->last_window;
    if (!window->count)
        return 0;
    const et_segment *last = &window->at[window->count - 1].segment;
    int64_t length = sequencer->dump->protocol.window;
    return release_window(sequencer, last->pos > length ? length - et_last_context(last) : 0, error);
}

static int emit(et_sequencer *sequencer, const et_entry *entry, et_error *error)
{
    bool may_be_refilled = sequencer->dump->protocol.refills_last;
    if (may_be_refilled && entry->segment.context == 1 && release_window(sequencer, 0, error))
        return -1;
    et_entries *to = may_be_refilled ? &sequencer->last_window : &sequencer->output;
    return et_push(to, *entry) ? 0 : et_fail_memory(error);
}

/* Gives a segment the context that the protocol has at its pos, and as many of `left` cells as that window
 * scores. Counted positions step over the tokens that a tool does not score. */
static void fit_to_window(const et_dump *dump, et_segment *segment, uint64_t left, bool is_counted)
{
    if (is_counted && dump->preset)
        segment->pos = et_protocol_next_scored(&dump->protocol, segment->pos);
    int64_t room;
    int step;
    segment->context = (uint32_t)et_protocol_context(&dump->protocol, segment->pos, &room, &step);
    segment->step = (uint16_t)step;
    segment->count = (uint32_t)ET_MIN((uint64_t)room, left);
}

static int emit_in_windows(et_sequencer *sequencer, et_entry entry, bool is_counted, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    et_segment *segment = &entry.segment;
    for (uint32_t left = segment->count; left; left -= segment->count) {
        fit_to_window(dump, segment, left, is_counted);
        if (!segment->context) {
            et_fail(error, "protocol=%s does not score position %lld", et_preset_names[dump->preset],
                    (long long)segment->pos);
            return et_remedy(error, "check window= and stride=, or count from the first score with pos=none");
        }
        if (emit(sequencer, &entry, error))
            return -1;
        segment->pos += segment->count;
        segment->cell += segment->count;
    }
    if (is_counted)
        sequencer->next_pos = segment->pos;
    return 0;
}

/* A file's own context never overrules what the user said of it in silence. */
static int check_stated(const et_sequencer *sequencer, const et_info *info, const et_segment *segment,
                        et_error *error)
{
    const et_protocol *stated = &sequencer->dump->stated;
    int64_t start = segment->pos - segment->context;
    bool knows_starts =
        stated->stride > 1 && !stated->refills_last && (info->has[ET_FIELD_POS] || info->has[ET_FIELD_START]);
    if (et_last_context(segment) > stated->window)
        et_fail(error, "a score has context %lld, and the keys allow at most %lld",
                (long long)et_last_context(segment), (long long)stated->window);
    else if (knows_starts && start % stated->stride)
        et_fail(error, "a window starts at %lld, and the keys say that they start %lld apart",
                (long long)start, (long long)stated->stride);
    else
        return 0;
    return et_remedy(error,
                     "leave out window=, stride= and protocol= if the file is right, or else add %s=none; to "
                     "select a protocol from it, use at=",
                     info->has[ET_FIELD_CONTEXT] ? "context" : "start");
}

static int place(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip, uint32_t count,
                 et_error *error)
{
    const et_dump *dump = sequencer->dump;
    if (!et_reserve(&sequencer->output, sequencer->output.count + 1))
        return et_fail_memory(error);
    /* It is built in its place, as this is the one step that every segment takes on a single thread. */
    et_entry *entry = &sequencer->output.at[sequencer->output.count];
    et_segment *segment = &entry->segment;
    segment->pos = et_first_pos(sequencer, strip);
    segment->batch = arrival->batch;
    segment->cell = strip->first;
    segment->count = count;
    segment->context = strip->context;
    segment->domain = 0;
    segment->step = strip->context && strip->step;
    entry->owner = arrival->owner;
    entry->doc = sequencer->documents.current;
    entry->label = strip->doc;
    if (et_segment_end(segment) > ET_MOST_POS)
        return et_fail(error, "the document is longer than the limit of %lld tokens", (long long)ET_MOST_POS);
    if (strip->domain != ET_NO_LABEL &&
        et_number_domain(sequencer->catalog, arrival->batch, strip->domain, &segment->domain, error))
        return -1;
    if (dump->protocol.window)
        return emit_in_windows(sequencer, *entry, strip->pos == ET_POS_NEXT, error);
    if (dump->has_context && !segment->context) {
        et_fail(error, "a score has context 0, but a prediction needs at least one input");
        return et_remedy(error,
                         "count every input that the model saw, BOS included, or use context=none,window=L");
    }
    if (dump->stated.window && check_stated(sequencer, &arrival->file->info, segment, error))
        return -1;
    if (strip->pos == ET_POS_NEXT)
        sequencer->next_pos = et_segment_end(segment);
    sequencer->output.count++;
    return 0;
}

static int place_held(et_sequencer *sequencer, et_error *error)
{
    for (size_t i = 0; i < sequencer->held.count; i++) {
        const struct et_held_strip *held = &sequencer->held.at[i];
        if (place(sequencer, &held->arrival, &held->strip, held->strip.count, error))
            return -1;
    }
    sequencer->held.count = 0;
    return 0;
}

int et_place_scores(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                    uint32_t doubtful, et_error *error)
{
    uint32_t certain = strip->count - doubtful;
    if (certain && (place_held(sequencer, error) || place(sequencer, arrival, strip, certain, error)))
        return -1;
    if (doubtful && !et_push(&sequencer->held,
                             (struct et_held_strip){et_strip_part(*strip, certain, strip->count), *arrival}))
        return et_fail_memory(error);
    return 0;
}

int et_pass_positions(et_sequencer *sequencer, uint64_t count, et_error *error)
{
    if (place_held(sequencer, error))
        return -1;
    if (!count)
        return 0;
    et_segment passed = {.pos = ET_MAX(sequencer->next_pos, 1)};
    for (; sequencer->dump->protocol.window && count; count -= passed.count) {
        fit_to_window(sequencer->dump, &passed, count, true);
        passed.pos += passed.count;
    }
    sequencer->next_pos = passed.pos + (int64_t)count;
    return 0;
}

void et_drop_held(et_sequencer *sequencer)
{
    for (size_t i = 0; i < sequencer->held.count; i++)
        sequencer->counts.masked += sequencer->held.at[i].strip.count;
    sequencer->held.count = 0;
}
