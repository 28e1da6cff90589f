/* Lines in bands. */
#include "base/text.h"
#include "render/svg/draw.h"
#include "render/svg/legend.h"
#include "render/svg/plots.h"
#include "render/svg/scales.h"
#include "render/xml.h"
#include "result/rounding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MARKERS = 40,
    MOST_POINTS_OF_A_THICK_LINE = 150,
    LOOSE_MARKER_GAP = 7,
    MARKER_GAP = 16,
    SPARSE_MARKER_GAP = 70,
    HOVER_GAP = 5,
    MOST_ARROW_ROWS = 4,
    MOST_MARK_ROWS = 8
};

typedef struct line_plot {
    et_output *out;
    const et_figure *figure;
    double width;
    et_axis x, y;
    ET_VECTOR(et_legend_entry) legend;
    size_t series_entries;   /* the rest of the legend explains symbols */
    ET_VECTOR(char *) texts; /* that were made for the legend */
} line_plot;

static void add_entry(line_plot *plot, const char *text, et_symbol symbol, size_t colour)
{
    if (*text)
        plot->out->failed |= !et_push(&plot->legend, (et_legend_entry){text, symbol, colour});
}

/* Takes text, which is NULL if it could not be allocated. */
static void add_made_entry(line_plot *plot, char *text, et_symbol symbol, size_t colour)
{
    if (text && et_push(&plot->texts, text)) {
        add_entry(plot, text, symbol, colour);
    } else {
        plot->out->failed = true;
        free(text);
    }
}

static const et_type_style rule_style = {ET_TYPE_SIZE - 1, ET_MIDDLE, .is_quiet = true};

static bool is_on_axis(const line_plot *plot, const et_figure_mark *mark)
{
    return mark->x >= plot->x.range.low && mark->x <= plot->x.range.high;
}

/* A lone rule has its label above it, if that fits. Any other has its number there, and the label in the
 * legend. */
static bool has_label_above(const line_plot *plot, const et_figure_mark *mark)
{
    size_t rules = 0;
    for (size_t i = 0; i < plot->figure->marks.count; i++)
        rules += !plot->figure->marks.at[i].is_minor && is_on_axis(plot, &plot->figure->marks.at[i]);
    return rules == 1 && is_on_axis(plot, mark) && et_type_width(mark->label, rule_style) < 0.7 * plot->width;
}

static void list_rules(line_plot *plot)
{
    for (size_t i = 0; i < plot->figure->marks.count; i++) {
        const et_figure_mark *mark = &plot->figure->marks.at[i];
        if (mark->is_minor || has_label_above(plot, mark))
            continue;
        char *text = et_new_text("%s%s: %s", et_decimal_of(mark->x, 0, false).text,
                                 is_on_axis(plot, mark) ? "" : ", off the axis", mark->label);
        add_made_entry(plot, text, ET_RULE, 0);
    }
}

/* The label of each vertical rule goes in the first row above the plot where it touches no other. With out
 * NULL it only counts the rows. */
static size_t draw_rules(const line_plot *plot, et_output *out)
{
    et_range taken[MOST_MARK_ROWS];
    size_t rows = 0;
    for (size_t i = 0; i < plot->figure->marks.count; i++) {
        const et_figure_mark *mark = &plot->figure->marks.at[i];
        if (mark->is_minor || !is_on_axis(plot, mark))
            continue;
        et_decimal number = et_decimal_of(mark->x, 0, false);
        const char *label = has_label_above(plot, mark) ? mark->label : number.text;
        double x = et_axis_position(&plot->x, mark->x), width = et_type_width(label, rule_style);
        double left = fmax(ET_MARGIN, fmin(x - width / 2, plot->width - ET_MARGIN - width));
        size_t row = 0;
        while (row < rows && left < taken[row].high + 8 && left + width > taken[row].low - 8)
            row++;
        if (out)
            et_draw_rule(out, x, plot->y.from, x, plot->y.to, 0.55, true);
        if (row == MOST_MARK_ROWS || !*label)
            continue;
        if (row == rows)
            taken[rows++] = ET_EMPTY_RANGE;
        et_range_include(&taken[row], left);
        et_range_include(&taken[row], left + width);
        if (out)
            et_draw_text(out, left + width / 2, plot->y.to - ((double)row + 0.5) * ET_LINE_HEIGHT, rule_style,
                         label);
    }
    return rows;
}

