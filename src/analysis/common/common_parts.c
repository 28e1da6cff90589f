#include "analysis/common/common_parts.h"

#include "base/assert.h"

int et_use_common_text(et_common_parts *parts, et_accumulator *accumulator, size_t count, et_error *error)
{
    size_t numbers[ET_MOST_DUMPS_READ];
    ET_ASSERT(count <= ET_LENGTH(numbers));
    for (size_t run = 0; run < count; run++) {
        numbers[run] = accumulator->runs[run].number;
        accumulator->runs[run].wants |= ET_FIELD_BIT(ET_FIELD_BYTES);
    }
    /* The run with more tokens has frames to itself, and they belong to their document's group. */
    accumulator->required_runs = 0;
    parts->text = et_add_common_text(accumulator->scan, (et_dump_list){numbers, count}, error);
    return parts->text ? et_scan_rely_on(accumulator, &parts->text->base, error) : -1;
}

static bool has_blocks(const et_common_parts *parts)
{
    return parts->knows_text && parts->text->has_blocks;
}

void et_plan_common_parts(et_common_parts *parts)
{
    parts->knows_text = parts->text && parts->text->base.stage == ET_DONE;
    if (!has_blocks(parts))
        return;
    et_tally_free(&parts->tally);
    parts->units = (et_units){0};
    /* Each block is filed as if it were one token of a document. */
    for (size_t block = 0; block < ET_MOST_BLOCKS; block++)
        parts->block_units[block] = et_unit_for(&parts->units, 0, (int64_t)block + 1);
}

/* Narrows the frame to the positions from `from` up to end. False when memory is short. */
static bool crop(et_arena *arena, et_frame *frame, size_t dump_count, int64_t from, int64_t end)
{
    if (from == frame->pos && end == frame->pos + frame->length)
        return true;
    et_scores *dumps = et_arena_take(arena, dump_count, sizeof *dumps);
    for (size_t i = 0; dumps && i < dump_count; i++) {
        dumps[i] = frame->dumps[i];
        if (!et_crop_scores(arena, &dumps[i], from, end))
            return false;
    }
    frame->dumps = dumps;
    frame->pos = from;
    frame->length = (uint32_t)(end - from);
    return dumps;
}

static et_token_range range_of_block(const et_common_text *text, size_t run, size_t block)
{
    const uint32_t *starts = text->runs[run].block_starts;
    return (et_token_range){block ? starts[block - 1] : 0,
                            block + 1 < ET_MOST_BLOCKS ? starts[block] : UINT32_MAX};
}

int et_add_common_parts(const et_common_parts *parts, const et_accumulator *self, et_work *work,
                        const et_frame *frame, et_part_adder *add, et_error *error)
{
    const et_common_text *text = parts->text;
    size_t block_count = has_blocks(parts) ? ET_MOST_BLOCKS : 1;
    for (size_t run = 0; run < text->base.run_count; run++) {
        et_token_range common =
            parts->knows_text ? et_common_range(text, frame->doc_key, run) : ET_EVERY_TOKEN;
        int64_t shift = frame->dumps[run].shift;
        for (size_t block = 0; block < block_count && frame->dumps[run].selected.count; block++) {
            et_token_range range = has_blocks(parts) ? range_of_block(text, run, block) : ET_EVERY_TOKEN;
            int64_t from = ET_MAX(frame->pos, ET_MAX(common.from, range.from) + shift);
            int64_t end = ET_MIN(frame->pos + frame->length, ET_MIN(common.end, range.end) + shift);
            if (from >= end)
                continue;
            et_arena before = *work->arena;
            et_common_part part = {run, *frame, frame};
            if (has_blocks(parts))
                part.frame.unit = parts->block_units[block];
            if (!crop(work->arena, &part.frame, self->run_count, from, end))
                return et_fail_memory(error);
            if (add(self, work, &part, error))
                return -1;
            et_arena_rewind(work->arena, before);
        }
    }
    return 0;
}

et_next_step et_merge_common_parts(et_common_parts *parts, et_work *work, et_error *error)
{
    if (has_blocks(parts) && !et_tally_add(&parts->tally, &parts->units, &work->group_sums))
        return et_fail_memory(error);
    return ET_GO_ON;
}

et_next_step et_finish_common_parts(et_common_parts *parts, et_accumulator *self, et_error *error)
{
    const et_common_text *text = parts->text;
    if (has_blocks(parts)) {
        et_groups_free(&self->groups);
        return et_tally_groups(&parts->tally, &parts->units, &self->groups) ? ET_GO_ON
                                                                            : et_fail_memory(error);
    }
    if (!text || parts->knows_text)
        return ET_GO_ON;
    bool must_wait =
        self->is_whole ? text->base.stage != ET_DONE || text->uneven.count : text->expects_second_pass;
    if (must_wait && et_scan_wait_for(self, &text->base, error))
        return ET_REFUSE;
    return must_wait && self->is_whole ? ET_PLAN_AGAIN : ET_GO_ON;
}

void et_release_common_parts(et_common_parts *parts)
{
    et_tally_free(&parts->tally);
}
