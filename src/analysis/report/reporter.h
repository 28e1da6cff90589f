/* Making a report. */
#ifndef ET_ANALYSIS_REPORT_REPORTER_H
#define ET_ANALYSIS_REPORT_REPORTER_H

#include "analysis/report/report.h"

/* Runs the scan. The report's lists lie in the arena. */
int et_make_report(et_full_report *report, et_scan *scan, const et_name *names,
                   const et_split_options *options, et_pairing pairing, et_arena *arena, et_error *error);

#endif
