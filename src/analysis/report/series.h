/* Which runs form a series of checkpoints, by their step= or by a step number in their names. */
#ifndef ET_ANALYSIS_REPORT_SERIES_H
#define ET_ANALYSIS_REPORT_SERIES_H

#include "analysis/report/entrant.h"
#include "scores/names.h"

/* Sets each run's step and series, and the roster's count of checkpoints. */
int et_find_series(et_roster *roster, et_error *error);

/* The name of a checkpoint's series, such as "small/step*". */
et_name et_series_name(const et_entrant *run);

#endif
