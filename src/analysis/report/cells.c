#include "analysis/report/cells.h"

#include "analysis/common/sample.h"
#include "analysis/report/contenders.h"
#include "stats/seeds.h"

#include <stdlib.h>

#define NO_CELL ((et_board_cell){.standing = ET_UNIDENTIFIED, .loss = ET_NO_ESTIMATE})

/* One model's cell. */

static et_board_cell held_cell(const et_held *protocol)
{
    return (et_board_cell){ET_MEASURED, protocol->loss, 1, protocol->divisor};
}

static et_board_cell nonoverlapping_cell(const et_window *row)
{
    if (row->nonoverlapping)
        return held_cell(row->nonoverlapping);
    if (row->apart_standing == ET_SAMPLED)
        return (et_board_cell){ET_SAMPLED, row->apart, 1, row->whole->divisor};
    return NO_CELL;
}

static et_board_cell sliding_cell(const et_model_windows *found, const et_window *row, int64_t stride)
{
    if (row->stride == stride && (row->standing == ET_SAMPLED || row->standing == ET_ESTIMATED)) {
        const et_held *whole = row->nonoverlapping ? row->nonoverlapping : row->whole;
        return (et_board_cell){row->standing, row->sliding, 1, whole->divisor};
    }
    for (const et_held *held = found->held.at; held < found->held.at + found->held.count; held++)
        if (held->window == row->window && held->stride == stride && !held->is_sample)
            return held_cell(held);
    return NO_CELL;
}

static et_board_cell cell_of_windows(const et_model_windows *found, et_board_column column)
{
    if (found->base.stage != ET_DONE)
        return NO_CELL;
    for (const et_window *row = found->windows.at; row < found->windows.at + found->windows.count; row++) {
        if (column.window == ET_WINDOW_FULL && row->nonoverlapping && !row->nonoverlapping->has_slid)
            return held_cell(row->nonoverlapping);
        if (row->window != column.window)
            continue;
        return et_slides(column) ? sliding_cell(found, row, column.stride) : nonoverlapping_cell(row);
    }
    return NO_CELL;
}

static et_board_cell cell_of_run(const et_mean_loss *loss, et_loss_unit unit)
{
    if (unit == ET_BITS_PER_BYTE)
        return (et_board_cell){ET_MEASURED, et_divided(loss->nats_per_byte, M_LN2), 1, M_LN2 * loss->bytes};
    return (et_board_cell){ET_MEASURED, loss->nats_per_token, 1, loss->tokens};
}

/* seed is the run that stands for the model. */
static et_board_cell cell_of_model(const et_roster *roster, et_cell_sources sources, const et_entrant *seed,
                                   et_board_column column)
{
    if (sources.windows[seed->model])
        return cell_of_windows(sources.windows[seed->model], column);
    for (const et_entrant *run = seed; run < roster->end; run++) {
        et_run_protocol asked = et_asked_protocol(run);
        bool is_its_run = run->model == seed->model && et_is_comparable(run);
        if (is_its_run && asked.window == column.window && asked.stride == column.stride)
            return cell_of_run(&sources.losses[run->number]->whole, roster->unit);
    }
    return NO_CELL;
}

/* A contender's cell. */

/* A contender's seeds, with room for a cell and a loss of each. */
typedef struct seeds {
    const et_roster *roster;
    et_cell_sources sources;
    size_t count;
    const et_entrant **runs;
    et_board_cell *cells;
    double *losses;
} seeds;

static void list_seeds(seeds *self, size_t contender)
{
    self->count = 0;
    for (const et_entrant *run = self->roster->at; run < self->roster->end; run++)
        if (run->place.contender == contender && et_stands_for_seed(self->roster, run))
            self->runs[self->count++] = run;
}

/* An estimate counts only where no seed has a loss that was observed. Returns how many count. */
static size_t gather_firmest(const seeds *self, et_board_column column)
{
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->cells[count] = cell_of_model(self->roster, self->sources, self->runs[i], column);
        count += et_is_observed(self->cells[count].standing);
    }
    /* Only the featured models have estimates, and a table with just theirs would look as if the rest had
     * failed. */
    if (count || self->roster->contenders > ET_MOST_FEATURED)
        return count;
    for (size_t i = 0; i < self->count; i++) {
        self->cells[count] = cell_of_model(self->roster, self->sources, self->runs[i], column);
        count += self->cells[count].standing == ET_ESTIMATED;
    }
    return count;
}

