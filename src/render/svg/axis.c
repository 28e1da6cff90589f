#include "render/svg/axis.h"

#include "base/text.h"
#include "render/svg/draw.h"
#include "result/rounding.h"

#include <math.h>

enum { LEAST_TICK_HEIGHT = 22, LEAST_TICK_WIDTH = 34, LABEL_GAP = 14, TICK_LENGTH = 4 };

/* Keeps every difference of two values finite. */
static const double largest_value = 1e290;

void et_range_include(et_range *range, double value)
{
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

static double scaled(const et_axis *axis, double value)
{
    value = fmax(-largest_value, fmin(value, largest_value));
    return axis->scale == ET_EVEN ? value : log2(fmax(value, 1 / largest_value));
}

et_axis et_axis_new(et_range data, et_scale scale, double spare)
{
    et_axis axis = {.scale = data.low > 0 ? scale : ET_EVEN};
    double low = scaled(&axis, data.low), high = scaled(&axis, data.high);
    double margin = spare * (high - low);
    /* Data that is all one value needs a range of some width around it. */
    if (high - low <= 1e-9 * fabs(high) || high - low < 1 / largest_value)
        margin = axis.scale != ET_EVEN || fabs(high) < 1e-100 ? 1.1 : 0.1 * fabs(high);
    axis.range = (et_range){low - margin, high + margin};
    if (axis.scale != ET_EVEN)
        axis.range = (et_range){exp2(axis.range.low), exp2(fmin(axis.range.high, log2(largest_value)))};
    return axis;
}

double et_axis_position(const et_axis *axis, double value)
{
    double low = scaled(axis, axis->range.low), high = scaled(axis, axis->range.high);
    double share = high > low ? (scaled(axis, value) - low) / (high - low) : 0.5;
    return axis->from + fmax(-100, fmin(share, 100)) * (axis->to - axis->from);
}

double et_axis_widest_label(const et_axis *axis)
{
    double widest = 0;
    for (size_t i = 0; i < axis->tick_count; i++)
        widest = fmax(widest, et_type_width(axis->ticks[i].label, (et_type_style){0}));
    return widest;
}

/* step is the value's last significant place. */
static void label_tick(const et_axis *axis, et_tick *tick, double step)
{
    double size = fabs(tick->value);
    int decimals = (int)fmax(0, ceil(-log10(step) - 1e-9));
    const char *sign = tick->value < 0 ? "\u2212" : "";
    if (axis->scale == ET_LOG2 && axis->range.high >= 0x1p14 && size >= 0x1p10 && size < 0x1p30) {
        bool is_mega = size >= 0x1p20;
        et_format_into(tick->label, sizeof tick->label, "%g%c", size / (is_mega ? 0x1p20 : 0x1p10),
                       is_mega ? 'M' : 'K');
    } else if (size >= 1e9 || decimals > 6) {
        int digits = size > 0 ? 1 + (int)(floor(log10(size)) - floor(log10(step) + 1e-9)) : 1;
        et_format_into(tick->label, sizeof tick->label, "%s%.*g", sign, axis->scale == ET_LOG2 ? 3 : digits,
                       size);
    } else {
        bool has_commas = size >= 1e4 || (axis->scale != ET_LOG2 && axis->range.high >= 1e4);
        et_decimal fixed = et_decimal_of(size, decimals, has_commas);
        et_format_into(tick->label, sizeof tick->label, "%s%s", sign, fixed.text);
    }
}

/* False when there are too many. */
static bool add_tick(et_axis *axis, double value, double step)
{
    if (value < axis->range.low || value > axis->range.high)
        return true;
    if (axis->tick_count == ET_MOST_TICKS)
        return false;
    et_tick *tick = &axis->ticks[axis->tick_count++];
    tick->value = value;
    label_tick(axis, tick, step);
    return true;
}

static bool has_room(const et_axis *axis, bool is_horizontal)
{
    /* Ticks crowd at one end of a log scale, so they may come closer there. */
    double least =
        (is_horizontal ? LEAST_TICK_WIDTH : LEAST_TICK_HEIGHT) * (axis->scale == ET_EVEN ? 1.4 : 1);
    if (is_horizontal)
        least = fmax(least, et_axis_widest_label(axis) + LABEL_GAP);
    for (size_t i = 1; i < axis->tick_count; i++)
        if (fabs(et_axis_position(axis, axis->ticks[i].value) -
                 et_axis_position(axis, axis->ticks[i - 1].value)) < least)
            return false;
    return true;
}

static const double round_steps[] = {1, 2, 5};

/* Tries steps of 1, 2 and 5 times a power of ten, from the finest. */
static void choose_even_ticks(et_axis *axis, bool is_horizontal)
{
    double finest = pow(10, floor(log10((axis->range.high - axis->range.low) / ET_MOST_TICKS)));
    if (axis->is_whole)
        finest = fmax(finest, 1);
    for (int attempt = 0; attempt < 12; attempt++) {
        int decade = attempt / 3;
        double step = finest * round_steps[attempt % 3] * pow(10, decade);
        double first = ceil(axis->range.low / step);
        bool fits = true;
        axis->tick_count = 0;
        for (int i = 0; i <= ET_MOST_TICKS && fits; i++)
            fits = add_tick(axis, (first + i) * step + 0.0, step);
        if (fits && has_room(axis, is_horizontal))
            return;
    }
}

/* Ticks at every stride-th power of base, each times every factor. */
static bool try_powers(et_axis *axis, double base, int stride, const double *factors, size_t count,
                       bool is_horizontal)
{
    int first = (int)floor(log(axis->range.low) / log(base) / stride) * stride;
    axis->tick_count = 0;
    for (int power = first; pow(base, power) <= axis->range.high; power += stride) {
        double value = pow(base, power);
        for (size_t i = 0; i < count && (value >= 1 || !axis->is_whole); i++)
            if (!add_tick(axis, factors[i] * value, base == 2 ? pow(10, power) : value))
                return false;
    }
    return has_room(axis, is_horizontal);
}

static void choose_power_ticks(et_axis *axis, bool is_horizontal)
{
    static const double fine_steps[] = {1, 2, 3, 5, 7};
    int base = axis->scale == ET_LOG2 ? 2 : 10, stride = 1;
    if (base == 10 && try_powers(axis, base, stride, fine_steps, ET_LENGTH(fine_steps), is_horizontal))
        return;
    if (base == 10 && try_powers(axis, base, stride, round_steps, ET_LENGTH(round_steps), is_horizontal))
        return;
    while (!try_powers(axis, base, stride, round_steps, 1, is_horizontal))
        stride++;
}

static bool try_stops(et_axis *axis, bool is_horizontal)
{
    axis->tick_count = 0;
    for (size_t i = 0; i < axis->stop_count; i++)
        add_tick(axis, axis->stops[i], 1);
    return axis->tick_count && has_room(axis, is_horizontal);
}

void et_axis_place(et_axis *axis, double from, double to, bool is_horizontal)
{
    axis->from = from;
    axis->to = to;
    if (try_stops(axis, is_horizontal))
        return;
    axis->tick_count = 0;
    if (axis->scale != ET_EVEN)
        choose_power_ticks(axis, is_horizontal);
    /* A short stretch of a log scale holds too few powers, and is nearly linear. */
    bool is_short =
        axis->range.high < 10 * axis->range.low && axis->tick_count < (axis->scale == ET_LOG2 ? 2 : 4);
    if (axis->scale == ET_EVEN || is_short) {
        et_scale scale = axis->scale;
        axis->scale = scale == ET_LOG2 ? ET_LOG10 : scale; /* for labels with no K or M */
        choose_even_ticks(axis, is_horizontal);
        axis->scale = scale;
    }
}

double et_draw_x_axis(et_output *out, const et_axis *axis, double y, double grid_top, const char *label,
                      double figure_width)
{
    et_type_style centred = {.anchor = ET_MIDDLE};
    et_draw_rule(out, axis->from, y, axis->to, y, 0.8, false);
    for (size_t i = 0; i < axis->tick_count; i++) {
        const et_tick *tick = &axis->ticks[i];
        double x = et_axis_position(axis, tick->value);
        et_draw_rule(out, x, grid_top, x, y, 0.08, false);
        et_draw_rule(out, x, y, x, y + TICK_LENGTH, 0.8, false);
        if (x + et_type_width(tick->label, centred) / 2 <= figure_width)
            et_draw_text(out, x, y + TICK_LENGTH + 9, centred, tick->label);
    }
    double top = y + TICK_LENGTH + ET_LINE_HEIGHT + 4, room = figure_width - 2 * ET_MARGIN;
    double half = fmin(et_type_width(label, centred), room) / 2;
    double centre = fmin((axis->from + axis->to) / 2, figure_width - ET_MARGIN - half);
    return top + et_draw_wrapped(out, centre, top, room, centred, label);
}
