/* How far back one model's context lowers its loss. docs/evidence.md defines the figures. */
#ifndef ET_ANALYSIS_REACH_REACH_H
#define ET_ANALYSIS_REACH_REACH_H

#include "analysis/reach/fixed.h"
#include "analysis/reach/law.h"
#include "analysis/reach/rises.h"
#include "scan/scan.h"

typedef struct et_model_reach {
    et_accumulator base;
    et_dump_list dumps;
    double confidence;
    int64_t train_length; /* the least that a dump states; 0 if unknown */
    int64_t largest;      /* context */
    et_fixed_curve fixed;
    et_estimate effective_context;
    et_rises rises;
    et_estimate in_context, in_context_smoothed;
    et_reach_law law;
} et_model_reach;

/* The dumps are those of one model (analysis/common/models.h), and their list must outlive the result. */
const et_model_reach *et_add_reach(et_scan *scan, et_dump_list dumps, double confidence, et_error *error);

#endif
