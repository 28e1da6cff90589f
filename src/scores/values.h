/* Telling scores from values that cannot be scores. */
#ifndef ET_SCORES_VALUES_H
#define ET_SCORES_VALUES_H

#include "scores/batch.h"

/* Gives NaN, invalid values and those of the wrong sign strips of their own. Whether they are faults depends
 * on where they lie, which is for the sequencer to find. Zeros get strips too if the keys drop them. False
 * when memory is short. */
bool et_sort_out_values(et_batch *batch, const et_keys *keys, const et_sentinels *sentinels);

/* Explains why the first cell of an invalid strip, or of one with the wrong sign, is no score. pos is that
 * cell's. Returns -1. */
int et_refuse_value(const et_batch *batch, const et_strip *strip, int64_t pos, et_error *error);

int et_refuse_null(int64_t pos, et_error *error);

#endif
