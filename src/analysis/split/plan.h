/* The runs that give a measured split, and what each costs. */
#ifndef ET_ANALYSIS_SPLIT_PLAN_H
#define ET_ANALYSIS_SPLIT_PLAN_H

#include <stdint.h>

typedef struct et_plan_options {
    int64_t window, horizon; /* the window is the longer */
    int64_t tokens;          /* of the text; 0 if that is not known */
} et_plan_options;

typedef struct et_planned_run {
    int64_t window, stride;
    double windows, positions; /* that are computed; NaN if the text's length is not known */
    double cost;               /* the positions, as a multiple of that length */
} et_planned_run;

typedef struct et_study_plan {
    et_planned_run baseline, candidate;
    et_planned_run extra; /* of the candidate, with all positions kept */
    double cost;
    int64_t cheaper_horizon; /* nearby, if this one's divisors force a much finer stride; else 0 */
} et_study_plan;

et_study_plan et_plan_study(et_plan_options options);

#endif
