/* A split in plain English, never firmer than its intervals. */
#ifndef ET_RESULT_SPLIT_VERDICT_H
#define ET_RESULT_SPLIT_VERDICT_H

#include "analysis/split/split.h"
#include "result/result.h"

/* The verdict's sentences on the total and on the terms. split adds the other order, and is NULL where the
 * terms are not those of one split. */
void et_say_split(et_result *result, const char *baseline, const char *candidate, const et_terms *terms,
                  const et_split *split);

#endif
