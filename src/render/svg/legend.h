/* The key below a plot. */
#ifndef ET_RENDER_SVG_LEGEND_H
#define ET_RENDER_SVG_LEGEND_H

#include "base/output.h"
#include "result/result.h"

#include <stdint.h>

typedef enum et_symbol {
    /* The first four stand for series. */
    ET_SOLID_LINE = ET_SOLID,
    ET_DASHED_LINE = ET_DASHED,
    ET_BARE_LINE = ET_FITTED,
    ET_MARKER = ET_LOOSE,
    ET_HOLLOW_MARKER,
    ET_HOLLOW_BOX,
    ET_SHORT_TICK,
    ET_RULE,
    ET_ARROW
} et_symbol;

/* For a colour: that of the text, in an entry that explains a stroke whatever its colour. */
#define ET_INK SIZE_MAX

typedef struct et_legend_entry {
    const char *text;
    et_symbol symbol;
    size_t colour; /* for lines, markers, ticks and arrows */
} et_legend_entry;

/* Draws the entries between left and right, from top down, and returns where they end. */
double et_draw_legend(et_output *out, const et_legend_entry *entries, size_t count, double left, double right,
                      double top);

/* Symbols that plots share with the legend. y is the foot of the tick and the tip of the arrow. */
void et_draw_short_tick(et_output *out, double x, double y, size_t kind);
void et_draw_arrow(et_output *out, double x, double y, size_t colour);

#endif
