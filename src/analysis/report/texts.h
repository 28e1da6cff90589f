/* Which of a report's runs are on the baseline's text, and the unit in which they compare. */
#ifndef ET_ANALYSIS_REPORT_TEXTS_H
#define ET_ANALYSIS_REPORT_TEXTS_H

#include "analysis/report/entrant.h"

/* Checks each run's tokens against the baseline's, as far as the scan has read, and fails if one is out of
 * step. If some have other tokens, it reads the dumps through to see whether they have the same bytes. */
int et_compare_texts(et_roster *roster, et_scan *scan, et_error *error);

#endif
