/* What was understood of each dump, every finding, and whether the dumps pair. */
#ifndef ET_RESULT_CHECK_H
#define ET_RESULT_CHECK_H

#include "analysis/check.h"
#include "result/runs.h"

et_result *et_present_check(const et_checked_run *const *runs, size_t run_count, const et_checked_pair *pairs,
                            size_t pair_count, const et_name *names);

#endif