static void draw_minor_marks(line_plot *plot)
{
    size_t first_entry = plot->legend.count;
    for (size_t i = 0; i < plot->figure->marks.count; i++) {
        const et_figure_mark *mark = &plot->figure->marks.at[i];
        if (!mark->is_minor || !is_on_axis(plot, mark))
            continue;
        size_t entry = first_entry;
        while (entry < plot->legend.count && strcmp(plot->legend.at[entry].text, mark->label) != 0)
            entry++;
        if (entry == plot->legend.count)
            add_entry(plot, mark->label, ET_SHORT_TICK, entry - first_entry);
        et_draw_short_tick(plot->out, et_axis_position(&plot->x, mark->x), plot->y.from, entry - first_entry);
    }
}

static void draw_y_axis(const line_plot *plot, double label_room)
{
    const et_axis *axis = &plot->y;
    double left = plot->x.from;
    et_draw_rule(plot->out, left, axis->from, left, axis->to, 0.8, false);
    for (size_t i = 0; i < axis->tick_count; i++) {
        double y = et_axis_position(axis, axis->ticks[i].value);
        et_draw_rule(plot->out, left, y, plot->x.to, y, axis->ticks[i].value == 0 ? 0.5 : 0.08, false);
        et_draw_rule(plot->out, left - 4, y, left, y, 0.8, false);
        et_draw_text(plot->out, left - 7, y, (et_type_style){.anchor = ET_END}, axis->ticks[i].label);
    }
    et_put(plot->out, "<g transform=\"rotate(-90)\">\n");
    et_draw_wrapped(plot->out, -(axis->from + axis->to) / 2, ET_MARGIN, label_room,
                    (et_type_style){.anchor = ET_MIDDLE}, plot->figure->style.y_label);
    et_put(plot->out, "</g>\n");
}

static double x_of(const line_plot *plot, const et_point *point)
{
    return et_axis_position(&plot->x, point->x);
}

static void put_vertex(const line_plot *plot, bool is_first, double x, double value)
{
    et_print(plot->out, "%c%.1f %.1f", is_first ? 'M' : 'L', x, et_axis_position(&plot->y, value));
}

/* How many points from this one, going by step, fall in its column of pixels. Only their extremes are drawn,
 * so a million points make a small file. */
static size_t column_length(const line_plot *plot, const et_point *point, ptrdiff_t step, size_t most)
{
    double column = floor(x_of(plot, point));
    size_t length = 1;
    while (length < most && floor(x_of(plot, point + step * (ptrdiff_t)length)) == column)
        length++;
    return length;
}

static void put_band_edge(const line_plot *plot, const et_point *points, size_t count, bool is_upper)
{
    ptrdiff_t step = is_upper ? 1 : -1;
    for (size_t done = 0, length; done < count; done += length) {
        const et_point *point = points + (is_upper ? done : count - 1 - done);
        length = column_length(plot, point, step, count - done);
        et_range band = ET_EMPTY_RANGE;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)length; i++)
            et_range_include(&band, is_upper ? point[i].high : point[-i].low);
        put_vertex(plot, is_upper && done == 0, x_of(plot, point), is_upper ? band.high : band.low);
    }
}

