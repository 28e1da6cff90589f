/* The output formats, one file each. api/result.c has the table of their names. */
#ifndef ET_RENDER_RENDERERS_H
#define ET_RENDER_RENDERERS_H

#include "base/output.h"
#include "result/model.h"

/* What to write: all of result, or just the table or figure that is set. */
typedef struct et_selection {
    const et_result *result;
    const et_table *table;
    const et_figure *figure;
    bool links_figures; /* they lie beside the output, as NAME.svg */
} et_selection;

typedef void et_renderer(et_output *out, const et_selection *selection);

et_renderer et_render_text;
et_renderer et_render_markdown;
et_renderer et_render_csv;
et_renderer et_render_json;
et_renderer et_render_latex;
et_renderer et_render_html;
et_renderer et_render_svg;
et_renderer et_render_junit;

#endif
