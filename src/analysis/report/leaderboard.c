#include "analysis/report/leaderboard.h"

#include "analysis/report/contenders.h"
#include "analysis/report/further.h"
#include "analysis/report/matchup.h"
#include "analysis/report/naming.h"

/* Adding. */

/* As for a split, but with no baseline's window to start from. */
static int64_t choose_horizon(const et_roster *roster, int64_t given)
{
    et_horizon shortest = {.context = ET_MOST_CONTEXT};
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->place.is_ranked)
            et_lower_horizon(&shortest, run->dump->metadata.train_length);
    return given ? given : shortest.context;
}

static bool ranks_other_tokenizer(const et_roster *roster)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->place.is_ranked && run->tokenizer)
            return true;
    return false;
}

static const et_ranks *add_ranks(const et_roster *roster, et_rank_options options, et_scan *scan,
                                 et_arena *arena, et_error *error)
{
    size_t *dumps = et_arena_take(arena, et_roster_size(roster), sizeof *dumps), count = 0;
    size_t *contenders = et_arena_take(arena, et_roster_size(roster), sizeof *contenders);
    if (!dumps || !contenders) {
        et_fail_memory(error);
        return NULL;
    }
    for (size_t contender = 0; contender < roster->contenders; contender++)
        for (const et_entrant *run = roster->at; run < roster->end; run++)
            if (run->place.contender == contender && run->place.is_ranked) {
                dumps[count] = run->number;
                contenders[count++] = contender;
            }
    const et_ranks *ranks = et_add_ranks(scan, (et_dump_list){dumps, count}, contenders, options, error);
    for (size_t i = 0; ranks && i < count; i++)
        ranks->base.runs[i].apart_window = roster->at[dumps[i]].place.ranked_apart;
    return ranks;
}

/* The run at the other end of the gain that this one starts. */
static const et_entrant *end_of_gain(const et_roster *roster, const et_entrant *start)
{
    const et_entrant *run = roster->at;
    while (run->model != start->model || !run->place.ends_gain)
        run++;
    return run;
}

/* Each seed's two runs, and after those the runs that supply their losses at other contexts. */
static size_t list_gain(const et_roster *roster, size_t contender, size_t *room)
{
    size_t count = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->place.contender == contender && run->place.starts_gain) {
            room[count++] = run->number;
            room[count++] = end_of_gain(roster, run)->number;
        }
    for (size_t pair = 0, mains = count; pair < mains; pair += 2) {
        const et_entrant *from = &roster->at[room[pair]], *to = &roster->at[room[pair + 1]];
        count += et_choose_further(roster, from, to, from->protocol.window, false, room + count);
    }
    return count;
}

int et_add_leaderboard(et_leaderboard *board, const et_roster *roster, const et_split_options *options,
                       et_pass_queue *queue, et_arena *arena, et_error *error)
{
    size_t *room = et_arena_take(arena, et_roster_size(roster), sizeof *room);
    *board = (et_leaderboard){.gains = et_arena_take(arena, roster->contenders, sizeof(et_comparison *))};
    if (!room || !board->gains)
        return et_fail_memory(error);
    et_rank_options ranking = {.horizon = choose_horizon(roster, options->horizon),
                               .unit = roster->unit,
                               .is_by_bytes = ranks_other_tokenizer(roster),
                               .confidence = options->confidence};
    if (!(board->ranks = add_ranks(roster, ranking, queue->scan, arena, error)))
        return -1;
    for (size_t contender = 0; contender < roster->contenders; contender++) {
        et_dump_list dumps = {room, list_gain(roster, contender, room)};
        board->gains[contender] = NULL;
        if (!dumps.count)
            continue;
        /* With the horizon at the shorter window, the gain is early and long range and nothing else. */
        et_split_options own = *options;
        own.horizon = roster->at[room[0]].protocol.window;
        own.unit = roster->unit;
        own.is_one_model = own.is_terms_only = true;
        for (size_t side = 0; side < 2; side++)
            own.apart_windows[side] = roster->at[room[side]].place.gain_apart;
        if (!(board->gains[contender] =
                  et_queue_comparison(queue, dumps, &own, et_cost_of_long_split(roster, dumps), error)))
            return -1;
    }
    return 0;
}

/* Finishing. */

static et_board_column column_of(const et_entrant *run, int64_t apart_window)
{
    et_run_protocol asked = et_asked_protocol(run);
    return (et_board_column){asked.window, apart_window ? apart_window : asked.stride, run->protocol.window};
}

static et_board_row make_row(const et_leaderboard *board, const et_roster *roster, size_t contender)
{
    et_board_row row = {.cells = board->table.cells + contender * board->table.column_count,
                        .gain = board->gains[contender]};
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->place.contender != contender)
            continue;
        if (!row.first)
            row.first = run;
        row.seeds += et_stands_for_seed(roster, run);
        if (run->place.starts_gain)
            row.gain_from = column_of(run, run->place.gain_apart);
        if (run->place.ends_gain)
            row.gain_to = column_of(run, run->place.gain_apart);
    }
    return row;
}

static bool has_rank(const et_ranks *ranks, size_t contender)
{
    for (size_t i = 0; i < ranks->order.count; i++)
        if (ranks->order.at[i].contender == contender)
            return true;
    return false;
}

bool et_finish_leaderboard(et_leaderboard *board, const et_roster *roster, et_cell_sources sources,
                           et_arena *arena)
{
    const et_ranks *ranks = board->ranks;
    const et_name *names = et_name_contenders(roster, arena);
    et_board_row *row = board->rows = et_arena_take(arena, roster->contenders, sizeof *row);
    if (!names || !row || !et_fill_table(&board->table, roster, sources, arena))
        return false;
    board->row_count = roster->contenders;
    for (const et_rank *rank = ranks->order.at; row < board->rows + ranks->order.count; rank++, row++) {
        *row = make_row(board, roster, rank->contender);
        row->name = names[rank->contender].text;
        row->rank = rank;
    }
    for (size_t contender = 0; contender < roster->contenders; contender++)
        if (!has_rank(ranks, contender)) {
            *row = make_row(board, roster, contender);
            row++->name = names[contender].text;
        }
    board->equal_context = ranks->text ? ET_MOST_CONTEXT : ranks->options.horizon;
    board->ranks_slide = false;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->place.is_ranked) {
            board->equal_context = ET_MIN(board->equal_context, run->protocol.window);
            board->ranks_slide |= et_slides(column_of(run, run->place.ranked_apart));
        }
    return true;
}