/* A band for each stretch of points with intervals; for a lone point, a whisker. */
static void draw_bands(const line_plot *plot, const et_series *series)
{
    const et_point *points = series->points.at;
    for (size_t first = 0, end; first < series->points.count; first = end + 1) {
        for (end = first; end < series->points.count && !isnan(points[end].low);)
            end++;
        if (end == first)
            continue;
        et_put(plot->out, "<path d=\"");
        put_band_edge(plot, points + first, end - first, true);
        put_band_edge(plot, points + first, end - first, false);
        if (end - first == 1)
            et_print(plot->out, "\" stroke=\"%s\"/>\n", et_colour(series->colour));
        else
            et_print(plot->out, "z\" fill=\"%s\" fill-opacity=\"%g\"/>\n", et_colour(series->colour),
                     plot->figure->series.count > 6 ? 0.06 : 0.15);
    }
}

static bool is_alone(const et_series *series, size_t index)
{
    const et_point *points = series->points.at;
    return (index == 0 || points[index].follows_gap) &&
           (index + 1 == series->points.count || points[index + 1].follows_gap);
}

static void draw_line(const line_plot *plot, const et_series *series)
{
    if (!series->points.count || series->stroke == ET_LOOSE)
        return;
    et_put(plot->out, "<path d=\"");
    for (size_t first = 0, length; first < series->points.count; first += length) {
        const et_point *points = series->points.at + first;
        length = column_length(plot, points, 1, series->points.count - first);
        size_t lowest = 0, highest = 0;
        for (size_t i = 1; i < length; i++) {
            lowest = points[i].y < points[lowest].y ? i : lowest;
            highest = points[i].y > points[highest].y ? i : highest;
        }
        for (size_t i = 0; i < length; i++)
            if (i == 0 || i == lowest || i == highest || i == length - 1)
                put_vertex(plot, first + i == 0 || points[i].follows_gap, x_of(plot, points + i),
                           points[i].y);
        /* A point that no line reaches gets a stub, as in the legend, to tell it from its twin. */
        et_put(plot->out, is_alone(series, first + length - 1) ? "m-14.5 0h29" : "");
    }
    et_end_line(plot->out, et_colour(series->colour), series->stroke == ET_DASHED,
                series->points.count > MOST_POINTS_OF_A_THICK_LINE);
}

static bool is_off_scale(const line_plot *plot, const et_point *point)
{
    return point->y > plot->y.range.high;
}

/* Arrows of different colours would hide each other, so each colour that leaves the scale has its own row. */
static size_t row_of_arrows(const line_plot *plot, const et_series *series)
{
    const et_series *all = plot->figure->series.at;
    size_t row = 0, last_colour = SIZE_MAX;
    for (const et_series *other = all; other->colour != series->colour; other++) {
        for (size_t i = 0; i < other->points.count && other->colour != last_colour; i++) {
            if (is_off_scale(plot, &other->points.at[i])) {
                last_colour = other->colour;
                row++;
            }
        }
    }
    return row % MOST_ARROW_ROWS;
}

/* A crowded line gets a marker only now and then, to tell it from the others without colour. */
static void draw_markers(const line_plot *plot, const et_series *series)
{
    if (series->stroke == ET_FITTED)
        return;
    double least_gap = series->stroke == ET_LOOSE ? LOOSE_MARKER_GAP : MARKER_GAP, last_x = -INFINITY;
    if (series->points.count > MOST_MARKERS && series->stroke != ET_LOOSE)
        least_gap = SPARSE_MARKER_GAP;
    for (size_t i = 0; i < series->points.count; i++) {
        const et_point *point = &series->points.at[i];
        double x = x_of(plot, point);
        bool changes = i > 0 && point->is_estimate != point[-1].is_estimate;
        bool leaves = i > 0 && is_off_scale(plot, point) && !is_off_scale(plot, point - 1);
        bool ends = i + 1 == series->points.count;
        if (fabs(x - last_x) < (changes || leaves || ends ? 4 : least_gap) || point->y < plot->y.range.low)
            continue;
        last_x = x;
        if (is_off_scale(plot, point))
            et_draw_arrow(plot->out, x, plot->y.to + 9 * (double)row_of_arrows(plot, series), series->colour);
        else
            et_draw_marker(plot->out, x, et_axis_position(&plot->y, point->y), series->colour,
                           et_colour(series->colour), point->is_estimate);
    }
}

