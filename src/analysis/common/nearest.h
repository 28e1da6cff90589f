/* Each token of a frame at its largest context in a range: the score that is nearest the range's top. */
#ifndef ET_ANALYSIS_COMMON_NEAREST_H
#define ET_ANALYSIS_COMMON_NEAREST_H

#include "scan/frame.h"

/* Both arrays have the frame's length. A token with no score in the range has context 0. */
typedef struct et_nearest {
    double *losses, *contexts;
} et_nearest;

/* missing is the loss of a token with no score: NaN to spoil any sum that it enters, or 0 to leave it out.
 * False when memory is short. */
bool et_nearest_make(et_arena *arena, const et_frame *frame, double missing, et_nearest *nearest);

/* Of two scores at one context, the one that was added first stays. */
void et_nearest_add(et_nearest nearest, const et_frame *frame, et_segments scores, int64_t least,
                    int64_t most);

/* As et_nearest_make and then et_nearest_add, but most tokens are written once and never read. */
bool et_nearest_of(et_arena *arena, const et_frame *frame, double missing, et_segments scores, int64_t least,
                   int64_t most, et_nearest *nearest);

/* The least context that may stand for a horizon. */
static inline int64_t et_least_stand_in(int64_t horizon)
{
    return horizon * 7 / 8 + 1;
}

#endif
