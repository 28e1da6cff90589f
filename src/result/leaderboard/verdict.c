#include "result/leaderboard/verdict.h"

#include "analysis/common/same_text.h"
#include "result/leaderboard/words.h"

enum { MOST_NAMED = 4 };

typedef bool row_test(const et_leaderboard *board, const et_board_row *row);

typedef struct name_list {
    size_t count;
    char text[MOST_NAMED * (sizeof(et_name) + 8) + 32];
} name_list;

/* "a", "a and b", "a, b and c", or "a, b, c and 7 others". */
static name_list list_names(const et_leaderboard *board, row_test *is_listed)
{
    name_list list = {0};
    for (size_t i = 0; i < board->row_count; i++)
        list.count += is_listed(board, &board->rows[i]);
    size_t shown = list.count > MOST_NAMED ? MOST_NAMED - 1 : list.count, named = 0;
    for (const et_board_row *row = board->rows; named < shown; row++) {
        if (!is_listed(board, row))
            continue;
        const char *joint = ++named == list.count ? " and " : ", ";
        et_append(list.text, sizeof list.text, "%s%s", named > 1 ? joint : "", row->name);
    }
    if (shown < list.count)
        et_append(list.text, sizeof list.text, " and %zu others", list.count - shown);
    return list;
}

static et_phrase loss_phrase(const et_leaderboard *board, et_estimate loss)
{
    return et_estimate_phrase(loss, fabs(loss.value) < 0.01 ? 4 : 3, et_words_of_board(board)->name);
}

/* The ranking. */

static bool ties_with_first(const et_leaderboard *board, const et_board_row *row)
{
    (void)board;
    return row->rank && !(row->rank->behind.low > 0);
}

static void say_ranking(et_result *result, const et_leaderboard *board)
{
    size_t count = board->ranks->order.count;
    if (!count) {
        et_say(
            result, ET_VERDICT,
            "These %zu models cannot be ranked: they share no text that was scored at equal context. Score "
            "them all at one window.",
            board->row_count);
        return;
    }
    const et_board_row *first = board->rows, *second = first + 1;
    name_list leaders = list_names(board, ties_with_first);
    et_phrase gap = loss_phrase(board, second->rank->behind);
    et_phrase basis = et_phrase_of("At equal context (up to %lld tokens%s)", (long long)board->equal_context,
                                   board->ranks_slide ? ", in sliding windows" : "");
    if (isnan(second->rank->behind.low))
        et_say(result, ET_VERDICT,
               "%s, %s has the lowest loss of %zu models, but the text is too "
               "short to tell them apart.",
               basis.text, first->name, count);
    else if (leaders.count == 1)
        et_say(result, ET_VERDICT, "%s, %s is the %s of %zu models, ahead of %s by %s.", basis.text,
               first->name, count == 2 ? "better" : "best", count, second->name, gap.text);
    else
        et_say(result, ET_VERDICT,
               "%s, %s tie for first of %zu models: the gap between the first "
               "two is %s.",
               basis.text, leaders.text, count, gap.text);
}

/* The gains. */

static void say_largest_gain(et_result *result, const et_leaderboard *board, const et_board_row *row)
{
    static const char *const kinds[] = {
        [ET_MEASURED] = "a measured", [ET_SAMPLED] = "a sampled", [ET_ESTIMATED] = "an estimated"};
    const et_terms *gain = et_gain_of_row(row);
    et_standing standing = et_standing_of_gain(gain);
    et_phrase parts = {", which these runs cannot split"};
    if (standing <= ET_ESTIMATED)
        parts = et_phrase_of(". By %s split, that is %s from fewer early tokens and %s from long-range use",
                             kinds[standing], loss_phrase(board, gain->nats[ET_EARLY]).text,
                             loss_phrase(board, gain->nats[ET_LONG_RANGE]).text);
    et_say(result, ET_VERDICT, "%s gains most from a longer window: %s from %swindow %s to %s%s.", row->name,
           loss_phrase(board, gain->total).text, et_slides(row->gain_from) ? "sliding " : "",
           et_column_phrase(row->gain_from).text, et_column_phrase(row->gain_to).text, parts.text);
}

static bool gets_worse(const et_leaderboard *board, const et_board_row *row)
{
    (void)board;
    return et_gain_of_row(row) && et_gain_of_row(row)->total.high < 0;
}

static void say_gains(et_result *result, const et_leaderboard *board)
{
    const et_board_row *best = NULL;
    for (const et_board_row *row = board->rows; row < board->rows + board->row_count; row++)
        if (et_gain_of_row(row) &&
            (!best || et_gain_of_row(row)->total.value > et_gain_of_row(best)->total.value))
            best = row;
    if (!best)
        return;
    if (et_gain_of_row(best)->total.value > 0)
        say_largest_gain(result, board, best);
    name_list losers = list_names(board, gets_worse);
    if (losers.count)
        et_say(result, ET_VERDICT, "%s %s worse at the longest window.", losers.text,
               losers.count == 1 ? "gets" : "get");
}

/* What does not compare. */

static bool is_unranked(const et_leaderboard *board, const et_board_row *row)
{
    (void)board;
    return !row->rank;
}

static bool is_ranked_on_fewer_seeds(const et_leaderboard *board, const et_board_row *row)
{
    (void)board;
    return row->rank && row->rank->seeds.count < row->seeds;
}

static bool scored_less(const et_leaderboard *board, const et_board_row *row)
{
    double most = 0;
    for (size_t i = 0; i < board->row_count * board->table.column_count; i++)
        most = fmax(most, board->table.cells[i].divisor);
    for (size_t i = 0; i < board->table.column_count; i++)
        if (row->cells[i].seeds && row->cells[i].divisor < (1 - ET_MOST_UNPAIRED) * most)
            return true;
    return false;
}

static void say_limits(et_result *result, const et_leaderboard *board)
{
    name_list unranked = list_names(board, is_unranked), partial = list_names(board, scored_less);
    if (board->ranks->text && board->ranks->order.count)
        et_say(result, ET_VERDICT,
               "The tokenizers differ, so the models are ranked over the same bytes of each document.");
    long long horizon = board->ranks->options.horizon;
    if (board->ranks->order.count && board->equal_context > horizon)
        et_say(
            result, ET_VERDICT,
            "Their windows cannot then be cut at the horizon of %lld, so the ranks take in what each model "
            "gains or loses beyond it. To rank them within it, score all at window %lld.",
            horizon, horizon);
    if (unranked.count && board->ranks->order.count)
        et_say(result, ET_VERDICT,
               "%s cannot be ranked without a run on the others' text and at their window.", unranked.text);
    name_list short_of_seeds = list_names(board, is_ranked_on_fewer_seeds);
    if (short_of_seeds.count)
        et_say(result, ET_VERDICT, "Some seeds of %s have no run at the others' window, and are not ranked.",
               short_of_seeds.text);
    if (partial.count)
        et_say(result, ET_VERDICT,
               "Some runs of %s scored less of the text than others, so the table's cells do not all "
               "compare. The ranks use only the text that all share.",
               partial.text);
}

void et_say_leaderboard(et_result *result, const et_leaderboard *board)
{
    say_ranking(result, board);
    say_gains(result, board);
    say_limits(result, board);
}
