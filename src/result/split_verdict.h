/* A split in plain English, never firmer than its intervals. */
#ifndef ET_RESULT_SPLIT_VERDICT_H
#define ET_RESULT_SPLIT_VERDICT_H

#include "analysis/split/split.h"
#include "result/result.h"

/* The verdict's sentences on the total and on the terms. */
void et_say_split(et_result *result, const char *baseline, const char *candidate, const et_terms *terms);

/* Why the split was not tested, what it assumes, and the runs that would measure the rest. terms are the
 * split's own, or their mean over seeds. */
void et_say_limits(et_result *result, const et_split *split, const et_terms *terms, const et_name *names);

#endif