static void draw_hover_targets(const line_plot *plot, const et_series *series)
{
    double last_x = -INFINITY;
    et_print(plot->out, "<g fill=\"%s\" fill-opacity=\"0\">\n", et_colour(series->colour));
    for (size_t i = 0; i < series->points.count; i++) {
        const et_point *point = &series->points.at[i];
        double x = x_of(plot, point);
        if (fabs(x - last_x) < HOVER_GAP || point->y < plot->y.range.low)
            continue;
        last_x = x;
        et_print(plot->out, "<circle class=\"value\" cx=\"%.1f\" cy=\"%.1f\" r=\"7\"><title>", x,
                 fmax(et_axis_position(&plot->y, point->y), plot->y.to));
        et_put_xml_text(plot->out, series->name);
        et_put(plot->out, *series->name ? ", " : "");
        if (*point->label)
            et_put_xml_text(plot->out, point->label);
        else
            et_print(plot->out, "%.8g", point->x);
        et_put(plot->out, ": ");
        et_put_point_value(plot->out, point);
        et_put(plot->out, "</title></circle>\n");
    }
    et_put(plot->out, "</g>\n");
}

static void for_each_series(const line_plot *plot, void (*draw)(const line_plot *, const et_series *))
{
    for (size_t i = 0; i < plot->figure->series.count; i++)
        draw(plot, &plot->figure->series.at[i]);
}

static void draw_series(const line_plot *plot)
{
    /* An inner svg element clips what it holds. */
    double left = ceil(plot->x.from), top = ceil(plot->y.to);
    double width = floor(plot->x.to - left), height = floor(plot->y.from - top);
    et_print(plot->out, "<svg x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" viewBox=\"%g %g %g %g\">\n", left,
             top, width, height, left, top, width, height);
    for_each_series(plot, draw_bands);
    for_each_series(plot, draw_line);
    et_put(plot->out, "</svg>\n");
    for_each_series(plot, draw_markers);
    for_each_series(plot, draw_hover_targets);
}

/* Where the last part of a name such as "gpt2, sliding" starts, with its comma. NULL if it has one part. */
static const char *variant_of(const et_series *series)
{
    const char *comma = strrchr(series->name, ',');
    return comma && comma[1] == ' ' ? comma : NULL;
}

static int subject_length(const et_series *series)
{
    return (int)(variant_of(series) - series->name);
}

/* The first series that is drawn in the colour of this one, or else in its stroke. */
static const et_series *first_alike(const et_figure *figure, const et_series *series, bool in_colour)
{
    const et_series *other = figure->series.at;
    while (!other->points.count ||
           (in_colour ? other->colour != series->colour : other->stroke != series->stroke))
        other++;
    return other;
}

/* Whether each colour has one subject and each stroke one variant, and naming those takes fewer entries. */
static bool can_list_by_parts(const et_figure *figure)
{
    size_t drawn = 0, parts = 0;
    for (size_t i = 0; i < figure->series.count; i++) {
        const et_series *series = &figure->series.at[i];
        if (!series->points.count)
            continue;
        if (!variant_of(series))
            return false;
        const et_series *of_colour = first_alike(figure, series, true),
                        *of_stroke = first_alike(figure, series, false);
        if (subject_length(of_colour) != subject_length(series) ||
            strncmp(of_colour->name, series->name, (size_t)subject_length(series)) != 0 ||
            strcmp(variant_of(of_stroke), variant_of(series)) != 0)
            return false;
        drawn++;
        parts += (size_t)(of_colour == series) + (of_stroke == series);
    }
    return parts < drawn;
}

