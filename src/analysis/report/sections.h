/* The sections of a report: each analysis, on the runs that it suits. */
#ifndef ET_ANALYSIS_REPORT_SECTIONS_H
#define ET_ANALYSIS_REPORT_SECTIONS_H

#include "analysis/report/roster.h"

/* Adds every section that applies, and the reason for each that does not. */
int et_add_sections(et_result *result, et_dump *const *dumps, const et_name *names, size_t count,
                    const et_options *options, et_error *error);

/* The split of each main run against the baseline, in one table. */
et_result *et_rivals(const et_roster *roster, et_error *error);
size_t et_count_rivals(const et_roster *roster);

#endif
