#include "analysis/common/nearest.h"

#include "base/kernels.h"

bool et_nearest_make(et_arena *arena, const et_frame *frame, double missing, et_nearest *nearest)
{
    double *room = et_arena_take(arena, 2 * (size_t)frame->length, sizeof *room);
    if (!room)
        return false;
    *nearest = (et_nearest){room, room + frame->length};
    et_nearest_clear(*nearest, frame, missing);
    return true;
}

void et_nearest_clear(et_nearest nearest, const et_frame *frame, double missing)
{
    et_fill(nearest.losses, missing, frame->length);
    et_fill(nearest.contexts, 0, frame->length);
}

static inline void paint(double *restrict losses, double *restrict contexts, const et_segment *part)
{
    const double *from = et_losses(part);
    double first = part->context, step = part->step;
    for (int i = 0, count = (int)part->count; i < count; i++) {
        double context = first + step * i, old_loss = losses[i], loss = from[i], old = contexts[i];
        losses[i] = context > old ? loss : old_loss;
        contexts[i] = context > old ? context : old;
    }
}

ET_VECTORISED
void et_nearest_add(et_nearest nearest, const et_frame *frame, et_segments scores, int64_t least,
                    int64_t most)
{
    for (size_t i = 0; i < scores.count; i++) {
        et_segment part = et_segment_within(&scores.at[i], least, most);
        if (part.count)
            paint(nearest.losses + (part.pos - frame->pos), nearest.contexts + (part.pos - frame->pos),
                  &part);
    }
}