/* The seeds share one text, so the mean of their intervals is no narrower than that of their mean. */
static et_board_cell mean_cell(const seeds *self, et_board_column column)
{
    size_t count = gather_firmest(self, column);
    if (!count)
        return NO_CELL;
    et_board_cell mean = {.seeds = count, .divisor = INFINITY, .loss.groups = self->cells->loss.groups};
    for (size_t i = 0; i < count; i++) {
        const et_board_cell *cell = &self->cells[i];
        mean.standing = ET_MAX(mean.standing, cell->standing);
        mean.divisor = fmin(mean.divisor, cell->divisor);
        mean.loss.value += cell->loss.value / (double)count;
        mean.loss.se += cell->loss.se / (double)count;
        mean.loss.low += cell->loss.low / (double)count;
        mean.loss.high += cell->loss.high / (double)count;
        self->losses[i] = cell->loss.value;
    }
    mean.loss =
        et_with_seeds(mean.loss, et_mean_of_seeds(self->losses, count), self->sources.losses[0]->confidence);
    return mean;
}

/* The columns. */

static int by_protocol(const void *first, const void *second)
{
    const et_board_column *a = first, *b = second;
    if (et_slides(*a) != et_slides(*b))
        return et_slides(*a) ? 1 : -1;
    if (a->window != b->window)
        return a->window < b->window ? -1 : 1;
    return (a->stride < b->stride) - (a->stride > b->stride);
}

static void add_column(et_board_table *table, et_board_column column)
{
    for (et_board_column *known = table->columns; known < table->columns + table->column_count; known++)
        if (by_protocol(known, &column) == 0) {
            known->length = ET_MAX(known->length, column.length);
            return;
        }
    table->columns[table->column_count++] = column;
}

/* Each run gives at most two. */
static void list_columns(et_board_table *table, const et_roster *roster)
{
    bool has_sliding_run = false;
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->place.contender == ET_NO_CONTENDER || !et_is_comparable(run))
            continue;
        et_run_protocol asked = et_asked_protocol(run);
        int64_t stride = asked.is_sample ? et_fine_stride(asked.window) : asked.stride;
        add_column(table, (et_board_column){asked.window, asked.window, run->protocol.window});
        add_column(table, (et_board_column){asked.window, stride, run->protocol.window});
        has_sliding_run |= stride < asked.window;
    }
    for (size_t i = 0, scored = table->column_count; i < scored && !has_sliding_run; i++) {
        int64_t window = table->columns[i].window;
        if (window != ET_WINDOW_FULL)
            add_column(table, (et_board_column){window, et_fine_stride(window), window});
    }
    qsort(table->columns, table->column_count, sizeof *table->columns, by_protocol);
}

static void drop_empty_columns(et_board_table *table, size_t rows)
{
    size_t count = table->column_count, kept = 0;
    for (size_t column = 0; column < count; column++) {
        size_t filled = 0;
        for (size_t row = 0; row < rows; row++) {
            table->cells[row * count + kept] = table->cells[row * count + column];
            filled += table->cells[row * count + kept].seeds;
        }
        table->columns[kept] = table->columns[column];
        kept += filled > 0;
    }
    for (size_t row = 0; row < rows; row++)
        memmove(table->cells + row * kept, table->cells + row * count, kept * sizeof *table->cells);
    table->column_count = kept;
}

bool et_fill_table(et_board_table *table, const et_roster *roster, et_cell_sources sources, et_arena *arena)
{
    size_t runs = et_roster_size(roster);
    seeds own = {roster, sources, .runs = et_arena_take(arena, runs, sizeof(et_entrant *)),
                 .cells = et_arena_take(arena, runs, sizeof *own.cells),
                 .losses = et_arena_take(arena, runs, sizeof *own.losses)};
    *table = (et_board_table){.columns = et_arena_take(arena, 2 * runs, sizeof *table->columns)};
    if (!own.runs || !own.cells || !own.losses || !table->columns)
        return false;
    list_columns(table, roster);
    et_board_cell *cell = et_arena_take(arena, roster->contenders * table->column_count, sizeof *cell);
    if (!(table->cells = cell))
        return false;
    for (size_t contender = 0; contender < roster->contenders; contender++) {
        list_seeds(&own, contender);
        for (size_t column = 0; column < table->column_count; column++)
            *cell++ = mean_cell(&own, table->columns[column]);
    }
    drop_empty_columns(table, roster->contenders);
    return true;
}
