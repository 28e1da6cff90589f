/* The dumps that a report's splits get beside their two main runs. */
#ifndef ET_ANALYSIS_REPORT_FURTHER_H
#define ET_ANALYSIS_REPORT_FURTHER_H

#include "analysis/report/roster.h"

/* These write dumps' numbers into room, which has space for all, and return how many. */

/* The other runs on the text of two runs' models, as given. Unless takes_all, a model with many gives the few
 * that best serve the horizon, or the work for all pairs would grow with the square of their number. */
size_t et_choose_further(const et_roster *roster, const et_entrant *first, const et_entrant *second,
                         int64_t horizon, bool takes_all, size_t *room);

/* The baseline, the rival, and the other runs on their text of their models and of those models' seeds. Only
 * the candidate gets all of those. */
size_t et_choose_compared(const et_roster *roster, const et_entrant *rival, int64_t horizon, size_t *room);

#endif
