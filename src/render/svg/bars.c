/* Bars and the waterfall: a row each, with the label on the left and the value on the right, where no length
 * of either can collide with a bar. */
#include "base/text.h"
#include "render/svg/axis.h"
#include "render/svg/draw.h"
#include "render/svg/legend.h"
#include "render/svg/plots.h"
#include "render/xml.h"
#include "result/rounding.h"

#include <math.h>

enum { GAP = 10, ROW_PADDING = 8, GAIN_COLOUR = 0, LOSS_COLOUR = 1, TOTAL_COLOUR = 7 };

static const et_type_style interval_style = {.size = ET_TYPE_SIZE - 2, .anchor = ET_END, .is_quiet = true};

typedef struct bar_plot {
    et_output *out;
    const et_point *points;
    size_t count;
    bool is_waterfall;
    int decimals;
    double label_width, right;
    et_axis axis;
} bar_plot;

typedef struct value_text {
    char value[48], interval[96];
} value_text;

static bool is_total(const bar_plot *plot, size_t index)
{
    return plot->is_waterfall && index + 1 == plot->count;
}

static double start_of(const bar_plot *plot, size_t index)
{
    double start = 0;
    for (size_t i = 0; plot->is_waterfall && !is_total(plot, index) && i < index; i++)
        start += isnan(plot->points[i].y) ? 0 : plot->points[i].y;
    return start;
}

static void append_number(const bar_plot *plot, char *text, size_t size, double number, const char *plus)
{
    et_decimal fixed = et_decimal_of(number, plot->decimals, true);
    if (fixed.text[0] == '-')
        et_append(text, size, "\u2212%s", fixed.text + 1);
    else
        et_append(text, size, "%s%s", number > 0 ? plus : "", fixed.text);
}

static value_text describe(const bar_plot *plot, size_t index)
{
    const et_point *point = &plot->points[index];
    value_text text = {"", ""};
    if (isnan(point->y))
        et_append(text.value, sizeof text.value, "unknown");
    else
        append_number(plot, text.value, sizeof text.value, point->y, plot->is_waterfall ? "+" : "");
    if (!isnan(point->low)) {
        append_number(plot, text.interval, sizeof text.interval, point->low, "");
        et_append(text.interval, sizeof text.interval, " to ");
        append_number(plot, text.interval, sizeof text.interval, point->high, "");
    }
    return text;
}

static void choose_scale(bar_plot *plot, bool is_log)
{
    et_range range = ET_EMPTY_RANGE;
    double largest = 0;
    for (size_t i = 0; i < plot->count; i++) {
        double start = start_of(plot, i);
        const et_point *point = &plot->points[i];
        et_range_include(&range, start + point->y);
        et_range_include(&range, start + point->low);
        et_range_include(&range, start + point->high);
        largest = fmax(largest, fabs(point->y));
    }
    is_log = is_log && !plot->is_waterfall && range.low > 0;
    et_range_include(&range, is_log ? range.low / 2 : 0);
    plot->axis = et_axis_new(range, is_log ? ET_LOG10 : ET_EVEN, 0.02);
    /* The largest value gets four significant digits. */
    plot->decimals = largest > 0 ? (int)fmin(fmax(0, 3 - floor(log10(largest))), 8) : 0;
    if (largest >= 1e-3)
        plot->decimals = ET_MIN(plot->decimals, 4);
}

static void lay_out(bar_plot *plot, double width)
{
    double value_width = 0;
    for (size_t i = 0; i < plot->count; i++) {
        value_text text = describe(plot, i);
        et_type_style style = {.is_bold = is_total(plot, i)};
        value_width = fmax(value_width, et_type_width(text.value, style));
        value_width = fmax(value_width, et_type_width(text.interval, interval_style));
        plot->label_width = fmax(plot->label_width, et_type_width(plot->points[i].label, style) + 1);
    }
    plot->label_width = fmin(plot->label_width, 0.33 * width);
    plot->right = width - ET_MARGIN;
    et_axis_place(&plot->axis, ET_MARGIN + plot->label_width + GAP,
                  plot->right - fmin(value_width, 0.35 * width) - GAP, true);
}

/* Returns the label's height. With out NULL it only measures. */
static double draw_label(const bar_plot *plot, size_t index, et_output *out, double top)
{
    et_type_style style = {.anchor = ET_END, .is_bold = is_total(plot, index)};
    return et_draw_wrapped(out, ET_MARGIN + plot->label_width, top, plot->label_width, style,
                           plot->points[index].label);
}

