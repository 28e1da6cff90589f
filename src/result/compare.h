/* A comparison as tables, a figure and sentences. */
#ifndef ET_RESULT_COMPARE_H
#define ET_RESULT_COMPARE_H

#include "analysis/split/comparison.h"
#include "result/runs.h"

et_result *et_present_comparison(const et_comparison *comparison, const et_name *names);

#endif
