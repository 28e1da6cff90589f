/* The table of models by evaluation window. `published` reads its CSV back (scores/published/wide.h). */
#ifndef ET_RESULT_LEADERBOARD_WIDE_H
#define ET_RESULT_LEADERBOARD_WIDE_H

#include "analysis/report/leaderboard.h"
#include "result/result.h"

et_table *et_add_wide_table(et_result *result, const et_leaderboard *board);

#endif
