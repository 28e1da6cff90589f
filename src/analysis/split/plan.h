/* The runs that give a measured split, and what each costs. */
#ifndef ET_ANALYSIS_SPLIT_PLAN_H
#define ET_ANALYSIS_SPLIT_PLAN_H

#include "analysis/split/terms.h"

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
    et_planned_run extra;  /* of the candidate, with all positions kept */
    et_planned_run sample; /* which may take the place of that */
    double cost, sampled_cost;
    int64_t cheaper_horizon; /* nearby, if this one's divisors force a much finer stride; else 0 */
} et_study_plan;

et_study_plan et_plan_study(et_plan_options options);

/* How much text would narrow one of a pilot's intervals to a wanted width. */
typedef struct et_need {
    et_estimate pilot;
    double tokens, documents;
    double sample_windows;
} et_need;

typedef struct et_pilot {
    double tokens, documents;
    int64_t horizon;
    double confidence;
} et_pilot;

/* A figure of the pilot, and what makes a study's interval wider than its standard error implies. */
typedef struct et_pilot_figure {
    et_estimate estimate;
    double bias;      /* of stand-ins, which more text does not reduce */
    bool is_lopsided; /* its interval is that of et_lopsided */
    bool is_exact;    /* the pilot has every score that a sample would only stand for */
} et_pilot_figure;

/* width is from low to high. The counts are NaN if the estimate has no interval, and infinite if no amount of
 * text would do. */
et_need et_find_need(et_pilot pilot, et_pilot_figure figure, double width);

#endif