/* Lines that are wholly off the scale have only arrows, so their entry says where they are. */
static void add_series_entry(line_plot *plot, const et_series *series, bool is_for_colour)
{
    et_range values =
        is_for_colour ? et_values_of_colour(plot->figure, series->colour) : et_values_of_series(series);
    et_output text = {0};
    et_put_bytes(&text, series->name, is_for_colour ? (size_t)subject_length(series) : strlen(series->name));
    if (values.low > plot->y.range.high) {
        et_put(&text, " (");
        et_put_rounded(&text, values.low, ET_REAL);
        et_put(&text, " and up)");
    }
    add_made_entry(plot, et_output_take(&text), is_for_colour ? ET_SOLID_LINE : (et_symbol)series->stroke,
                   series->colour);
}

static void list_series(line_plot *plot)
{
    const et_figure *figure = plot->figure;
    const et_series *first = figure->series.at, *end = first + figure->series.count;
    bool is_by_parts = can_list_by_parts(figure);
    for (const et_series *series = first; series < end; series++)
        if (series->points.count && *series->name &&
            (!is_by_parts || first_alike(figure, series, true) == series))
            add_series_entry(plot, series, is_by_parts);
    plot->series_entries = plot->legend.count;
    for (const et_series *series = first; series < end && is_by_parts; series++)
        if (series->points.count && first_alike(figure, series, false) == series)
            add_entry(plot, variant_of(series) + strlen(", "), (et_symbol)series->stroke, ET_INK);
}

static void list_symbols(line_plot *plot)
{
    bool has_estimate = false;
    double highest = plot->y.range.high;
    size_t highest_colour = 0;
    for (size_t i = 0; i < plot->figure->series.count; i++) {
        const et_series *series = &plot->figure->series.at[i];
        for (size_t j = 0; j < series->points.count; j++) {
            has_estimate |= series->points.at[j].is_estimate;
            highest_colour = series->points.at[j].y > highest ? series->colour : highest_colour;
            highest = fmax(highest, series->points.at[j].y);
        }
    }
    add_entry(plot, has_estimate ? "estimated" : "", ET_HOLLOW_MARKER, 0);
    if (highest > plot->y.range.high) {
        et_output note = {0};
        et_put(&note, "off the scale, up to ");
        et_put_rounded(&note, highest, ET_REAL);
        add_made_entry(plot, et_output_take(&note), ET_ARROW, highest_colour);
    }
}

static double draw_legend(const line_plot *plot, double top)
{
    if (!plot->legend.count)
        return top;
    double left = plot->width < ET_FIGURE_WIDTH ? ET_MARGIN : plot->x.from, right = plot->width - ET_MARGIN;
    top = et_draw_legend(plot->out, plot->legend.at, plot->series_entries, left, right, top + 8);
    return et_draw_legend(plot->out, plot->legend.at + plot->series_entries,
                          plot->legend.count - plot->series_entries, left, right, top);
}

double et_draw_lines(et_output *out, const et_figure *figure, double width, double top)
{
    line_plot plot = {out, figure, width, .x = et_choose_x_axis(figure), .y = et_choose_y_axis(figure)};
    double height = round(fmax(0.46 * width, 220));
    double label_height = et_draw_wrapped(NULL, 0, 0, height + 30, (et_type_style){0}, figure->style.y_label);
    et_axis_place(&plot.y, height, 0, false);
    double left = round(ET_MARGIN + label_height + 12 + et_axis_widest_label(&plot.y)) + 0.5;
    et_axis_place(&plot.x, left, width - ET_MARGIN - 6, true);
    top = round(top + 4 + ET_LINE_HEIGHT * (double)draw_rules(&plot, NULL)) + 0.5;
    et_axis_place(&plot.y, top + height, top, false);

    draw_y_axis(&plot, height + 30);
    double bottom = et_draw_x_axis(out, &plot.x, top + height, top, figure->style.x_label, width);
    draw_rules(&plot, out);
    list_series(&plot);
    list_symbols(&plot);
    list_rules(&plot);
    draw_minor_marks(&plot);
    draw_series(&plot);
    bottom = draw_legend(&plot, bottom);
    for (size_t i = 0; i < plot.texts.count; i++)
        free(plot.texts.at[i]);
    free((void *)plot.texts.at);
    free(plot.legend.at);
    return bottom;
}
