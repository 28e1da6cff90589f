#include "analysis/reach/usable.h"

static bool stack_runs(et_arena *arena, et_usable *usable)
{
    size_t segments = 0;
    for (size_t run = 0; run < usable->run_count; run++)
        segments += usable->runs[run].count;
    if (!(usable->stacks.at = et_arena_take(arena, segments, sizeof(et_stack))))
        return false;
    for (size_t run = 0; run < usable->run_count; run++)
        if (!et_stack_up(arena, usable->runs[run], usable->frame->dumps[run].shift, &usable->stacks))
            return false;
    return true;
}

bool et_find_usable(const et_accumulator *model, et_arena *arena, const et_frame *frame, et_usable *usable)
{
    *usable = (et_usable){.model = model, .frame = frame, .run_count = model->run_count, .largest = 1};
    if (!(usable->runs = et_arena_take(arena, model->run_count, sizeof *usable->runs)))
        return false;
    for (size_t run = 0; run < model->run_count; run++) {
        const et_dump *dump = model->runs[run].dump;
        bool is_narrowed = dump->keys.at_window || dump->metadata.prefixes == ET_PREFIXES_NO;
        et_segments scores = is_narrowed ? frame->dumps[run].selected : frame->dumps[run].all;
        for (size_t i = 0; i < scores.count; i++)
            usable->largest = ET_MAX(usable->largest, et_last_context(&scores.at[i]));
        usable->runs[run] = scores;
    }
    usable->may_repeat =
        model->run_count > 1 || et_count_scores(usable->runs[0]) > et_count_scores(frame->dumps[0].largest);
    return stack_runs(arena, usable);
}

bool et_once_a_run(const et_usable *usable, et_arena *arena, et_usable *once)
{
    *once = *usable;
    once->stacks = (et_stacks){0};
    if (!(once->runs = et_arena_take(arena, usable->run_count, sizeof *once->runs)))
        return false;
    for (size_t run = 0; run < usable->run_count; run++) {
        const et_scores *scores = &usable->frame->dumps[run];
        once->runs[run] = usable->model->runs[run].dump->keys.at_all ? scores->largest : scores->selected;
    }
    return true;
}

void et_add_usable(et_nearest nearest, const et_usable *usable, int64_t least, int64_t most)
{
    for (size_t run = 0; run < usable->run_count; run++)
        et_nearest_add(nearest, usable->frame, usable->runs[run], least, most);
}
