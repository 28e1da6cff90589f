/* A leaderboard as a section of a report. */
#ifndef ET_RESULT_LEADERBOARD_LEADERBOARD_H
#define ET_RESULT_LEADERBOARD_LEADERBOARD_H

#include "analysis/report/leaderboard.h"
#include "result/result.h"

/* With leads, its wide table goes on the report's first screen. */
et_result *et_present_leaderboard(const et_leaderboard *board, bool leads);

#endif
