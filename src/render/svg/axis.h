/* Scales and their ticks. */
#ifndef ET_RENDER_SVG_AXIS_H
#define ET_RENDER_SVG_AXIS_H

#include "base/output.h"
#include "base/vector.h"

enum { ET_MOST_TICKS = 24, ET_MOST_STOPS = 12 };

typedef enum et_scale { ET_EVEN, ET_LOG2, ET_LOG10 } et_scale;

typedef struct et_range {
    double low, high;
} et_range;

#define ET_EMPTY_RANGE ((et_range){INFINITY, -INFINITY})

/* NaN changes nothing. */
void et_range_include(et_range *range, double value);

typedef struct et_tick {
    double value;
    char label[32];
} et_tick;

typedef struct et_axis {
    et_scale scale;
    et_range range;
    double from, to; /* where the range's ends are drawn */
    bool is_whole;   /* no tick falls between whole numbers */
    /* Whole numbers, ascending, that are the ticks if their labels have room: the data's few values. */
    double stops[ET_MOST_STOPS];
    size_t stop_count;
    et_tick ticks[ET_MOST_TICKS];
    size_t tick_count;
} et_axis;

/* Spans data, with that share of it spare at each end. The scale is linear for data that reaches 0. */
et_axis et_axis_new(et_range data, et_scale scale, double spare);
/* Lays the axis out, with round ticks whose labels do not touch. */
void et_axis_place(et_axis *axis, double from, double to, bool is_horizontal);
double et_axis_position(const et_axis *axis, double value);
double et_axis_widest_label(const et_axis *axis);

/* Draws the axis at y, with grid lines up to grid_top, and returns where its label ends. */
double et_draw_x_axis(et_output *out, const et_axis *axis, double y, double grid_top, const char *label,
                      double figure_width);

#endif
