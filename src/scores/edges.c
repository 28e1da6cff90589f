#include "scores/edges.h"

#include "scores/pads.h"
#include "scores/placement.h"
#include "scores/values.h"

int et_ask_for_restart(et_sequencer *sequencer, int pos_offset)
{
    sequencer->better_pos_offset = pos_offset;
    return ET_SEQUENCE_RESTARTS;
}

bool et_is_left_padding(et_sequencer *sequencer, const et_strip *strip, bool holds_first_input)
{
    et_left_edge *left = &sequencer->left;
    if (left->is_passed)
        return false;
    bool is_hidden = strip->kind == ET_STRIP_HIDDEN || strip->flags & ET_FOLLOWS_HIDDEN;
    if (strip->kind == ET_STRIP_PADDING || (is_hidden && sequencer->dump->keys.left == ET_LEFT_PADDING))
        return true;
    left->is_passed = !is_hidden;
    left->is_ambiguous |= is_hidden && strip->count > holds_first_input;
    return false;
}

int et_refuse_bare_mask(const et_arrival *arrival, et_error *error)
{
    const char *name = arrival->file->info.source[ET_FIELD_MASK];
    et_fail(error, "'%s' hides the left of the row or document, which could be padding or context",
            *name ? name : "mask");
    return et_remedy(error,
                     "add left=padding if the model did not see those tokens, or left=context if it did");
}

void et_take_off_first_input(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip)
{
    sequencer->counts.unscored++;
    sequencer->has_met_first_input = true;
    sequencer->zeros.follows_first_input = true;
    et_take_off(arrival, strip, 1);
}

int et_skip_cells(et_sequencer *sequencer, uint64_t count, uint64_t counted, et_error *error)
{
    sequencer->counts.skipped += count;
    return et_pass_positions(sequencer, counted, error);
}

static int add_faulty(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                      et_error *error)
{
    bool is_counted = strip->pos == ET_POS_NEXT;
    if (strip->kind != ET_STRIP_WRONG_SIGN && sequencer->dump->keys.invalid == ET_INVALID_SKIP)
        return et_skip_cells(sequencer, strip->count, is_counted ? strip->count : 0, error);
    int64_t pos = is_counted ? et_first_pos(sequencer, strip) : strip->pos + sequencer->dump->pos_offset;
    return strip->kind == ET_STRIP_NULL ? et_refuse_null(pos, error)
                                        : et_refuse_value(arrival->batch, strip, pos, error);
}

int et_pass_dropped_zeros(et_sequencer *sequencer, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    uint64_t count = sequencer->dropped_zeros;
    if (!count)
        return 0;
    sequencer->dropped_zeros = 0;
    /* A tool's loop masks the part of each window that is only context, and its protocol counts only the
     * rest. */
    uint64_t overlap = dump->preset && dump->protocol.window ? (uint64_t)dump->protocol.later_least - 1 : 0;
    return et_pass_positions(sequencer, count >= overlap ? count - overlap : count, error);
}

int et_add_values(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    int pos_offset = sequencer->dump->pos_offset;
    if (!strip->count)
        return ET_SEQUENCE_GOES_ON;
    if (strip->kind == ET_STRIP_ZEROS) {
        sequencer->counts.masked += strip->count;
        sequencer->dropped_zeros += strip->pos == ET_POS_NEXT ? strip->count : 0;
        return ET_SEQUENCE_GOES_ON;
    }
    if (et_pass_dropped_zeros(sequencer, error))
        return ET_SEQUENCE_FAILED;
    if (strip->kind != ET_STRIP_SCORES)
        return add_faulty(sequencer, arrival, strip, error);
    if (strip->pos != ET_POS_NEXT) {
        if (!strip->pos && !pos_offset && !sequencer->has_met_first_input)
            return et_ask_for_restart(sequencer, 1);
        strip->pos += pos_offset;
        if (strip->pos < 1) {
            et_fail(error, "a document's first token has a score here, and is unscored elsewhere");
            return et_remedy(error, "count positions the same way throughout, with 0 for the first input");
        }
    }
    if (et_zeros_take_strip(&sequencer->zeros, strip, arrival->first_row, error))
        return ET_SEQUENCE_FAILED;
    uint32_t pads =
        et_names_pad(&sequencer->dump->keys) ? et_count_doubtful_pads(sequencer, arrival, strip) : 0;
    return et_place_scores(sequencer, arrival, strip, pads, error);
}

bool et_is_at_position_0(const et_sequencer *sequencer, const et_strip *strip)
{
    return !strip->pos && !sequencer->dump->pos_offset;
}
