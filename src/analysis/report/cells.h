/* The columns of a leaderboard's table, and each contender's cells in them. */
#ifndef ET_ANALYSIS_REPORT_CELLS_H
#define ET_ANALYSIS_REPORT_CELLS_H

#include "analysis/ppl.h"
#include "analysis/report/entrant.h"
#include "analysis/windows/windows.h"

/* A column of the table. Its window is ET_WINDOW_FULL for runs that were asked for none. */
typedef struct et_board_column {
    int64_t window, stride;
    int64_t length; /* the window, or for ET_WINDOW_FULL the longest document's */
} et_board_column;

static inline bool et_slides(et_board_column column)
{
    return column.stride < column.window;
}

/* A contender's mean loss under one protocol, over those of its seeds that give the firmest. */
typedef struct et_board_cell {
    et_standing standing; /* ET_UNIDENTIFIED if no seed gives it */
    et_estimate loss;
    size_t seeds;
    double divisor; /* the least of theirs, which tells how much of the text they scored */
} et_board_cell;

typedef struct et_board_table {
    size_t column_count;
    et_board_column *columns; /* nonoverlapping and then sliding, each by window; none is empty */
    et_board_cell *cells;     /* those of one contender after another */
} et_board_table;

/* Where the cells come from. A model with no windows has only the protocols that its runs were scored in. */
typedef struct et_cell_sources {
    const et_model_windows *const *windows; /* for each model; may be NULL */
    const et_run_loss *const *losses;       /* for each dump */
} et_cell_sources;

/* There is a column for each protocol that a contender was scored in, and if none of those slides, one of
 * estimates for each window. False when memory is short. */
bool et_fill_table(et_board_table *table, const et_roster *roster, et_cell_sources sources, et_arena *arena);

#endif
