/* The order in which every format for people lays out a result. */
#ifndef ET_RENDER_PAGE_H
#define ET_RENDER_PAGE_H

#include "render/grid.h"
#include "render/renderers.h"

/* All text arrives visible, for the format to escape. */
typedef struct et_page_style {
    void (*heading)(et_output *out, const char *text, size_t level); /* from level 1 */
    void (*paragraph)(et_output *out, const char *text, et_voice voice);
    /* title is empty where the heading above has said it. */
    void (*table)(et_output *out, et_grid *grid, const char *title);
    void (*figure)(et_output *out, const et_figure *figure); /* NULL leaves figures out */
} et_page_style;

void et_render_page(et_output *out, const et_selection *selection, const et_page_style *style);

#endif
