#include "scores/windows.h"

#include "base/assert.h"
#include "scores/edges.h"
#include "scores/pads.h"
#include "scores/placement.h"
#include "scores/values.h"

/* Under a tool's protocol, a row holds the tokens that its window scores, and a start says which window. */
static int begin_flat_row(et_sequencer *sequencer, uint32_t start, et_error *error)
{
    const et_protocol *protocol = &sequencer->dump->protocol;
    if (!et_states_start(start))
        return 0;
    sequencer->next_pos = start ? start + protocol->later_least : 0;
    if (start % protocol->stride == 0)
        return 0;
    et_fail(error, "a window starts at %u, and those of protocol=%s start %lld apart", start,
            et_preset_names[sequencer->dump->preset], (long long)protocol->stride);
    return et_remedy(error, "correct stride=, or add start=none if that column holds something else");
}

static int refuse_short_row(const et_sequencer *sequencer, et_error *error)
{
    et_fail(error, "the row before this one stops short of a window of protocol=%s, though the text goes on",
            et_preset_names[sequencer->dump->preset]);
    return et_remedy(error, "add rows=stream if rows hold only the tokens that each window scores, or "
                            "rows=documents if each is a document");
}

int et_begin_window(et_sequencer *sequencer, const et_info *info, uint32_t start, bool begins_document,
                    et_error *error)
{
    const et_dump *dump = sequencer->dump;
    et_window_row *row = &sequencer->row;
    bool rows_overlap = dump->stated.later_least > dump->stated.first_least;
    if (rows_overlap && !begins_document && row->has_scores && row->scored_end <= dump->stated.window &&
        (!et_states_start(start) || start > row->start))
        return refuse_short_row(sequencer, error);
    *row = (et_window_row){.start = start, .context = !info->rules.keeps_first_input};
    sequencer->left = (et_left_edge){0};
    et_zeros_begin_row(&sequencer->zeros, true);
    if (dump->flattens_rows)
        return begin_flat_row(sequencer, start, error);
    row->is_followed = info->rules.is_packed && start != ET_START_BY_STRIDE;
    if (start == ET_START_FOLLOWS) {
        row->start = ET_MAX(sequencer->next_pos, 1) - 1;
    } else if (start == ET_START_BY_STRIDE) {
        row->start = sequencer->next_pos;
        sequencer->next_pos += dump->metadata.stride ? dump->metadata.stride : info->width;
    }
    return 0;
}

void et_end_window(et_sequencer *sequencer)
{
    et_window_row *row = &sequencer->row;
    sequencer->counts.masked += row->nulls;
    if (row->is_followed && row->real_end)
        sequencer->next_pos = row->start + row->real_end;
    row->nulls = 0;
    row->is_followed = false;
}

static void pass_cells(et_window_row *row, uint32_t count, bool are_real)
{
    row->context += count;
    row->real_end = are_real ? row->context : row->real_end;
}

/* Takes the row's first strip of values. Zeros at its front may yet show that the row has not begun. */
static int open_window(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    const et_info *info = &arrival->file->info;
    et_window_row *row = &sequencer->row;
    uint32_t padding = et_leading_padding(&sequencer->zeros, strip);
    if (padding) {
        sequencer->counts.masked += padding;
        et_take_off(arrival, strip, padding);
        /* What a tool's loop masks at the left of a window is its context. */
        bool were_seen = dump->keys.left == ET_LEFT_CONTEXT || (dump->preset && !dump->keys.left);
        row->context = were_seen ? row->context + padding : 1;
        if (!strip->count)
            return 0;
    }
    if (sequencer->left.is_ambiguous)
        return et_refuse_bare_mask(arrival, error);
    /* With no mask to say which, left=padding means whatever comes before the first score. */
    if (dump->keys.left == ET_LEFT_PADDING && !info->has[ET_FIELD_MASK] &&
        !info->has[ET_FIELD_ATTENTION_MASK])
        row->context = 1;
    row->has_scores = true;
    et_zeros_begin_row(&sequencer->zeros, row->context == 1);
    if (row->context == 1)
        et_zeros_note_opening(&sequencer->zeros, strip);

    int64_t scored_in_a_window = dump->protocol.window - dump->protocol.later_least + 1;
    if (!dump->flattens_rows || !sequencer->next_pos || strip->count <= scored_in_a_window)
        return 0;
    et_fail(error, "the row has %u scores, more than a window of protocol=%s scores", strip->count,
            et_preset_names[dump->preset]);
    return et_remedy(error, "if rows keep every position, give stride= and no protocol=; if they are "
                            "documents, rows=documents");
}

