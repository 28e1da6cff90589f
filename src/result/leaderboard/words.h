/* What a leaderboard's tables, figure and sentences all call things. */
#ifndef ET_RESULT_LEADERBOARD_WORDS_H
#define ET_RESULT_LEADERBOARD_WORDS_H

#include "analysis/report/leaderboard.h"
#include "base/text.h"
#include "result/unit.h"

static inline const et_unit_words *et_words_of_board(const et_leaderboard *board)
{
    return et_words_for(board->ranks->options.unit);
}

/* "512", or "full" as in window=full. */
static inline et_phrase et_window_phrase(int64_t window)
{
    return window == ET_WINDOW_FULL ? (et_phrase){"full"} : et_range_phrase(window, "", window);
}

/* "512", or "512/64" where it slides. */
static inline et_phrase et_column_phrase(et_board_column column)
{
    return et_slides(column) ? et_range_phrase(column.window, "/", column.stride)
                             : et_window_phrase(column.window);
}

/* Null where no window was asked for. */
static inline et_cell et_window_cell(int64_t window)
{
    return ET_N(window == ET_WINDOW_FULL ? NAN : (double)window);
}

/* "2", or for a tie "2 to 4". */
static inline et_phrase et_rank_phrase(const et_rank *rank)
{
    return et_range_phrase((int64_t)rank->best, " to ", (int64_t)rank->worst);
}

/* NULL if the row has no gain. */
static inline const et_terms *et_gain_of_row(const et_board_row *row)
{
    return row->gain && row->gain->base.stage == ET_DONE ? &row->gain->terms : NULL;
}

/* That of its less certain term. */
static inline et_standing et_standing_of_gain(const et_terms *gain)
{
    return ET_MAX(gain->standings[ET_EARLY], gain->standings[ET_LONG_RANGE]);
}

#endif
