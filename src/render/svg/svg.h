/* Figures as SVG. They use no style sheet and no ids, so they survive any converter and share a page. */
#ifndef ET_RENDER_SVG_SVG_H
#define ET_RENDER_SVG_SVG_H

#include "base/output.h"
#include "result/model.h"

/* The svg element. The height follows from what the figure holds. */
void et_put_figure(et_output *out, const et_figure *figure, double width);

#endif
