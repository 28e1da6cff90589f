/* The order in which every format for people lays out a result.
 *
 * The answer comes first: the verdict, the findings and the leading tables and figures. A report then has a
 * contents list, and each section's verdict with the rest of it folded away. */
#ifndef ET_RENDER_PAGE_H
#define ET_RENDER_PAGE_H

#include "render/grid.h"
#include "render/renderers.h"
#include "result/quote.h"

/* Parts of a page that hold other parts. */
typedef enum et_enclosure {
    ET_GALLERY,  /* figures that may stand side by side */
    ET_CONTENTS, /* links to the sections */
    ET_SECTION,  /* a heading, a verdict and a fold */
    ET_FOLD      /* what the reader opens by its label, or by a link to its key */
} et_enclosure;

/* All text arrives visible, for the format to escape. A key is a plain word. */
typedef struct et_page_style {
    void (*heading)(et_output *out, const char *text, size_t level); /* from level 1 */
    void (*paragraph)(et_output *out, const char *text, et_voice voice);
    /* title is empty where the heading above has said it. */
    void (*table)(et_output *out, et_grid *grid, const char *title);
    /* NULL leaves figures out. caption may be empty. */
    void (*figure)(et_output *out, const et_figure *figure, const char *caption);
    bool (*accepts)(const et_figure *figure);             /* NULL accepts all */
    void (*quote)(et_output *out, const et_quote *quote); /* its text; NULL leaves quotes out */

    /* A format that can fold has all three of these. key and label are "" where they do not apply. */
    void (*open)(et_output *out, et_enclosure enclosure, const char *key, const char *label);
    void (*close)(et_output *out, et_enclosure enclosure);
    void (*link)(et_output *out, const char *key, const char *title);

    /* One that cannot may name the result's folded tables instead. If this is NULL too, they are shown. */
    void (*list_folded)(et_output *out, const et_result *result);
} et_page_style;

void et_render_page(et_output *out, const et_selection *selection, const et_page_style *style);

#endif
