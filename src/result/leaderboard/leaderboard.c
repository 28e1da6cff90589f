#include "result/leaderboard/leaderboard.h"

#include "result/leaderboard/figure.h"
#include "result/leaderboard/verdict.h"
#include "result/leaderboard/wide.h"
#include "result/leaderboard/words.h"
#include "result/runs.h"
#include "result/terms.h"

static void add_ranking(et_result *result, const et_leaderboard *board)
{
    const et_unit_words *unit = et_words_of_board(board);
    et_phrase behind = et_phrase_of("behind.%s", unit->key);
    const et_column columns[] = {{"name", "model", ET_TEXT},
                                 {"rank", NULL, ET_COUNT},
                                 {"last_rank", NULL, ET_COUNT},
                                 {"ranks", "rank", ET_TEXT},
                                 {"seeds", NULL, ET_COUNT},
                                 {unit->reading.key, unit->reading.name, unit->reading.kind},
                                 {"low", NULL, unit->reading.kind},
                                 {"high", NULL, unit->reading.kind},
                                 ET_KEYED_COLUMNS("behind.", behind.text, "behind the first", ET_NATS)};
    et_phrase title = et_phrase_of("Ranking at equal context, up to %lld tokens, with paired gaps in %s",
                                   (long long)board->equal_context, unit->name);
    et_table *table = et_add_table(result, "ranking", title.text, "models[]", columns);
    for (const et_board_row *row = board->rows; row < board->rows + board->row_count; row++) {
        const et_rank *rank = row->rank;
        if (rank)
            et_add_row(table, ET_T(row->name), ET_N(rank->best), ET_N(rank->worst),
                       ET_T(et_rank_phrase(rank).text), ET_N(rank->seeds.count),
                       ET_INTERVAL_CELLS(et_as_read(unit, rank->loss)), ET_ESTIMATE_CELLS(rank->behind));
        else
            et_add_row(table, ET_T(row->name), ET_N(NAN), ET_N(NAN), ET_T(NULL), ET_N(row->seeds),
                       ET_INTERVAL_CELLS(ET_NO_ESTIMATE), ET_ESTIMATE_CELLS(ET_NO_ESTIMATE));
    }
}

static void say_standing_of_gain(et_result *result, const et_board_row *row)
{
    et_standing standing = et_standing_of_gain(et_gain_of_row(row));
    if (standing == ET_UNTESTED)
        et_say(result, ET_NOTE, "A gain is untested where no document outlasts the shorter window.");
    else if (!et_is_observed(standing))
        et_say(result, ET_NOTE,
               "An estimated split is a smooth fit, and an unidentified one cannot be made. To settle it, "
               "add a sample at the shorter window, which costs 0.89 of a pass: earlytok-score MODEL TEXT "
               "--window %lld --sample -o sample.h5.",
               (long long)row->gain_from.window);
}

static bool has_sliding_gain(const et_leaderboard *board)
{
    for (const et_board_row *row = board->rows; row < board->rows + board->row_count; row++)
        if (et_slides(row->gain_from))
            return true;
    return false;
}

static void add_gains(et_result *result, const et_leaderboard *board)
{
    const et_unit_words *unit = et_words_of_board(board);
    et_phrase total = et_phrase_of("total.%s", unit->key), early = et_phrase_of("early.%s", unit->key),
              far = et_phrase_of("long_range.%s", unit->key);
    const et_column columns[] = {{"name", "model", ET_TEXT},
                                 {"seeds", NULL, ET_COUNT},
                                 {"from", "from", ET_INDEX},
                                 {"to", "to", ET_INDEX},
                                 {"windows", has_sliding_gain(board) ? "windows" : NULL, ET_TEXT},
                                 {"status", "status", ET_TEXT},
                                 ET_KEYED_COLUMNS("total.", total.text, "gain", ET_NATS),
                                 ET_KEYED_COLUMNS("early.", early.text, "early", ET_NATS),
                                 {"early.status", NULL, ET_TEXT},
                                 ET_KEYED_COLUMNS("long_range.", far.text, "long range", ET_NATS),
                                 {"long_range.status", NULL, ET_TEXT}};
    et_phrase title = et_phrase_of("Each model's gain from its longest window, in %s", unit->name);
    et_table *table = et_add_table(result, "gains", title.text, "gains[]", columns);
    for (const et_board_row *row = board->rows; row < board->rows + board->row_count; row++) {
        const et_terms *gain = et_gain_of_row(row);
        if (row->gain && !gain)
            et_say(result, ET_NOTE, "The gain of %s is left out. %s: %s; %s.", row->name,
                   row->gain->base.refusal.file, row->gain->base.refusal.cause,
                   row->gain->base.refusal.remedy);
        if (!gain)
            continue;
        et_add_row(table, ET_T(row->name), ET_N(row->gain->seed_counts[0]),
                   et_window_cell(row->gain_from.window), et_window_cell(row->gain_to.window),
                   ET_T(et_slides(row->gain_from) ? "sliding" : "nonoverlapping"),
                   ET_T(et_standing_name(et_standing_of_gain(gain))), ET_ESTIMATE_CELLS(gain->total),
                   ET_ESTIMATE_CELLS(gain->nats[ET_EARLY]), ET_T(et_standing_name(gain->standings[ET_EARLY])),
                   ET_ESTIMATE_CELLS(gain->nats[ET_LONG_RANGE]),
                   ET_T(et_standing_name(gain->standings[ET_LONG_RANGE])));
        say_standing_of_gain(result, row);
        if (row->gain->seed_counts[0] < row->seeds)
            et_say(result, ET_NOTE, "The gain of %s is from the %zu of its %zu seeds that were scored alike.",
                   row->name, row->gain->seed_counts[0], row->seeds);
        et_say(result, ET_NOTE,
               "Early is the part of a gain that a sliding window of the shorter length would give too. Long "
               "range is what context beyond that length adds.");
    }
}

