/* Runs that are checkpoints of one training run, and their early and late loss by step. */
#ifndef ET_ANALYSIS_REPORT_CHECKPOINTS_H
#define ET_ANALYSIS_REPORT_CHECKPOINTS_H

#include "analysis/report/roster.h"

/* Sets each run's step and series, and the roster's count of checkpoints. */
int et_find_series(et_roster *roster, et_error *error);

/* The name of a checkpoint's series, such as "small/step*". */
et_name et_series_name(const et_entrant *run);

/* The section for a roster that has checkpoints. Reads the option "horizon". */
et_result *et_checkpoints(const et_roster *roster, et_error *error);

#endif
