/* What a split could not show, what it assumes, and the runs that would supply the rest. */
#ifndef ET_RESULT_SPLIT_LIMITS_H
#define ET_RESULT_SPLIT_LIMITS_H

#include "analysis/split/split.h"
#include "result/result.h"

/* terms are the split's own, or their mean over seeds. */
void et_say_limits(et_result *result, const et_split *split, const et_terms *terms, const et_name *names);

/* The table "needed". */
void et_add_advice(et_result *result, const et_split *split, const et_terms *terms);

#endif