/* The wide table's cells with their intervals, for programs. */
static void add_cells(et_result *result, const et_leaderboard *board)
{
    const et_unit_words *unit = et_words_of_board(board);
    const et_column columns[] = {
        {"name", NULL, ET_TEXT},           {"window", NULL, ET_INDEX},
        {"stride", NULL, ET_INDEX},        {unit->reading.key, NULL, unit->reading.kind},
        {"low", NULL, unit->reading.kind}, {"high", NULL, unit->reading.kind},
        {"status", NULL, ET_TEXT},         {"seeds", NULL, ET_COUNT}};
    et_table *table = et_add_table(result, "cells", "Every cell", "models[].cells[]", columns);
    for (const et_board_row *row = board->rows; row < board->rows + board->row_count; row++)
        for (size_t i = 0; i < board->table.column_count; i++) {
            const et_board_cell *cell = &row->cells[i];
            et_board_column column = board->table.columns[i];
            if (cell->seeds)
                et_add_row(table, ET_T(row->name), et_window_cell(column.window),
                           et_window_cell(column.stride), ET_INTERVAL_CELLS(et_as_read(unit, cell->loss)),
                           ET_T(et_standing_name(cell->standing)), ET_N(cell->seeds));
        }
}

static void say_basis(et_result *result, const et_leaderboard *board)
{
    const et_ranks *ranks = board->ranks;
    et_phrase basis;
    if (ranks->text)
        basis =
            et_phrase_of("the %.0f bytes that all of them scored, each in windows of %lld of its own tokens",
                         ranks->text->bytes, (long long)board->equal_context);
    else
        basis = et_phrase_of(
            "the %.0f tokens that all of them scored with the same context, of at most %lld tokens",
            ranks->tokens, (long long)board->equal_context);
    et_say(result, ET_NOTE,
           "The models are ranked on %s. Two tie unless the interval of their gap excludes 0, and the "
           "intervals are not corrected for the number of pairs.",
           basis.text);
    et_say(result, ET_METHOD,
           "Models were ranked by their mean loss on %s. A rank runs from one more than the number of models "
           "that are reliably better to the number that are not reliably worse.",
           basis.text);
    if (ranks->base.run_count > ranks->order.count)
        et_say(
            result, ET_NOTE,
            "A model with several seeds has the mean of their losses, and its intervals take in the variance "
            "between them. The others' cover the choice of text alone.");
    else
        et_say_intervals(result, &ranks->base.groups, ranks->options.confidence);
}

static void add_basis(et_result *result, const et_leaderboard *board)
{
    static const et_column columns[] = {
        {"equal_context", NULL, ET_INDEX}, {"tokens", NULL, ET_COUNT}, {"bytes", NULL, ET_COUNT}};
    const et_ranks *ranks = board->ranks;
    if (!ranks->order.count)
        return;
    et_add_row(et_add_table(result, "basis", "What the ranks rest on", "", columns),
               ET_N(board->equal_context), ET_N(ranks->text ? NAN : ranks->tokens),
               ET_N(ranks->text ? ranks->text->bytes : NAN));
    say_basis(result, board);
}

et_result *et_present_leaderboard(const et_leaderboard *board, bool leads)
{
    et_result *result = et_result_new("leaderboard", "Leaderboard");
    et_say_leaderboard(result, board);
    et_table *wide = et_add_wide_table(result, board);
    if (leads)
        et_lead_with_table(wide);
    et_draw_leaderboard(result, board);
    add_ranking(result, board);
    add_basis(result, board);
    add_gains(result, board);
    add_cells(result, board);
    return result;
}
