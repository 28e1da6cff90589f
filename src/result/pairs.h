/* What is said of an exported table of paired tokens. */
#ifndef ET_RESULT_PAIRS_H
#define ET_RESULT_PAIRS_H

#include "analysis/split/split.h"
#include "result/runs.h"

et_result *et_present_pairs(const et_split *split, const et_name *names, bool has_text);

#endif
