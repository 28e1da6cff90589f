#include "render/grid.h"

#include "base/assert.h"
#include "render/unicode.h"
#include "result/rounding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NARROWEST_PROSE = 14 };
static const size_t null_cell = SIZE_MAX;

static bool has_value(const et_table *table, size_t row, const et_grid_column *column)
{
    const et_cell *cell = et_table_row(table, row) + column->source;
    return !et_cell_is_null(cell[0]) || (column->is_interval && !et_cell_is_null(cell[1]));
}

static bool has_any_value(const et_table *table, const et_grid_column *column)
{
    for (size_t row = 0; row < et_table_row_count(table); row++)
        if (has_value(table, row, column))
            return true;
    return false;
}

static bool is_all_whole(const et_table *table, size_t column)
{
    for (size_t row = 0; row < et_table_row_count(table); row++) {
        double number = et_table_row(table, row)[column].number;
        if (!isnan(number) && number != trunc(number))
            return false;
    }
    return true;
}

/* How many columns a path spends on finding the list or object that a row goes in. */
static size_t count_keys(const char *path)
{
    size_t brackets = 0;
    for (; *path; path++)
        brackets += (*path == ']' || *path == '}') && strpbrk(path, "[{");
    return brackets;
}

static bool choose_columns(et_grid *grid)
{
    const et_table *table = grid->table;
    et_kind last_number = ET_REAL;
    for (size_t i = 0; i < table->column_count; i++) {
        const et_column *source = &table->columns[i];
        et_grid_column column = {.label = source->label, .source = i, .kind = source->kind};
        column.is_interval =
            source->kind == ET_LOW && i + 1 < table->column_count && source[1].kind == ET_HIGH;
        i += column.is_interval;
        if (source->kind == ET_LOW || source->kind == ET_HIGH)
            column.kind = last_number;
        else if (source->label && source->kind != ET_TEXT && source->kind != ET_FLAG)
            last_number = source->kind;
        if (source->kind == ET_REAL && is_all_whole(table, column.source))
            column.kind = ET_COUNT;
        if (!source->label || !has_any_value(table, &column))
            continue;
        if (!et_push(&grid->columns, column))
            return false;
        grid->key_count += column.source < count_keys(table->path);
    }
    return true;
}

static void put_value(et_output *out, const et_cell *cell, const et_grid_column *column)
{
    if (cell->text) {
        et_put_visible(out, cell->text, "");
    } else if (!column->is_interval) {
        et_put(out, cell->mark ? cell->mark : "");
        et_put_rounded(out, cell->number, column->kind);
    } else if (isnan(cell[0].number) || isnan(cell[1].number)) {
        et_put(out, isnan(cell[0].number) ? "up to " : "from ");
        et_put_rounded(out, fmax(cell[0].number, cell[1].number), column->kind);
    } else {
        et_put_rounded(out, cell[0].number, column->kind);
        et_put(out, " to ");
        et_put_rounded(out, cell[1].number, column->kind);
    }
}

/* Makes a cell of the text that was added since start. */
static void end_cell(et_grid *grid, size_t start)
{
    et_put_repeated(&grid->text, '\0', 1);
    grid->text.failed |= !et_push(&grid->cells, start);
}

static bool repeats_key(const et_table *table, size_t row, size_t last_column)
{
    if (row == 0)
        return false;
    for (size_t i = 0; i <= last_column; i++) {
        et_cell above = et_table_row(table, row - 1)[i], cell = et_table_row(table, row)[i];
        if (above.text && cell.text ? strcmp(above.text, cell.text) != 0 : above.number != cell.number)
            return false;
    }
    return true;
}

static void fill_rows(et_grid *grid)
{
    for (size_t row = 0; row < grid->row_count; row++) {
        for (size_t i = 0; i < grid->columns.count; i++) {
            const et_grid_column *column = &grid->columns.at[i];
            size_t start = has_value(grid->table, row, column) ? grid->text.bytes.count : null_cell;
            bool is_repeat = i < grid->key_count && repeats_key(grid->table, row, column->source);
            if (start != null_cell && !is_repeat)
                put_value(&grid->text, et_table_row(grid->table, row) + column->source, column);
            end_cell(grid, start);
        }
    }
}

