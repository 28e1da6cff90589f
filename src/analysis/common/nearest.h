/* Each token of a frame at its largest context in a range. */
#ifndef ET_ANALYSIS_COMMON_NEAREST_H
#define ET_ANALYSIS_COMMON_NEAREST_H

#include "scan/scan.h"

/* Both arrays have the frame's length, and are 0 for a token with no score in the range. */
typedef struct et_nearest {
    double *losses, *contexts;
} et_nearest;

/* False when memory is short. */
bool et_nearest_make(et_arena *arena, const et_frame *frame, et_nearest *nearest);
void et_nearest_clear(et_nearest nearest, const et_frame *frame);

/* Of two scores at one context, the one that was added first stays. */
void et_nearest_add(et_nearest nearest, const et_frame *frame, et_segments scores, int64_t least,
                    int64_t most);

#endif
