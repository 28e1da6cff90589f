#include "analysis/common/nearest.h"

#include "base/kernels.h"

static void blank(et_nearest nearest, size_t first, size_t end, double missing)
{
    et_fill(nearest.losses + first, missing, end - first);
    et_fill(nearest.contexts + first, 0, end - first);
}

bool et_nearest_make(et_arena *arena, const et_frame *frame, double missing, et_nearest *nearest)
{
    return et_nearest_of(arena, frame, missing, (et_segments){0}, 0, 0, nearest);
}

/* Gives the tokens those of a part's first scores that have a larger context than their own. */
static inline void paint(double *restrict losses, double *restrict contexts, const et_segment *part,
                         int count)
{
    const double *from = et_losses(part);
    double first = part->context, step = part->step;
    for (int i = 0; i < count; i++) {
        double context = first + step * i, old_loss = losses[i], loss = from[i], old = contexts[i];
        losses[i] = context > old ? loss : old_loss;
        contexts[i] = context > old ? context : old;
    }
}

/* Gives the tokens a part's scores from the one at index i on, whatever they had. Parts are often only eight
 * long, for which the compiler's own vector loop would take longer to start than to run. */
static inline void copy(double *losses, double *contexts, const et_segment *part, size_t i)
{
    const double *from = et_losses(part);
    double step = part->step, context = part->context + step * (double)(int64_t)i;
    et_eight eight_contexts = (et_eight){0, 1, 2, 3, 4, 5, 6, 7} * step + context;
    for (; i + 8 <= part->count; i += 8) {
        *(et_eight *)(losses + i) = *(const et_eight *)(from + i);
        *(et_eight *)(contexts + i) = eight_contexts;
        eight_contexts += 8 * step;
    }
    for (; i < part->count; i++) {
        losses[i] = from[i];
        contexts[i] = part->context + step * (double)(int64_t)i;
    }
}

/* Only the first `written` tokens have been given anything, even the blank. Returns how many then have. */
ET_VECTORISED
static size_t add_scores(et_nearest nearest, size_t written, double missing, int64_t frame_pos,
                         et_segments scores, int64_t least, int64_t most)
{
    for (size_t i = 0; i < scores.count; i++) {
        et_segment part = et_segment_within(&scores.at[i], least, most);
        if (!part.count)
            continue;
        size_t first = (size_t)(part.pos - frame_pos), overlap = 0;
        if (first > written) {
            blank(nearest, written, first, missing);
        } else if (first < written) {
            overlap = ET_MIN(written - first, part.count);
            paint(nearest.losses + first, nearest.contexts + first, &part, (int)overlap);
        }
        copy(nearest.losses + first, nearest.contexts + first, &part, overlap);
        written = ET_MAX(written, first + part.count);
    }
    return written;
}

void et_nearest_add(et_nearest nearest, const et_frame *frame, et_segments scores, int64_t least,
                    int64_t most)
{
    add_scores(nearest, frame->length, 0, frame->pos, scores, least, most);
}

bool et_nearest_of(et_arena *arena, const et_frame *frame, double missing, et_segments scores, int64_t least,
                   int64_t most, et_nearest *nearest)
{
    nearest->losses = et_arena_take(arena, frame->length, sizeof(double));
    nearest->contexts = et_arena_take(arena, frame->length, sizeof(double));
    if (!nearest->losses || !nearest->contexts)
        return false;
    blank(*nearest, add_scores(*nearest, 0, missing, frame->pos, scores, least, most), frame->length,
          missing);
    return true;
}