static void fill_record(et_grid *grid)
{
    for (size_t i = 0; i < grid->columns.count; i++) {
        const et_grid_column *column = &grid->columns.at[i];
        size_t start = grid->text.bytes.count;
        et_put(&grid->text, column->label);
        end_cell(grid, start);
        start = grid->text.bytes.count;
        put_value(&grid->text, et_table_row(grid->table, 0) + column->source, column);
        end_cell(grid, start);
    }
    grid->row_count = grid->columns.count;
    grid->columns.count = 0;
    for (int i = 0; i < 2; i++)
        grid->text.failed |= !et_push(&grid->columns, (et_grid_column){.label = "", .kind = ET_TEXT});
}

static void measure_column(et_grid *grid, size_t index)
{
    et_grid_column *column = &grid->columns.at[index];
    size_t widest = 1, least = et_longest_word(column->label);
    for (size_t row = 0; row < grid->row_count; row++) {
        const char *cell = et_grid_cell(grid, row, index);
        size_t width = cell ? et_text_width(cell, strlen(cell)) : 0;
        size_t word = cell && column->kind == ET_TEXT ? et_longest_word(cell) : width;
        widest = ET_MAX(widest, width);
        least = ET_MAX(least, word);
    }
    size_t label = et_text_width(column->label, strlen(column->label));
    column->width = column->natural_width = ET_MAX(widest, label);
    size_t prose = ET_MIN(widest, NARROWEST_PROSE);
    column->least_width = ET_MAX(least, prose);
}

bool et_grid_build(et_grid *grid, const et_table *table)
{
    *grid = (et_grid){.table = table, .row_count = et_table_row_count(table)};
    grid->is_record = grid->row_count == 1 && !strpbrk(table->path, "[{");
    if (!choose_columns(grid))
        return false;
    if (grid->is_record || !grid->columns.count)
        fill_record(grid);
    else
        fill_rows(grid);
    for (size_t i = 0; !grid->text.failed && i < grid->columns.count; i++)
        measure_column(grid, i);
    return !grid->text.failed;
}

void et_grid_free(et_grid *grid)
{
    free(grid->columns.at);
    free(grid->cells.at);
    free(grid->text.bytes.at);
}

const char *et_grid_cell(const et_grid *grid, size_t row, size_t column)
{
    ET_ASSERT(row < grid->row_count && column < grid->columns.count);
    size_t offset = grid->cells.at[row * grid->columns.count + column];
    return offset == null_cell ? NULL : et_output_text(&grid->text) + offset;
}

bool et_grid_starts_key(const et_grid *grid, size_t row)
{
    return grid->key_count && row > 0 && !repeats_key(grid->table, row, grid->columns.at[0].source);
}

size_t et_panel_next(const et_panel *panel, size_t column)
{
    return column + 1 == panel->repeated ? panel->first : column + 1;
}

static size_t least_total(const et_grid *grid, const et_panel *panel, size_t gap)
{
    size_t total = 0;
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i))
        total += grid->columns.at[i].least_width + (i ? gap : 0);
    return total;
}

/* Shares the spare width among the columns that would wrap, a character at a time. */
static void widen(et_grid *grid, const et_panel *panel, size_t spare)
{
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i))
        grid->columns.at[i].width = grid->columns.at[i].least_width;
    for (size_t before = 0; spare != before;) {
        before = spare;
        for (size_t i = 0; i < panel->end && spare > 0; i = et_panel_next(panel, i)) {
            et_grid_column *column = &grid->columns.at[i];
            size_t step = column->width < column->natural_width;
            column->width += step;
            spare -= step;
        }
    }
}

bool et_grid_fit(et_grid *grid, et_panel *panel, size_t width, size_t gap)
{
    size_t count = grid->columns.count;
    if (panel->end == count)
        return false;
    panel->repeated = ET_MIN(grid->key_count + 1, count);
    panel->first = ET_MAX(panel->end, panel->repeated);
    panel->end = count;
    while (panel->end > panel->first + 1 && least_total(grid, panel, gap) > width)
        panel->end--;
    /* An interval stays beside its value. */
    if (panel->end < count && grid->columns.at[panel->end].is_interval)
        panel->end = panel->end > panel->first + 1 ? panel->end - 1 : panel->end + 1;
    size_t least = least_total(grid, panel, gap);
    widen(grid, panel, width > least ? width - least : 0);
    return true;
}
