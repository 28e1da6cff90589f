/* The runs that give a measured split, as a table and an instruction. */
#ifndef ET_RESULT_PLAN_H
#define ET_RESULT_PLAN_H

#include "analysis/split/plan.h"
#include "result/result.h"

et_result *et_present_plan(const et_study_plan *plan);

#endif
