#include "analysis/reach/stacks.h"

#include "base/kernels.h"

static bool is_later(const et_segment *segment, int64_t shift)
{
    return segment->pos - shift > segment->context;
}

static bool fits_on(const et_stack *stack, const et_segment *next, int64_t shift)
{
    const et_segment *first = stack->layers;
    bool has_same_contexts =
        next->context == first->context && next->count == first->count && next->step == first->step;
    return has_same_contexts && is_later(next, shift) == stack->is_later;
}

ET_VECTORISED
static void add_layers(const et_stack *stack, double *restrict losses, double *restrict squares)
{
    size_t count = stack->layers->count;
    const double *layer = et_losses(stack->layers);
    for (size_t i = 0; i < count; i++) {
        losses[i] = layer[i];
        squares[i] = layer[i] * layer[i];
    }
    for (size_t place = 1; place < stack->height; place++) {
        layer = et_losses(&stack->layers[place]);
        for (size_t i = 0; i < count; i++) {
            losses[i] += layer[i];
            squares[i] += layer[i] * layer[i];
        }
    }
}

static bool total_stack(et_arena *arena, et_stack *stack)
{
    stack->losses = et_losses(stack->layers);
    if (stack->height == 1)
        return true;
    double *losses = et_arena_take(arena, stack->layers->count, sizeof *losses);
    double *squares = et_arena_take(arena, stack->layers->count, sizeof *squares);
    if (!losses || !squares)
        return false;
    add_layers(stack, losses, squares);
    stack->losses = losses;
    stack->squares = squares;
    return true;
}

bool et_stack_up(et_arena *arena, et_segments scores, int64_t shift, et_stacks *stacks)
{
    for (size_t first = 0; first < scores.count;) {
        et_stack *stack = &stacks->at[stacks->count++];
        *stack = (et_stack){&scores.at[first], .height = 1, .is_later = is_later(&scores.at[first], shift)};
        while (first + stack->height < scores.count && fits_on(stack, &stack->layers[stack->height], shift))
            stack->height++;
        if (!total_stack(arena, stack))
            return false;
        first += stack->height;
    }
    return true;
}

double et_sum_of_squares(const et_stack *stack, size_t offset, size_t count)
{
    if (stack->squares)
        return et_sum(stack->squares + offset, count);
    return et_dot(stack->losses + offset, stack->losses + offset, count);
}
