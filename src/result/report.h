/* A report as one result with a section for each analysis. */
#ifndef ET_RESULT_REPORT_H
#define ET_RESULT_REPORT_H

#include "analysis/report/report.h"
#include "result/result.h"
#include "scan/checksums.h"

/* It has every section that applies, and the reason for each that does not. */
et_result *et_present_report(const et_full_report *report, const et_name *names);

/* What it takes to make the report again. command may be NULL. */
void et_show_provenance(et_result *result, const et_roster *roster, const et_checksums *checksums,
                        const char *command);

#endif
