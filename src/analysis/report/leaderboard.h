/* A report's models side by side: their losses by protocol, their ranks at equal context, and each one's gain
 * from its longest window. */
#ifndef ET_ANALYSIS_REPORT_LEADERBOARD_H
#define ET_ANALYSIS_REPORT_LEADERBOARD_H

#include "analysis/report/cells.h"
#include "analysis/report/queue.h"
#include "analysis/report/ranks.h"

typedef struct et_board_row {
    const char *name;
    const et_entrant *first; /* of its runs */
    size_t seeds;
    const et_board_cell *cells; /* one for each column */
    const et_rank *rank;        /* NULL if it shares no token and context with the others */
    const et_comparison *gain;  /* NULL if it has one window. It may have been refused */
    et_board_column gain_from, gain_to;
} et_board_row;

typedef struct et_leaderboard {
    /* Set by et_add_leaderboard. */
    const et_ranks *ranks;       /* NULL if the report has no leaderboard */
    const et_comparison **gains; /* for each contender */

    /* Set by et_finish_leaderboard. */
    et_board_table table;
    size_t row_count;
    et_board_row *rows;    /* by rank, and then those that have none */
    int64_t equal_context; /* the longest that the ranks rest on */
    bool ranks_slide;      /* for some run, so that they rest on few early tokens */
} et_leaderboard;

/* Adds the ranks and the gains for a roster that has contenders. The board's lists lie in the arena. */
int et_add_leaderboard(et_leaderboard *board, const et_roster *roster, const et_split_options *options,
                       et_pass_queue *queue, et_arena *arena, et_error *error);

/* When those are over, and the sources too. False when memory is short. */
bool et_finish_leaderboard(et_leaderboard *board, const et_roster *roster, et_cell_sources sources,
                           et_arena *arena);

#endif
