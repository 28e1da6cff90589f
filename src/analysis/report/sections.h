/* Which accumulators a report's roster calls for. */
#ifndef ET_ANALYSIS_REPORT_SECTIONS_H
#define ET_ANALYSIS_REPORT_SECTIONS_H

#include "analysis/report/making.h"

/* These add the checkpoints' section, and all the others. They replace any that an earlier roster had. */
int et_add_checkpoints(const et_report_making *self, et_error *error);
int et_add_sections(const et_report_making *self, et_error *error);

#endif
