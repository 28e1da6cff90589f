#include "render/svg/scales.h"

#include <math.h>

#define NEARLY_ZERO 0.1

/* How many times above the rest a line must go to be cut off. In loss by context a collapse is the finding,
 * but where a figure is read for the gaps between its lines, a far lesser one hides them. */
#define FAR_ABOVE 10
#define FAR_ABOVE_GAPS 1.25

et_range et_values_of_series(const et_series *series)
{
    et_range range = ET_EMPTY_RANGE;
    for (size_t i = 0; i < series->points.count; i++)
        et_range_include(&range, series->points.at[i].y);
    return range;
}

et_range et_values_of_colour(const et_figure *figure, size_t colour)
{
    et_range range = ET_EMPTY_RANGE;
    for (size_t i = 0; i < figure->series.count; i++)
        for (size_t j = 0; j < figure->series.at[i].points.count && figure->series.at[i].colour == colour;
             j++)
            et_range_include(&range, figure->series.at[i].points.at[j].y);
    return range;
}

/* The top of a range that is drawn that many times as tall. */
static double stretched(et_range range, double times, bool is_log)
{
    return is_log ? range.low * pow(range.high / range.low, times)
                  : range.low + times * (range.high - range.low);
}

/* Over windows, a dashed line is the sliding twin of a solid one, and the gap between them is small. */
static bool is_read_for_gaps(const et_figure *figure)
{
    for (size_t i = 0; i < figure->series.count; i++)
        if (figure->series.at[i].stroke == ET_DASHED)
            return !figure->style.is_over_time;
    return false;
}

static double start_of(const et_series *series)
{
    return series->points.count ? series->points.at[0].y : NAN;
}

static size_t count_solid_starts(const et_figure *figure, double highest)
{
    size_t count = 0;
    for (size_t i = 0; i < figure->series.count; i++)
        count += figure->series.at[i].stroke == ET_SOLID && start_of(&figure->series.at[i]) <= highest;
    return count;
}

/* The height at which the better half of the solid lines, and at least two, have started. NaN with fewer. */
static double start_of_contenders(const et_figure *figure)
{
    size_t wanted = ET_MAX(2, (count_solid_starts(figure, INFINITY) + 1) / 2);
    double least = NAN;
    for (size_t i = 0; i < figure->series.count; i++)
        if (count_solid_starts(figure, start_of(&figure->series.at[i])) >= wanted)
            least = fmin(least, start_of(&figure->series.at[i]));
    return least;
}

/* What must stay on the axis: the whole of the colour that stays lowest, the starts, and any series that is
 * not far above. Only the gaps between contenders outweigh the start of a line. */
static et_range find_kept(const et_figure *figure, et_range all)
{
    const et_series *first = figure->series.at, *end = first + figure->series.count;
    et_range kept = all;
    for (const et_series *series = first; series < end; series++)
        if (series->points.count)
            kept.high = fmin(kept.high, et_values_of_colour(figure, series->colour).high);
    double modest = INFINITY;
    if (is_read_for_gaps(figure))
        modest = stretched((et_range){kept.low, fmax(kept.high, start_of_contenders(figure))}, 3,
                           figure->style.log_y);
    for (const et_series *series = first; series < end; series++)
        if (start_of(series) <= modest)
            kept.high = fmax(kept.high, start_of(series));
    modest = fmin(modest, 1.5 * kept.high);
    for (const et_series *series = first; series < end; series++)
        if (et_values_of_series(series).high <= modest)
            kept.high = fmax(kept.high, et_values_of_series(series).high);
    return kept;
}

/* Where to cut the axis if some models would flatten the others into one line, else infinity. */
static double find_ceiling(const et_figure *figure, et_range all)
{
    if (all.low <= 0)
        return INFINITY;
    et_range kept = find_kept(figure, all);
    double far_above = is_read_for_gaps(figure) ? FAR_ABOVE_GAPS : FAR_ABOVE;
    if (all.high < fmax(far_above * kept.high, stretched(kept, 5, figure->style.log_y)))
        return INFINITY;
    return kept.high + fmax(0.25 * (kept.high - kept.low), 0.02 * kept.high);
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
