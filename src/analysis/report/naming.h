/* The names of a leaderboard's rows. */
#ifndef ET_ANALYSIS_REPORT_NAMING_H
#define ET_ANALYSIS_REPORT_NAMING_H

#include "analysis/report/entrant.h"

/* For each contender, the first of these that no other has: its model's name, the words that its runs' names
 * start with, and its first run's name. NULL when memory is short. */
et_name *et_name_contenders(const et_roster *roster, et_arena *arena);

#endif
