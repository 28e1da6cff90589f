#include "render/svg/legend.h"

#include "render/svg/draw.h"

#include <math.h>

enum { SYMBOL_WIDTH = 28, TEXT_INDENT = 34, COLUMN_GAP = 14, ROW_GAP = 3 };

void et_draw_short_tick(et_output *out, double x, double y, size_t kind)
{
    et_print(out, "<path d=\"M%.1f %.1fv-9\" stroke=\"%s\" stroke-width=\"1.8\"/>\n", x, y,
             kind ? et_colour(kind + 1) : "currentColor");
}

void et_draw_arrow(et_output *out, double x, double y, size_t colour)
{
    et_print(out, "<path d=\"M%.1f %.1fl5 10l-5 -3l-5 3z\" fill=\"%s\"/>\n", x, y, et_colour(colour));
}

static void draw_symbol(et_output *out, const et_legend_entry *entry, double left, double y)
{
    double centre = left + SYMBOL_WIDTH / 2.0;
    switch (entry->symbol) {
    case ET_SOLID_LINE:
    case ET_DASHED_LINE:
    case ET_BARE_LINE:
        et_print(out, "<path d=\"M%.1f %.1fh%d", left, y, SYMBOL_WIDTH);
        et_end_line(out, et_colour(entry->colour), entry->symbol == ET_DASHED_LINE, false);
        if (entry->symbol != ET_BARE_LINE)
            et_draw_marker(out, centre, y, entry->colour, et_colour(entry->colour), false);
        break;
    case ET_MARKER:
        et_draw_marker(out, centre, y, entry->colour, et_colour(entry->colour), false);
        break;
    case ET_HOLLOW_MARKER:
        et_draw_marker(out, centre, y, 0, "currentColor", true);
        break;
    case ET_HOLLOW_BOX:
        et_draw_box(out, centre - 9, y - 5, 18, 10, "currentColor", true);
        break;
    case ET_SHORT_TICK:
        et_draw_short_tick(out, centre, y + 4.5, entry->colour);
        break;
    case ET_RULE:
        et_draw_rule(out, centre, y - 4.5, centre, y + 4.5, 0.55, true);
        break;
    case ET_ARROW:
        et_draw_arrow(out, centre, y - 5, entry->colour);
        break;
    }
}

static bool is_series(const et_legend_entry *entry)
{
    return entry->symbol <= ET_MARKER;
}

double et_draw_legend(et_output *out, const et_legend_entry *entries, size_t count, double left, double right,
                      double top)
{
    const et_type_style plain = {0};
    double widest = 0, room = right - left + COLUMN_GAP;
    for (size_t i = 0; i < count; i++)
        widest = fmax(widest, et_type_width(entries[i].text, plain));
    double pitch = fmin(TEXT_INDENT + widest + COLUMN_GAP + 1, room);
    size_t columns = (size_t)(room / pitch);
    /* Where series come as twins of one colour, such as solid and dashed, each colour has a row. */
    bool has_twins = false;
    for (size_t i = 1; i < count; i++)
        has_twins |= entries[i].colour == entries[i - 1].colour && is_series(&entries[i]);

    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && end - first < columns &&
               !(has_twins && entries[end].colour != entries[first].colour))
            end++;
        double height = ET_LINE_HEIGHT;
        for (size_t i = first; i < end; i++) {
            double x = left + (double)(i - first) * pitch;
            draw_symbol(out, &entries[i], x, top + ET_LINE_HEIGHT / 2.0);
            height = fmax(height, et_draw_wrapped(out, x + TEXT_INDENT, top, pitch - TEXT_INDENT - COLUMN_GAP,
                                                  plain, entries[i].text));
        }
        top += height + ROW_GAP;
    }
    return top;
}
