/* Three or more runs: each one's split against the baseline, in one table. */
#ifndef ET_RESULT_RIVALS_H
#define ET_RESULT_RIVALS_H

#include "analysis/report/roster.h"
#include "analysis/split/comparison.h"
#include "result/result.h"

/* comparisons has a place for each dump. */
et_result *et_present_rivals(const et_roster *roster, const et_comparison *const *comparisons);

#endif
