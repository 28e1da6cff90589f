/* What the axes of a figure of lines span. */
#ifndef ET_RENDER_SVG_SCALES_H
#define ET_RENDER_SVG_SCALES_H

#include "render/svg/axis.h"
#include "result/model.h"

et_range et_values_of_series(const et_series *series);
et_range et_values_of_colour(const et_figure *figure, size_t colour);

/* These take a figure that is not empty. */

/* The points' values, or the user's limits where there are any. */
et_range et_shown_values(const et_figure *figure);

et_axis et_choose_x_axis(const et_figure *figure);
et_axis et_choose_y_axis(const et_figure *figure);

#endif
