/* The runs between which the leaderboard takes a contender's gain from a longer window. */
#ifndef ET_ANALYSIS_REPORT_GAIN_RUNS_H
#define ET_ANALYSIS_REPORT_GAIN_RUNS_H

#include "analysis/report/competing.h"

bool et_has_gain(const et_roster *roster, size_t contender);

/* Marks both ends, for each seed that has them. The gain starts at the window nearest the horizon, unless
 * that is the longest. */
void et_choose_gain(const et_roster *roster, size_t contender, int64_t horizon);

#endif
