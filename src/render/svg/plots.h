/* The kinds of plot, one file each. Each is drawn from top down, and returns where it ends. */
#ifndef ET_RENDER_SVG_PLOTS_H
#define ET_RENDER_SVG_PLOTS_H

#include "base/output.h"
#include "result/model.h"

double et_draw_lines(et_output *out, const et_figure *figure, double width, double top);
double et_draw_bars(et_output *out, const et_figure *figure, double width, double top);

#endif