/* More values have come, so the NaN before them were not the end of the row. */
static int settle_nulls(et_sequencer *sequencer, const et_arrival *arrival, et_error *error)
{
    et_window_row *row = &sequencer->row;
    uint64_t count = row->nulls;
    row->nulls = 0;
    if (sequencer->dump->keys.invalid == ET_INVALID_SKIP)
        return et_skip_cells(sequencer, count, sequencer->dump->flattens_rows ? count : 0, error);
    et_refuse_null(row->nulls_pos, error);
    return et_file_locate(arrival->file, row->nulls_row, error);
}

static void place_in_window(const et_sequencer *sequencer, const et_info *info, et_strip *strip)
{
    const et_window_row *row = &sequencer->row;
    if (sequencer->dump->flattens_rows)
        strip->pos = ET_POS_NEXT;
    else if (strip->pos == ET_POS_NEXT)
        strip->pos = row->start + row->context;
    if (!info->has[ET_FIELD_CONTEXT])
        strip->context = (uint32_t)row->context;
}

int et_add_to_window(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    et_window_row *row = &sequencer->row;
    if (et_is_left_padding(sequencer, strip, !row->context)) {
        sequencer->counts.masked += strip->count;
        return ET_SEQUENCE_GOES_ON;
    }
    if (et_is_unscored(strip) || (strip->kind == ET_STRIP_NULL && !row->has_scores)) {
        sequencer->counts.masked += strip->count;
        pass_cells(row, strip->count, strip->kind != ET_STRIP_PADDING);
        return ET_SEQUENCE_GOES_ON;
    }
    if (!row->context) {
        /* The first input has no score, whatever its cell holds. */
        sequencer->counts.masked++;
        et_take_off(arrival, strip, 1);
        pass_cells(row, 1, true);
    } else if (et_is_placeholder(&sequencer->zeros, strip, false, et_is_at_position_0(sequencer, strip))) {
        et_take_off_first_input(sequencer, arrival, strip);
    }
    if (strip->count && !row->has_scores && open_window(sequencer, arrival, strip, error))
        return ET_SEQUENCE_FAILED;
    if (!strip->count)
        return ET_SEQUENCE_GOES_ON;
    place_in_window(sequencer, &arrival->file->info, strip);
    pass_cells(row, strip->count, true);
    if (strip->kind == ET_STRIP_NULL) {
        if (!row->nulls) {
            row->nulls_pos = et_first_pos(sequencer, strip);
            row->nulls_row = arrival->first_row + strip->row;
        }
        row->nulls += strip->count;
        return ET_SEQUENCE_GOES_ON;
    }
    row->scored_end = row->context;
    if (row->nulls && settle_nulls(sequencer, arrival, error))
        return ET_SEQUENCE_FAILED;
    return et_add_values(sequencer, arrival, strip, error);
}

bool et_rows_place_themselves(const et_dump *dump)
{
    return !dump->flattens_rows && !dump->protocol.window && !et_names_pad(&dump->keys);
}

int64_t et_place_more_rows(et_sequencer *sequencer, const et_strip *last, uint32_t most, et_error *error)
{
    et_entries *output = &sequencer->output;
    if (!et_reserve(output, output->count + most))
        return et_fail_memory(error);
    et_entry *next = output->at + output->count;
    const et_entry model = next[-1];
    int64_t advance = model.segment.pos - next[-2].segment.pos;
    ET_ASSERT(advance > 0);
    uint32_t count =
        (uint32_t)ET_MIN((int64_t)most, (ET_MOST_POS - et_segment_end(&model.segment)) / advance);
    for (uint32_t i = 1; i <= count; i++, next++) {
        *next = model;
        next->segment.pos += i * advance;
        next->segment.cell += i * last->count;
    }
    output->count += count;
    if (last->start == ET_START_BY_STRIDE)
        sequencer->next_pos += count * advance;
    et_zeros_take_plain_rows(&sequencer->zeros, count, last->count);
    return count;
}
