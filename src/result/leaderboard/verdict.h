/* What a leaderboard shows, in sentences. */
#ifndef ET_RESULT_LEADERBOARD_VERDICT_H
#define ET_RESULT_LEADERBOARD_VERDICT_H

#include "analysis/report/leaderboard.h"
#include "result/result.h"

/* Who leads at equal context, who gains and who loses from a longer window, and what does not compare. */
void et_say_leaderboard(et_result *result, const et_leaderboard *board);

#endif
