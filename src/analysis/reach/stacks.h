/* Stacks: segments that have the same contexts, as the windows of a sliding run do. Their losses are added
 * up by context first, so that each short range of context is then visited once for all of them. */
#ifndef ET_ANALYSIS_REACH_STACKS_H
#define ET_ANALYSIS_REACH_STACKS_H

#include "scan/frame.h"

typedef struct et_stack {
    const et_segment *layers;
    size_t height;
    bool is_later;         /* all lie outside their document's first window; or else none does */
    const double *losses;  /* totals, for each score of a layer */
    const double *squares; /* of the losses, likewise; NULL for a height of 1 */
} et_stack;

typedef struct et_stacks {
    et_stack *at;
    size_t count;
} et_stacks;

/* Appends those of one run's scores, to stacks that have room for one a segment. shift is that of et_scores.
 * False when memory is short. */
bool et_stack_up(et_arena *arena, et_segments scores, int64_t shift, et_stacks *stacks);

/* Over count scores of each layer, from offset. */
double et_sum_of_squares(const et_stack *stack, size_t offset, size_t count);

#endif
