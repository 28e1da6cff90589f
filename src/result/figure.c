/* Building a result's figures. */
#include "result/figure.h"

#include "result/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

et_figure *et_add_figure(et_result *result, const char *name, const et_figure_style *style)
{
    if (!result)
        return NULL;
    et_figure *figure = malloc(sizeof *figure);
    if (!figure || !et_push(&result->figures, figure)) {
        et_allocated(result, false);
        free(figure);
        return NULL;
    }
    *figure = (et_figure){
        .owner = result, .name = et_keep_visible(result, name), .style = *style, .view = ET_WHOLE_VIEW};
    figure->style.title = et_keep_visible(result, style->title);
    figure->style.x_label = et_keep_visible(result, style->x_label);
    figure->style.y_label = et_keep_visible(result, style->y_label);
    figure->style.caption = et_keep_visible(result, style->caption);
    return figure;
}

void et_figure_free(et_figure *figure)
{
    for (size_t i = 0; i < figure->series.count; i++)
        free(figure->series.at[i].points.at);
    free(figure->series.at);
    free(figure->marks.at);
    free(figure);
}

void et_add_series(et_figure *figure, const char *name, size_t colour, et_stroke stroke)
{
    if (!figure || (figure->style.plot != ET_LINES && figure->series.count))
        return;
    et_series series = {.name = et_keep_visible(figure->owner, name), .colour = colour, .stroke = stroke};
    et_allocated(figure->owner, et_push(&figure->series, series));
}

void et_set_colour(et_figure *figure, size_t series, size_t colour)
{
    if (figure && series < figure->series.count)
        figure->series.at[series].colour = colour;
}

static bool can_be_drawn(et_point point, et_plot plot)
{
    if (plot == ET_WATERFALL)
        return true;
    return isfinite(point.y) && (plot == ET_BARS || isfinite(point.x));
}

void et_add_point(et_figure *figure, et_point point)
{
    if (!figure || !can_be_drawn(point, figure->style.plot))
        return;
    if (!figure->series.count)
        et_add_series(figure, "", 0, ET_SOLID);
    if (!figure->series.count)
        return;
    if (!isfinite(point.y))
        point.y = NAN;
    /* A point whose low and high were left at zero has no interval. */
    bool has_interval = isfinite(point.low) && isfinite(point.high) && point.low < point.high;
    if (isnan(point.y) || !has_interval)
        point.low = point.high = NAN;
    point.label = et_keep_visible(figure->owner, point.label);
    et_allocated(figure->owner, et_push(&figure->series.at[figure->series.count - 1].points, point));
}

void et_add_mark(et_figure *figure, double x, const char *label, bool is_minor)
{
    if (!figure || !isfinite(x))
        return;
    et_figure_mark mark = {x, et_keep_visible(figure->owner, label), is_minor};
    for (size_t i = 0; i < figure->marks.count; i++)
        if (figure->marks.at[i].x == x && strcmp(figure->marks.at[i].label, mark.label) == 0)
            return;
    et_allocated(figure->owner, et_push(&figure->marks, mark));
}

et_figure *et_find_figure(const et_result *result, const char *name)
{
    et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(result, i)); i++)
        if (!name || strcmp(figure->name, name) == 0)
            break;
    return figure;
}

static bool takes_view(const et_figure *figure)
{
    return figure->style.plot == ET_LINES && !figure->style.is_over_time;
}

static bool is_within(double x, et_limits limits)
{
    return !(x < limits.low || x > limits.high);
}

static bool has_point_within(const et_series *series, et_limits x, et_limits *passed)
{
    for (size_t i = 0; i < series->points.count; i++) {
        double next = series->points.at[i].x;
        if (is_within(next, x))
            return true;
        *passed = (et_limits){fmin(passed->low, next), fmax(passed->high, next)};
    }
    return false;
}

bool et_misses_every_point(const et_result *result, et_limits x, et_limits *drawn)
{
    *drawn = (et_limits){NAN, NAN};
    const et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(result, i)); i++)
        for (size_t j = 0; j < figure->series.count && takes_view(figure); j++)
            if (has_point_within(&figure->series.at[j], x, drawn))
                return false;
    return !isnan(drawn->low);
}

static void drop_points_outside(et_series *series, et_limits limits)
{
    size_t kept = 0;
    for (size_t i = 0; i < series->points.count; i++) {
        et_point point = series->points.at[i];
        if (is_within(point.x, limits))
            series->points.at[kept++] = point;
    }
    series->points.count = kept;
}

void et_set_view(et_result *result, et_view view)
{
    et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(result, i)); i++) {
        if (!takes_view(figure))
            continue;
        figure->view = view;
        for (size_t j = 0; j < figure->series.count; j++)
            drop_points_outside(&figure->series.at[j], view.x);
    }
}

void et_want_images(et_result *result, et_image_format format)
{
    if (result)
        result->wants_images[format] = true;
}

bool et_figure_is_empty(const et_figure *figure)
{
    for (size_t i = 0; i < figure->series.count; i++)
        if (figure->series.at[i].points.count)
            return false;
    return true;
}
