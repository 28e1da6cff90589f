/* A leaderboard's one figure. */
#ifndef ET_RESULT_LEADERBOARD_FIGURE_H
#define ET_RESULT_LEADERBOARD_FIGURE_H

#include "analysis/report/leaderboard.h"
#include "result/result.h"

/* Lines over the windows. With one window, or more models than lines can tell apart, bars for the ranking. */
void et_draw_leaderboard(et_result *result, const et_leaderboard *board);

#endif
