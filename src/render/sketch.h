/* Figures in ASCII, which read the same in any terminal, locale and log. */
#ifndef ET_RENDER_SKETCH_H
#define ET_RENDER_SKETCH_H

#include "base/output.h"
#include "result/model.h"

/* Whether the figure asks for a sketch, and has few enough lines to be told apart in one. */
bool et_can_sketch(const et_figure *figure);

/* Empty where the heading above has said it. */
const char *et_title_of_sketch(const et_figure *figure);

/* Whole lines, without the title and the caption. */
void et_put_sketch(et_output *out, const et_figure *figure);

#endif
