#include "render/sketch.h"

#include "render/svg/scales.h"
#include "render/unicode.h"
#include "result/rounding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 64, ROWS = 13, ROWS_A_LABEL = 3, BAR_COLUMNS = 36, VALUE_WIDTH = 8 };

/* An axis spaces its ticks in pixels, and a character is about this many wide. */
enum { PIXELS_A_COLUMN = 8 };

static const char symbols[] = "o*x+";
#define SHARED_SYMBOL '#'

bool et_can_sketch(const et_figure *figure)
{
    return figure->style.is_sketched && figure->series.count <= strlen(symbols);
}

const char *et_title_of_sketch(const et_figure *figure)
{
    bool repeats = !figure->leads && strcmp(figure->style.title, figure->owner->title) == 0;
    return repeats ? "" : figure->style.title;
}

/* The waterfall. */

static size_t width_of(const char *text)
{
    return et_text_width(text, strlen(text));
}

static double step_of(const et_point *point)
{
    return isnan(point->y) ? 0 : point->y;
}

static void put_bar(et_output *out, const et_axis *axis, double start, const et_point *point, char symbol)
{
    long from = lround(et_axis_position(axis, start)),
         to = lround(et_axis_position(axis, start + step_of(point)));
    size_t left = (size_t)ET_MIN(from, to), length = (size_t)labs(to - from);
    if (!length) {
        length = 1;
        symbol = isnan(point->y) ? '?' : '|';
    }
    et_put_repeated(out, ' ', left);
    et_put_repeated(out, symbol, length);
    et_put_repeated(out, ' ', BAR_COLUMNS + 1 - left - length);
}

static void put_step_value(et_output *out, const et_point *point)
{
    if (isnan(point->y)) {
        et_print(out, "%*s\n", VALUE_WIDTH, "unknown");
        return;
    }
    et_print(out, "%*s%s\n", VALUE_WIDTH, et_decimal_of(point->y, 4, false).text,
             point->is_estimate ? "  estimated" : "");
}

/* The last step is the total, which starts at 0 again. */
static void put_waterfall(et_output *out, const et_point *steps, size_t count)
{
    et_range range = {0, 0};
    size_t label_width = 0;
    double end = 0;
    for (size_t i = 0; i < count; i++) {
        end = (i + 1 < count ? end : 0) + step_of(&steps[i]);
        et_range_include(&range, end);
        label_width = ET_MAX(label_width, width_of(steps[i].label));
    }
    et_axis axis = et_axis_new(range, ET_EVEN, 0);
    axis.to = BAR_COLUMNS;
    double start = 0;
    for (size_t i = 0; i < count; i++) {
        et_put(out, steps[i].label);
        et_put_repeated(out, ' ', label_width - width_of(steps[i].label) + 2);
        if (i + 1 < count)
            put_bar(out, &axis, start, &steps[i], steps[i].y < 0 ? '<' : '>');
        else
            put_bar(out, &axis, 0, &steps[i], '=');
        put_step_value(out, &steps[i]);
        start += step_of(&steps[i]);
    }
}

/* Lines. */

typedef struct canvas {
    et_axis x, y; /* in pixels and in rows */
    char cells[ROWS][COLUMNS + 1];
    bool has_shared_cell;
} canvas;

static long column_of(const canvas *self, double x)
{
    return lround(et_axis_position(&self->x, x) / PIXELS_A_COLUMN);
}

static void mark_cell(canvas *self, long column, long row, char symbol)
{
    if (row < 0 || row >= ROWS || column < 0 || column >= COLUMNS)
        return;
    char *cell = &self->cells[row][column];
    if (*cell != ' ' && *cell != symbol) {
        symbol = SHARED_SYMBOL;
        self->has_shared_cell = true;
    }
    *cell = symbol;
}

/* Marks a cell for each column or each row on the way, whichever are more, so that a steep line has no gaps.
 */
static void draw_stroke(canvas *self, const et_point *from, const et_point *to, char symbol)
{
    double column = (double)column_of(self, from->x), row = et_axis_position(&self->y, from->y);
    double across = (double)column_of(self, to->x) - column, down = et_axis_position(&self->y, to->y) - row;
    long steps = lround(fmax(1, fmax(fabs(across), fabs(down))));
    for (long step = 0; step <= steps; step++) {
        double share = (double)step / (double)steps;
        mark_cell(self, lround(column + share * across), lround(row + share * down), symbol);
    }
}

static void draw_series(canvas *self, const et_series *series, char symbol)
{
    for (size_t i = 0; i < series->points.count; i++) {
        const et_point *point = &series->points.at[i];
        bool is_joined = i > 0 && series->stroke != ET_LOOSE && !point->follows_gap;
        draw_stroke(self, is_joined ? point - 1 : point, point, symbol);
    }
}

static void put_rows(et_output *out, const canvas *self)
{
    double step = (self->y.range.high - self->y.range.low) / (ROWS - 1);
    int decimals = (int)fmax(0, fmin(1 - floor(log10(ROWS_A_LABEL * step)), VALUE_WIDTH - 3));
    for (int row = 0; row < ROWS; row++) {
        et_decimal label = et_decimal_of(self->y.range.high - row * step, decimals, false);
        int length = COLUMNS;
        while (length && self->cells[row][length - 1] == ' ')
            length--;
        et_print(out, "%*s |%.*s\n", VALUE_WIDTH, row % ROWS_A_LABEL ? "" : label.text, length,
                 self->cells[row]);
    }
}

static void put_x_axis(et_output *out, const canvas *self, const char *label)
{
    char rule[COLUMNS + 1] = "";
    memset(rule, '-', COLUMNS);
    for (size_t i = 0; i < self->x.tick_count; i++)
        rule[column_of(self, self->x.ticks[i].value)] = '+';
    et_print(out, "%*s +%s\n", VALUE_WIDTH, "", rule);
    int written = 0;
    for (const et_tick *tick = self->x.ticks; tick < self->x.ticks + self->x.tick_count; tick++) {
        int end = VALUE_WIDTH + 3 + (int)column_of(self, tick->value) + (int)strlen(tick->label) / 2;
        et_print(out, "%*s", end - written, tick->label);
        written = end;
    }
    et_print(out, "\n%*s  %s\n", VALUE_WIDTH, "", label);
}

static void put_lines(et_output *out, const et_figure *figure)
{
    canvas self = {.x = et_choose_x_axis(figure), .y = et_axis_new(et_shown_values(figure), ET_EVEN, 0)};
    et_axis_place(&self.x, 0, (COLUMNS - 1) * PIXELS_A_COLUMN, true);
    self.y.from = ROWS - 1;
    memset(self.cells, ' ', sizeof self.cells);
    for (size_t i = 0; i < figure->series.count; i++)
        draw_series(&self, &figure->series.at[i], symbols[i]);

    et_print(out, "%s\n", figure->style.y_label);
    put_rows(out, &self);
    put_x_axis(out, &self, figure->style.x_label);
    for (size_t i = 0; i < figure->series.count; i++)
        et_print(out, "%*c  %s\n", VALUE_WIDTH, symbols[i], figure->series.at[i].name);
    if (self.has_shared_cell)
        et_print(out, "%*c  %s\n", VALUE_WIDTH, SHARED_SYMBOL, figure->series.count > 2 ? "several" : "both");
}

void et_put_sketch(et_output *out, const et_figure *figure)
{
    if (figure->style.plot == ET_LINES)
        put_lines(out, figure);
    else
        put_waterfall(out, figure->series.at->points.at, figure->series.at->points.count);
}
