/* Type, colours and shapes. Lengths are in pixels, and y runs downwards. */
#ifndef ET_RENDER_SVG_DRAW_H
#define ET_RENDER_SVG_DRAW_H

#include "base/output.h"
#include "result/result.h"

enum { ET_FIGURE_WIDTH = 640, ET_TYPE_SIZE = 12, ET_LINE_HEIGHT = 15, ET_MARGIN = 8 };

typedef enum et_anchor { ET_START, ET_MIDDLE, ET_END } et_anchor;

typedef struct et_type_style {
    int size; /* 0 for ET_TYPE_SIZE */
    et_anchor anchor;
    bool is_bold, is_quiet;
} et_type_style;

/* A little more than the text takes in Helvetica. */
double et_type_width(const char *text, et_type_style style);
/* One line, centred on y. */
void et_draw_text(et_output *out, double x, double y, et_type_style style, const char *text);
/* Up to four lines from top down, with the middle left out of text that needs more. Returns their height.
 * With out NULL it only measures. */
double et_draw_wrapped(et_output *out, double x, double top, double width, et_type_style style,
                       const char *text);

/* In the ink's colour, at that opacity. */
void et_draw_rule(et_output *out, double x1, double y1, double x2, double y2, double opacity, bool is_dashed);

/* Colours come round again, but with another marker: the first 56 series all differ. */
const char *et_colour(size_t number);
void et_draw_marker(et_output *out, double x, double y, size_t number, const char *colour, bool is_hollow);
/* Ends a path element whose data is open. */
void et_end_line(et_output *out, const char *colour, bool is_dashed, bool is_thin);
void et_draw_box(et_output *out, double x, double y, double width, double height, const char *colour,
                 bool is_hollow);

/* A value for hover text, with its interval and whether it is an estimate. */
void et_put_point_value(et_output *out, const et_point *point);

#endif
