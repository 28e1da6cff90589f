#include "render/svg/scales.h"

#include <math.h>

#define NEARLY_ZERO 0.1

static et_range values_of(const et_series *series)
{
    et_range range = ET_EMPTY_RANGE;
    for (size_t i = 0; i < series->points.count; i++)
        et_range_include(&range, series->points.at[i].y);
    return range;
}

static double highest_of_colour(const et_figure *figure, size_t colour)
{
    double highest = -INFINITY;
    for (size_t i = 0; i < figure->series.count; i++)
        if (figure->series.at[i].colour == colour)
            highest = fmax(highest, values_of(&figure->series.at[i]).high);
    return highest;
}

static double extent(et_range range, bool is_log)
{
    return is_log ? log(range.high / range.low) : range.high - range.low;
}

/* Where to cut the axis if a collapsing model would flatten the others into one line, else infinity. Every
 * series keeps its start and its lowest point. */
static double find_ceiling(const et_figure *figure, et_range all)
{
    /* Keep the whole of the colour that stays lowest, every start, and any series that is not far above. */
    et_range kept = all;
    for (size_t i = 0; i < figure->series.count; i++)
        if (figure->series.at[i].points.count)
            kept.high = fmin(kept.high, highest_of_colour(figure, figure->series.at[i].colour));
    for (size_t i = 0; i < figure->series.count; i++)
        if (figure->series.at[i].points.count)
            kept.high = fmax(kept.high, figure->series.at[i].points.at[0].y);
    double modest = 1.5 * kept.high;
    for (size_t i = 0; i < figure->series.count; i++) {
        double highest = values_of(&figure->series.at[i]).high;
        if (highest <= modest)
            kept.high = fmax(kept.high, highest);
    }
    bool is_log = figure->style.log_y;
    if (all.low <= 0 || all.high < 2 * kept.high || extent(all, is_log) < 5 * extent(kept, is_log))
        return INFINITY;
    return kept.high + fmax(0.5 * (kept.high - kept.low), 0.05 * kept.high);
}

/* An end that is left to the data never crosses one that the user gave. */
static et_range within_limits(et_range data, et_limits limits)
{
    et_range range = {fmin(data.low, limits.high), fmax(data.high, limits.low)};
    if (!isnan(limits.low))
        range.low = limits.low;
    if (!isnan(limits.high))
        range.high = limits.high;
    return range;
}

et_range et_shown_values(const et_figure *figure)
{
    et_range range = ET_EMPTY_RANGE;
    for (size_t i = 0; i < figure->series.count; i++)
        for (size_t j = 0; j < figure->series.at[i].points.count; j++)
            et_range_include(&range, figure->series.at[i].points.at[j].y);
    return within_limits(range, figure->view.y);
}

et_axis et_choose_y_axis(const et_figure *figure)
{
    et_range values = ET_EMPTY_RANGE, bands = ET_EMPTY_RANGE;
    for (size_t i = 0; i < figure->series.count; i++) {
        for (size_t j = 0; j < figure->series.at[i].points.count; j++) {
            const et_point *point = &figure->series.at[i].points.at[j];
            et_range_include(&values, point->y);
            et_range_include(&bands, figure->style.log_y && point->low <= 0 ? NAN : point->low);
            et_range_include(&bands, point->high);
        }
    }
    /* One bin of two documents can have a band a hundred times the curve's height: that runs off the plot. */
    double ceiling = find_ceiling(figure, values);
    double height = fmin(values.high, ceiling) - values.low;
    double reach = fmax(height, 0.15 * fabs(values.low));
    et_range shown = values;
    et_range_include(&shown, fmin(values.low, fmax(bands.low, values.low - reach)));
    et_range_include(&shown, fmax(values.high, fmin(bands.high, values.high + reach)));
    shown.high = fmin(shown.high, ceiling);
    if (values.low > 0)
        shown.low = fmax(shown.low, 0);
    return et_axis_new(within_limits(shown, figure->view.y), figure->style.log_y ? ET_LOG10 : ET_EVEN, 0.04);
}

static double next_x(const et_figure *figure, double after)
{
    double next = INFINITY;
    for (size_t i = 0; i < figure->series.count; i++)
        for (size_t j = 0; j < figure->series.at[i].points.count; j++)
            if (figure->series.at[i].points.at[j].x > after)
                next = fmin(next, figure->series.at[i].points.at[j].x);
    return next;
}

/* A window of 3,072 is better read from a tick of its own than between those of 2,048 and 4,096. */
static void list_stops(et_axis *axis, const et_figure *figure)
{
    double x = next_x(figure, -INFINITY);
    while (x < INFINITY && axis->stop_count < ET_MOST_STOPS) {
        axis->stops[axis->stop_count++] = x;
        x = next_x(figure, x);
    }
    if (x < INFINITY)
        axis->stop_count = 0;
}

et_axis et_choose_x_axis(const et_figure *figure)
{
    et_range range = ET_EMPTY_RANGE;
    bool is_whole = true;
    for (size_t i = 0; i < figure->series.count; i++) {
        for (size_t j = 0; j < figure->series.at[i].points.count; j++) {
            double x = figure->series.at[i].points.at[j].x;
            et_range_include(&range, x);
            is_whole &= x == trunc(x);
        }
    }
    bool is_log = figure->style.log_x && !figure->view.is_linear;
    et_limits limits = figure->view.x;
    /* A log axis has no 0, and a linear one that starts near 0 should show it. */
    if (is_log && limits.low <= 0)
        limits.low = NAN;
    if (figure->view.is_linear && range.low < NEARLY_ZERO * range.high)
        range.low = 0;
    et_axis axis = et_axis_new(within_limits(range, limits), is_log ? ET_LOG2 : ET_EVEN, 0.03);
    axis.is_whole = is_whole;
    if (is_whole)
        list_stops(&axis, figure);
    return axis;
}
