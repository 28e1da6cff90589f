/* Figures as SVG. They use no style sheet and no ids, so they survive any converter and share a page. */
#ifndef ET_RENDER_SVG_SVG_H
#define ET_RENDER_SVG_SVG_H

#include "render/output.h"
#include "result/model.h"

#define ET_FIGURE_WIDTH 640

/* The svg element. The height follows from what the figure holds. */
void et_put_figure(et_output *out, const et_figure *figure, double width);

/* These draw a plot from top down and return where it ends. */
double et_draw_lines(et_output *out, const et_figure *figure, double width, double top);
double et_draw_bars(et_output *out, const et_figure *figure, double width, double top);

#endif
