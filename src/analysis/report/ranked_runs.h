/* The runs by which the leaderboard ranks its contenders. */
#ifndef ET_ANALYSIS_REPORT_RANKED_RUNS_H
#define ET_ANALYSIS_REPORT_RANKED_RUNS_H

#include "analysis/report/competing.h"

/* Marks the fittest run of every seed, since a rank on only some seeds could name another winner. */
void et_choose_ranked(const et_roster *roster, int64_t horizon);

#endif
