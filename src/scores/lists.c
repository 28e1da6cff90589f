#include "scores/lists.h"

#include "scores/edges.h"
#include "scores/placement.h"

#include <math.h>

/* Whether the first cell of a strip of NaN is a token that nothing predicts. */
static bool starts_with_first_input(const et_sequencer *sequencer, const et_strip *strip, bool is_first)
{
    const et_dump *dump = sequencer->dump;
    if (strip->pos == ET_POS_NEXT)
        return is_first;
    int64_t pos = strip->pos + dump->pos_offset;
    if (pos == 0 || strip->flags & ET_BEGINS_LIST || (dump->info.gives_context && !strip->context))
        return true;
    return dump->protocol.window && et_protocol_next_scored(&dump->protocol, pos) != pos;
}

/* A file that opens with an unscored token at position 1 counts from 1. */
static bool counts_from_1(const et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip)
{
    const et_dump *dump = sequencer->dump;
    bool opens_dump = !arrival->shard && !arrival->first_row && !strip->first;
    return opens_dump && strip->pos == 1 && !dump->pos_offset && !dump->preset && !dump->info.is_response;
}

/* Whether the strip's first score was predicted from one input alone. */
static bool starts_with_first_score(const et_sequencer *sequencer, const et_strip *strip)
{
    const et_dump *dump = sequencer->dump;
    if (!strip->count || strip->kind != ET_STRIP_SCORES || dump->info.is_response)
        return false;
    if (dump->info.gives_context)
        return strip->context == 1;
    return strip->pos == ET_POS_NEXT ? sequencer->next_pos <= 1 : strip->pos + dump->pos_offset == 1;
}

static int take_off_leading_zeros(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip,
                                  et_error *error)
{
    uint32_t padding = et_leading_padding(&sequencer->zeros, strip);
    if (!padding)
        return 0;
    sequencer->counts.masked += padding;
    et_take_off(arrival, strip, padding);
    bool take_positions = sequencer->dump->keys.left == ET_LEFT_CONTEXT && strip->pos == ET_POS_NEXT;
    return take_positions ? et_pass_positions(sequencer, padding, error) : 0;
}

int et_add_to_list(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    bool is_first = !sequencer->has_begun;
    const double *first_value = &arrival->batch->loss.at[strip->first];
    bool holds_first_input = is_first && et_is_unscored(strip) && isnan(*first_value);
    if (et_is_left_padding(sequencer, strip, holds_first_input)) {
        sequencer->counts.masked += strip->count;
        return ET_SEQUENCE_GOES_ON;
    }
    sequencer->has_begun = true;
    if (is_first) {
        bool starts_with_zero = et_is_unscored(strip) ? *first_value == 0 : strip->leading_zeros;
        et_zeros_begin_row(&sequencer->zeros, starts_with_zero && !dump->info.is_response);
    }
    if (et_is_unscored(strip)) {
        sequencer->counts.masked += strip->count;
        return et_pass_positions(sequencer, strip->count - holds_first_input, error);
    }
    /* A table's perplexity is the same either way, so it is asked only where its contexts depend on it. */
    if (sequencer->left.is_ambiguous && (dump->info.layout == ET_LAYOUT_LIST || dump->protocol.window))
        return et_refuse_bare_mask(arrival, error);

    bool could_open = strip->pos <= 1 || dump->info.layout == ET_LAYOUT_LIST;
    bool is_opening = is_first && could_open && !dump->info.is_response && !dump->info.gives_context;
    /* Under left=context the first zero is a masked cell like the rest, as it is in a window. */
    bool may_hold_place = is_opening && dump->keys.left != ET_LEFT_CONTEXT;
    bool is_placeholder =
        et_is_placeholder(&sequencer->zeros, strip, may_hold_place, et_is_at_position_0(sequencer, strip));
    if (is_placeholder || strip->kind == ET_STRIP_NULL) {
        if (counts_from_1(sequencer, arrival, strip))
            return et_ask_for_restart(sequencer, -1);
        if (is_placeholder || starts_with_first_input(sequencer, strip, is_first))
            et_take_off_first_input(sequencer, arrival, strip);
    }
    if (take_off_leading_zeros(sequencer, arrival, strip, error))
        return ET_SEQUENCE_FAILED;
    if (starts_with_first_score(sequencer, strip))
        et_zeros_note_opening(&sequencer->zeros, strip);
    return et_add_values(sequencer, arrival, strip, error);
}
