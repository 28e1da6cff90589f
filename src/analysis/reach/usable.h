/* The scores that stand for a model at their contexts. They are all that its runs have, unless the user chose
 * a protocol or the model's prefix losses depend on the window's length. */
#ifndef ET_ANALYSIS_REACH_USABLE_H
#define ET_ANALYSIS_REACH_USABLE_H

#include "analysis/common/nearest.h"
#include "analysis/reach/stacks.h"
#include "scan/accumulator.h"

/* A perplexity 1% higher, in nats. */
#define ET_ONE_PERCENT 0.009950330853168083

/* Those of one frame. */
typedef struct et_usable {
    const et_accumulator *model;
    const et_frame *frame;
    size_t run_count;
    et_segments *runs; /* the scores of each */
    et_stacks stacks;  /* of all the runs */
    int64_t largest;   /* context; at least 1 */
    bool may_repeat;   /* whether a token may have more than one score */
} et_usable;

/* These two return false when memory is short. */
bool et_find_usable(const et_accumulator *model, et_arena *arena, const et_frame *frame, et_usable *usable);

/* Keeps one score of a token from each run: the one that the run means. It leaves no stacks. */
bool et_once_a_run(const et_usable *usable, et_arena *arena, et_usable *once);

/* et_nearest_add for every run. */
void et_add_usable(et_nearest nearest, const et_usable *usable, int64_t least, int64_t most);

#endif