static double row_height(const bar_plot *plot, size_t index)
{
    bool is_tall = plot->is_waterfall || !isnan(plot->points[index].low);
    return fmax(draw_label(plot, index, NULL, 0), (is_tall ? 2 : 1) * ET_LINE_HEIGHT) + ROW_PADDING;
}

static double position(const bar_plot *plot, double value)
{
    return fmax(plot->axis.from, fmin(et_axis_position(&plot->axis, value), plot->axis.to));
}

static double thickness(const bar_plot *plot)
{
    return plot->is_waterfall ? 22 : 14;
}

static void draw_bar(const bar_plot *plot, size_t index, double start, double y)
{
    const et_point *point = &plot->points[index];
    size_t colour = point->y < 0 ? LOSS_COLOUR : GAIN_COLOUR;
    if (is_total(plot, index))
        colour = TOTAL_COLOUR;
    double from = position(plot, start), to = position(plot, start + point->y);
    et_draw_box(plot->out, fmin(from, to), y - thickness(plot) / 2, fmax(fabs(to - from), 1), thickness(plot),
                et_colour(colour), point->is_estimate);
    if (isnan(point->low))
        return;
    double low = position(plot, start + point->low), high = position(plot, start + point->high);
    et_print(plot->out,
             "<path d=\"M%.1f %.1fv8m0 -4H%.1fm0 -4v8\" fill=\"none\" stroke=\"currentColor\" "
             "stroke-width=\"1.2\"/>\n",
             low, y - 4, high);
}

static void draw_row(const bar_plot *plot, size_t index, double start, double top)
{
    const et_point *point = &plot->points[index];
    double height = row_height(plot, index), y = top + height / 2;
    draw_label(plot, index, plot->out, y - draw_label(plot, index, NULL, 0) / 2);
    value_text text = describe(plot, index);
    et_type_style style = {.anchor = ET_END, .is_bold = is_total(plot, index), .is_quiet = isnan(point->y)};
    et_draw_text(plot->out, plot->right, *text.interval ? y - 6 : y, style, text.value);
    if (*text.interval)
        et_draw_text(plot->out, plot->right, y + 7, interval_style, text.interval);
    if (isnan(point->y))
        return;
    draw_bar(plot, index, start, y);
    et_print(plot->out,
             "<rect class=\"value\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"#808080\" "
             "fill-opacity=\"0\"><title>",
             plot->axis.from, top, plot->axis.to - plot->axis.from, height);
    et_put_xml_text(plot->out, point->label);
    et_put(plot->out, ": ");
    et_put_point_value(plot->out, point);
    et_put(plot->out, "</title></rect>\n");
}

/* Joins the end of a step to the start of the next. */
static void draw_connector(const bar_plot *plot, size_t index, double start, double top)
{
    double step = plot->points[index].y, bottom = top + row_height(plot, index);
    double x = position(plot, isnan(step) ? start : start + step), edge = thickness(plot) / 2;
    double from = (top + bottom) / 2 + (isnan(step) ? -edge : edge);
    et_draw_rule(plot->out, x, from, x, bottom + row_height(plot, index + 1) / 2 - edge, 0.5, isnan(step));
}

double et_draw_bars(et_output *out, const et_figure *figure, double width, double top)
{
    const et_figure_style *style = &figure->style;
    const et_series *series = figure->series.at;
    bar_plot plot = {out, series->points.at, series->points.count,
                     .is_waterfall = style->plot == ET_WATERFALL};
    choose_scale(&plot, style->log_x || style->log_y);
    lay_out(&plot, width);
    double foot = top + 2;
    bool has_estimate = false;
    for (size_t i = 0; i < plot.count; i++) {
        foot += row_height(&plot, i);
        has_estimate |= plot.points[i].is_estimate && !isnan(plot.points[i].y);
    }
    foot = round(foot) + 0.5;
    double bottom =
        et_draw_x_axis(out, &plot.axis, foot, top, *style->y_label ? style->y_label : style->x_label, width);
    et_draw_rule(out, position(&plot, 0), top, position(&plot, 0), foot, 0.8, false);
    for (size_t i = 0; i < plot.count; i++) {
        double start = start_of(&plot, i);
        if (plot.is_waterfall && !is_total(&plot, i))
            draw_connector(&plot, i, start, top);
        draw_row(&plot, i, start, top);
        top += row_height(&plot, i);
    }
    et_legend_entry estimated = {"estimated", ET_HOLLOW_BOX, 0};
    return et_draw_legend(out, &estimated, has_estimate, plot.axis.from, plot.right, bottom + 4);
}
