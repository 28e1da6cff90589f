#include "scores/pads.h"

#include "base/error.h"

/* NULL if the strip is empty. */
static const uint32_t *tokens_of(const et_arrival *arrival, const et_strip *strip)
{
    return strip->count ? et_batch_column(arrival->batch, ET_FIELD_TOKEN, strip->first) : NULL;
}

static uint32_t count_leading(const uint32_t *tokens, uint32_t count, int64_t pad)
{
    uint32_t found = 0;
    while (found < count && tokens[found] == pad)
        found++;
    return found;
}

static uint32_t count_trailing(const uint32_t *tokens, uint32_t count, int64_t pad)
{
    uint32_t found = 0;
    while (found < count && tokens[count - 1 - found] == pad)
        found++;
    return found;
}

/* Tables in any order */

static bool may_be_shuffled(const et_dump *dump)
{
    return dump->info.layout == ET_LAYOUT_TABLE && dump->info.has[ET_FIELD_POS];
}

bool et_seeks_text_extents(const et_dump *dump)
{
    return et_names_pad(&dump->keys) && may_be_shuffled(dump) && !dump->text_extents.are_known;
}

/* A window is a row of its own, unless the windows slide over one text. */
static uint64_t row_key(const et_sequencer *sequencer, const et_strip *strip)
{
    const et_metadata *known = &sequencer->dump->metadata;
    bool slides = !strip->step || (known->stride && known->stride < known->window);
    int64_t start = strip->context && !slides ? strip->pos - strip->context : 0;
    return et_mix(sequencer->documents.key) + (uint64_t)start;
}

int et_note_text_extent(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                        et_error *error)
{
    const et_dump *dump = sequencer->dump;
    const uint32_t *tokens = tokens_of(arrival, strip);
    if (!tokens)
        return 0;
    et_text_extents *extents = &sequencer->text_extents;
    uint32_t row = et_index_add(&extents->rows, row_key(sequencer, strip));
    et_text_extent empty = {.row_first = INT64_MAX, .first = INT64_MAX};
    if (row == ET_NO_INDEX || (row == extents->list.count && !et_push(&extents->list, empty)))
        return et_fail_memory(error);
    et_text_extent *extent = &extents->list.at[row];
    extent->row_first = ET_MIN(extent->row_first, strip->pos);
    uint32_t leading = count_leading(tokens, strip->count, dump->keys.pad);
    if (leading == strip->count)
        return 0;
    uint32_t trailing = count_trailing(tokens, strip->count, dump->keys.pad);
    extent->first = ET_MIN(extent->first, strip->pos + leading);
    extent->end = ET_MAX(extent->end, strip->pos + strip->count - trailing);
    return 0;
}

static void crop_to_text(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip)
{
    const et_dump *dump = sequencer->dump;
    uint32_t row = et_index_find(&dump->text_extents.rows, row_key(sequencer, strip));
    if (row == ET_NO_INDEX)
        return;
    et_text_extent text = dump->text_extents.list.at[row];
    int64_t end = ET_MAX(ET_MIN(text.end - strip->pos, (int64_t)strip->count), 0), first = 0;
    if (end && dump->keys.left && text.first > text.row_first)
        first = ET_MIN(ET_MAX(text.first + (dump->keys.left == ET_LEFT_PADDING) - strip->pos, 0), end);
    sequencer->counts.masked += strip->count - (uint64_t)(end - first);
    strip->count = (uint32_t)end;
    et_take_off(arrival, strip, (uint32_t)first);
}

/* Rows in order */

static et_strip take_off_left(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip,
                              const uint32_t *tokens)
{
    const et_dump *dump = sequencer->dump;
    et_left_pads *left = &sequencer->left_pads;
    uint32_t count = count_leading(tokens, strip->count, dump->keys.pad);
    left->are_met |= count > 0;
    left->are_passed = count < strip->count;
    if (dump->keys.left == ET_LEFT_CONTEXT) {
        et_strip seen = et_strip_part(*strip, 0, count);
        seen.kind = ET_STRIP_MASKED;
        et_take_off(arrival, strip, count);
        return seen;
    }
    /* The text's first token is predicted from padding, which makes no score. A window that has a cell for
     * its first input will take that token for it. */
    count += left->are_met && left->are_passed && !arrival->file->info.rules.keeps_first_input;
    sequencer->counts.masked += count;
    et_take_off(arrival, strip, count);
    return (et_strip){0};
}

et_strip et_take_off_pads(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip)
{
    const et_dump *dump = sequencer->dump;
    const uint32_t *tokens = tokens_of(arrival, strip);
    if (tokens && may_be_shuffled(dump))
        crop_to_text(sequencer, arrival, strip);
    else if (tokens && dump->keys.left && !sequencer->left_pads.are_passed)
        return take_off_left(sequencer, arrival, strip, tokens);
    return (et_strip){0};
}

uint32_t et_count_doubtful_pads(const et_sequencer *sequencer, const et_arrival *arrival,
                                const et_strip *strip)
{
    const et_dump *dump = sequencer->dump;
    const uint32_t *tokens = tokens_of(arrival, strip);
    return tokens && !may_be_shuffled(dump) ? count_trailing(tokens, strip->count, dump->keys.pad) : 0;
}
