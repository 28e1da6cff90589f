#include "result/leaderboard/figure.h"

#include "analysis/common/sample.h"
#include "analysis/report/roster.h"
#include "result/leaderboard/words.h"

/* It has no band, which would show the spread of documents that the lines share, and hide their gaps. */
static void add_cell(et_figure *figure, const et_leaderboard *board, const et_board_row *row, size_t column)
{
    const et_board_cell *cell = &row->cells[column];
    et_add_point(figure, (et_point){.x = (double)board->table.columns[column].length,
                                    .y = et_as_read(et_words_of_board(board), cell->loss).value,
                                    .low = NAN,
                                    .high = NAN,
                                    .is_estimate = cell->standing == ET_ESTIMATED});
}

/* A stride over an eighth of the window still leaves early tokens. */
static bool slides_finely(et_board_column column)
{
    return et_slides(column) && column.stride <= et_fine_stride(column.window);
}

/* Of several strides at a window, the line takes the one nearest an eighth, which estimates stand for too. */
static void add_sliding_cells(et_figure *figure, const et_leaderboard *board, const et_board_row *row)
{
    int64_t drawn = 0;
    for (size_t i = 0; i < board->table.column_count; i++) {
        et_board_column column = board->table.columns[i];
        if (slides_finely(column) && row->cells[i].seeds && column.window != drawn) {
            add_cell(figure, board, row, i);
            drawn = column.window;
        }
    }
}

static void draw_lines(et_result *result, const et_leaderboard *board)
{
    const et_reading *reading = &et_words_of_board(board)->reading;
    et_phrase title = et_phrase_of("%s by evaluation window", reading->title);
    et_figure_style style = {
        .plot = ET_LINES,
        .title = title.text,
        .x_label = "Window (tokens)",
        .y_label = reading->title,
        .log_x = true,
        .log_y = reading->is_exponential,
        .caption =
            "Lower is better. Nonoverlapping windows (solid) give the first tokens of each window little "
            "context, so a longer window scores better even if the model never looks far back. Sliding "
            "windows (dashed) remove that effect."};
    et_figure *figure = et_add_figure(result, "windows", &style);
    for (size_t place = 0; place < board->row_count; place++) {
        const et_board_row *row = &board->rows[place];
        /* A model has the same colour as in the report's other figures. */
        size_t colour = row->first->is_featured ? row->first->featured_place : ET_MOST_FEATURED + place;
        et_add_series(figure, et_phrase_of("%s, nonoverlapping", row->name).text, colour, ET_SOLID);
        for (size_t i = 0; i < board->table.column_count; i++)
            if (!et_slides(board->table.columns[i]))
                add_cell(figure, board, row, i);
        et_add_series(figure, et_phrase_of("%s, sliding", row->name).text, colour, ET_DASHED);
        add_sliding_cells(figure, board, row);
    }
}

static void draw_bars(et_result *result, const et_leaderboard *board)
{
    et_phrase title = et_phrase_of("How far each model is behind %s at equal context", board->rows->name);
    et_phrase axis = et_phrase_of("Extra loss (%s)", et_words_of_board(board)->name);
    et_figure_style style = {.plot = ET_BARS,
                             .title = title.text,
                             .x_label = axis.text,
                             .caption =
                                 "Shorter is better. A model whose whiskers reach 0 ties with the first."};
    et_figure *figure = et_add_figure(result, "ranking", &style);
    for (const et_board_row *row = board->rows + 1; row < board->rows + board->row_count && row->rank; row++)
        et_add_point(figure, et_point_of(0, row->rank->behind, row->name));
}

static bool has_several_windows(const et_board_table *table)
{
    for (size_t i = 1; i < table->column_count; i++)
        if (table->columns[i].window != table->columns[0].window)
            return true;
    return false;
}

void et_draw_leaderboard(et_result *result, const et_leaderboard *board)
{
    if (has_several_windows(&board->table) && board->row_count <= ET_MOST_FEATURED)
        draw_lines(result, board);
    else
        draw_bars(result, board);
}
