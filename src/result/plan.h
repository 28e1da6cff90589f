/* The runs that give a measured split, as a table and an instruction. */
#ifndef ET_RESULT_PLAN_H
#define ET_RESULT_PLAN_H

#include "analysis/split/plan.h"
#include "result/result.h"

et_result *et_present_plan(const et_study_plan *plan);

typedef struct et_named_need {
    const char *name;
    et_need need;
} et_named_need;

/* Adds to a plan what its pilot shows. */
void et_add_needs(et_result *result, const et_named_need *needs, size_t count, double width);

#endif
