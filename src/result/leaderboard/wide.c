#include "result/leaderboard/wide.h"

#include "result/leaderboard/words.h"
#include "result/model.h"
#include "result/runs.h"
#include "result/terms.h"

#include <stdlib.h>

static const et_column first_columns[] = {{"model", "model", ET_TEXT},
                                          {"rank", "rank", ET_TEXT},
                                          {"seeds", "seeds", ET_COUNT},
                                          {"train_length", NULL, ET_INDEX}};

/* Each protocol has a column for its figure and one, which people do not see, for its status. */
enum { FIRST = ET_LENGTH(first_columns), COLUMNS_A_PROTOCOL = 2 };

typedef struct heading {
    char key[64], status_key[72], label[48];
} heading;

/* The keys are those of the scorer's files, as in w512_s64. A figure that is no perplexity says so. */
static heading heading_of(et_board_column column, const et_reading *reading)
{
    heading words = {"", "", ""};
    et_phrase window = et_window_phrase(column.window);
    if (!reading->is_exponential)
        et_append(words.key, sizeof words.key, "%s_", reading->key);
    et_append(words.key, sizeof words.key, "%s%s", column.window == ET_WINDOW_FULL ? "" : "w", window.text);
    et_append(words.label, sizeof words.label, "%s", et_column_phrase(column).text);
    if (et_slides(column))
        et_append(words.key, sizeof words.key, "_s%lld", (long long)column.stride);
    et_append(words.status_key, sizeof words.status_key, "%s_status", words.key);
    return words;
}

static bool lacks_seeds(const et_board_row *row, const et_board_cell *cell)
{
    return cell->seeds && cell->seeds < row->seeds;
}

static const char *mark_of(const et_board_row *row, const et_board_cell *cell)
{
    bool has_dagger = lacks_seeds(row, cell);
    if (cell->standing == ET_SAMPLED)
        return has_dagger ? "\u2020*" : "*";
    if (cell->standing == ET_ESTIMATED)
        return has_dagger ? "\u2020~" : "~";
    return has_dagger ? "\u2020" : "";
}

/* The marks are not in CSV or JSON, so the status says the same. */
static const char *status_of(const et_board_row *row, const et_board_cell *cell)
{
    if (!lacks_seeds(row, cell))
        return cell->seeds ? et_standing_name(cell->standing) : NULL;
    if (cell->standing == ET_MEASURED)
        return "fewer seeds";
    return cell->standing == ET_SAMPLED ? "sampled, fewer seeds" : "estimated, fewer seeds";
}

/* What the table holds that a reader must be told of. */
typedef struct contents {
    bool has_sliding, has_ties, has_seeds, has_fewer_seeds, has_sampled, has_estimated;
} contents;

static contents look_over(const et_leaderboard *board)
{
    contents found = {0};
    for (const et_board_row *row = board->rows; row < board->rows + board->row_count; row++) {
        found.has_ties |= row->rank && row->rank->best != row->rank->worst;
        found.has_seeds |= row->seeds > 1;
        for (size_t i = 0; i < board->table.column_count; i++) {
            found.has_sliding |= et_slides(board->table.columns[i]);
            found.has_fewer_seeds |= lacks_seeds(row, &row->cells[i]);
            found.has_sampled |= row->cells[i].standing == ET_SAMPLED;
            found.has_estimated |= row->cells[i].standing == ET_ESTIMATED;
        }
    }
    return found;
}

/* It explains every mark, since in a paper it is the caption and the notes are left behind. */
static et_phrase title_of(const et_leaderboard *board, contents table)
{
    et_phrase title = et_phrase_of(
        "%s by evaluation window: %s. Ranks are at equal context%s.", et_words_of_board(board)->reading.title,
        table.has_sliding ? "nonoverlapping, then sliding (window/stride)" : "nonoverlapping",
        table.has_ties ? ", and a range is a tie" : "");
    if (table.has_sampled)
        et_add_words(&title, " * is from a sample of windows.");
    if (table.has_estimated)
        et_add_words(&title, " ~ is an estimate.");
    if (table.has_fewer_seeds)
        et_add_words(&title,
                     " \u2020 is from fewer seeds, so it compares only roughly with the rest of its row.");
    return title;
}

static void add_row(et_table *table, const et_leaderboard *board, const et_board_row *row, bool shows_seeds,
                    et_cell *cells)
{
    et_phrase rank = row->rank ? et_rank_phrase(row->rank) : (et_phrase){""};
    size_t count = 0;
    cells[count++] = ET_T(row->name);
    cells[count++] = ET_T(row->rank ? rank.text : NULL);
    cells[count++] = ET_N(shows_seeds ? (double)row->seeds : NAN);
    cells[count++] = ET_N(et_unless_zero(row->first->dump->metadata.train_length));
    for (const et_board_cell *cell = row->cells; cell < row->cells + board->table.column_count; cell++) {
        double value = et_as_read(et_words_of_board(board), cell->loss).value;
        cells[count++] = (et_cell){.number = value, .mark = mark_of(row, cell)};
        cells[count++] = ET_T(status_of(row, cell));
    }
    et_add_cells(table, cells, count);
}

static et_table *add_table(et_result *result, const et_leaderboard *board, heading *headings,
                           et_column *columns, et_cell *cells)
{
    const et_reading *reading = &et_words_of_board(board)->reading;
    size_t count = FIRST;
    memcpy(columns, first_columns, sizeof first_columns);
    for (size_t i = 0; i < board->table.column_count; i++) {
        headings[i] = heading_of(board->table.columns[i], reading);
        columns[count++] = (et_column){headings[i].key, headings[i].label, reading->kind};
        columns[count++] = (et_column){headings[i].status_key, NULL, ET_TEXT};
    }
    contents found = look_over(board);
    et_table *table =
        et_add_table_of(result, "table", title_of(board, found).text, "table[]", columns, count);
    for (size_t i = 0; i < board->row_count; i++)
        add_row(table, board, &board->rows[i], found.has_seeds, cells);
    return table;
}

et_table *et_add_wide_table(et_result *result, const et_leaderboard *board)
{
    size_t count = FIRST + COLUMNS_A_PROTOCOL * board->table.column_count;
    heading *headings = calloc(count, sizeof *headings);
    et_column *columns = calloc(count, sizeof *columns);
    et_cell *cells = calloc(count, sizeof *cells);
    et_table *table = NULL;
    if (headings && columns && cells)
        table = add_table(result, board, headings, columns, cells);
    else if (result)
        et_allocated(result, false);
    free(headings);
    free(columns);
    free(cells);
    return table;
}
