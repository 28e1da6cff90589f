#include "analysis/split/halves.h"

#include "analysis/common/protocol.h"

et_protocol et_protocol_lent(const et_run *lender, const et_run *other)
{
    et_run_protocol own = et_protocol_of(lender);
    if (own.is_whole_prefix)
        return et_protocol_plain(ET_WINDOW_FULL, ET_WINDOW_FULL);
    if (et_is_same_protocol(own, et_protocol_of(other)))
        return (et_protocol){0};
    return et_protocol_plain(own.window, own.stride);
}

/* The scores from pos on whose contexts all rise, or all stay the same, and do not pass most. */
static et_segment next_blank(const et_segment *scores, int64_t pos, int64_t shift,
                             const et_protocol *protocol, int64_t most)
{
    int64_t left = et_segment_end(scores) - pos, count = left, context = et_context_at(scores, pos);
    int step = scores->step;
    if (protocol->window)
        context = et_protocol_context(protocol, pos - shift, &count, &step);
    if (context > most) {
        context = most;
        step = 0;
    }
    if (step)
        count = ET_MIN(count, most - context + 1);
    return (et_segment){.pos = pos,
                        .count = (uint32_t)ET_MIN(count, left),
                        .context = (uint32_t)context,
                        .step = (uint16_t)step};
}

bool et_blank_scores(et_arena *arena, const et_frame *frame, const et_scores *scores,
                     const et_protocol *protocol, int64_t most, et_segments *blank)
{
    static double zeros[ET_FRAME_LENGTH]; /* never written */
    static const et_batch batch = {.loss = {.at = zeros}};
    et_segment *list = et_arena_take(arena, frame->length, sizeof *list);
    *blank = (et_segments){list, 0};
    for (size_t i = 0; list && i < scores->selected.count; i++) {
        const et_segment *own = &scores->selected.at[i];
        for (int64_t pos = own->pos; pos < et_segment_end(own); pos += list[blank->count++].count) {
            list[blank->count] = next_blank(own, pos, scores->shift, protocol, most);
            list[blank->count].batch = &batch;
        }
    }
    return list;
}

bool et_look_up_half(et_arena *arena, const et_lookup *sides, const et_half *half, int64_t horizon,
                     et_lookup *lookup)
{
    size_t side = half->side, count = sides->run_count;
    et_frame *frame = et_arena_take(arena, 1, sizeof *frame);
    et_scores *dumps = et_arena_take(arena, count, sizeof *dumps);
    if (!frame || !dumps)
        return false;
    for (size_t run = 0; run < count; run++) {
        bool is_of_side = sides->roles[run].model == (side ? ET_OF_CANDIDATE : ET_OF_BASELINE);
        dumps[run] = is_of_side ? sides->frame->dumps[run] : (et_scores){0};
    }
    /* Capped contexts ask nothing of the blank side. On the baseline's tokens they are its own, so that the
     * candidate's terms are 0. */
    et_protocol protocol = side ? half->protocol : (et_protocol){0};
    if (!et_blank_scores(arena, sides->frame, &dumps[side], &protocol, horizon, &dumps[!side].selected))
        return false;
    *frame = *sides->frame;
    frame->dumps = dumps;
    return et_look_up(arena, frame, sides->roles, count, lookup);
}
