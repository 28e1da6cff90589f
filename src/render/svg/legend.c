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
    bool is_ink = entry->colour == ET_INK;
    const char *colour = is_ink ? "currentColor" : et_colour(entry->colour);
    switch (entry->symbol) {
    case ET_SOLID_LINE:
    case ET_DASHED_LINE:
    case ET_BARE_LINE:
        et_print(out, "<path d=\"M%.1f %.1fh%d", left, y, SYMBOL_WIDTH);
        et_end_line(out, colour, entry->symbol == ET_DASHED_LINE, false);
        if (entry->symbol != ET_BARE_LINE && !is_ink)
            et_draw_marker(out, centre, y, entry->colour, colour, false);
        break;
    case ET_MARKER:
        et_draw_marker(out, centre, y, is_ink ? 0 : entry->colour, colour, false);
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
    return entry->symbol <= ET_MARKER && entry->colour != ET_INK;
}

/* With its gap. Entries fill the columns row by row. */
static double column_width(const et_legend_entry *entries, size_t count, size_t columns, size_t column)
{
    double widest = 0;
    for (size_t i = column; i < count; i += columns)
        widest = fmax(widest, et_type_width(entries[i].text, (et_type_style){0}));
    return TEXT_INDENT + widest + COLUMN_GAP + 1;
}

static size_t count_columns(const et_legend_entry *entries, size_t count, double room)
{
    for (size_t columns = ET_MIN(count, (size_t)(room / TEXT_INDENT)); columns > 1; columns--) {
        double width = 0;
        for (size_t column = 0; column < columns; column++)
            width += column_width(entries, count, columns, column);
        if (width <= room)
            return columns;
    }
    return 1;
}

double et_draw_legend(et_output *out, const et_legend_entry *entries, size_t count, double left, double right,
                      double top)
{
    const et_type_style plain = {0};
    /* Where series come as twins of one colour, such as solid and dashed, each colour has a row, and the
     * columns are equally wide. */
    bool has_twins = false;
    for (size_t i = 1; i < count; i++)
        has_twins |= entries[i].colour == entries[i - 1].colour && is_series(&entries[i]);
    double room = right - left + COLUMN_GAP, widest = fmin(column_width(entries, count, 1, 0), room);
    size_t columns = has_twins ? (size_t)(room / widest) : count_columns(entries, count, room);

    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && end - first < columns &&
               !(has_twins && entries[end].colour != entries[first].colour))
            end++;
        double height = ET_LINE_HEIGHT, x = left;
        for (size_t i = first; i < end; i++) {
            double pitch = has_twins ? widest : fmin(column_width(entries, count, columns, i - first), room);
            draw_symbol(out, &entries[i], x, top + ET_LINE_HEIGHT / 2.0);
            height = fmax(height, et_draw_wrapped(out, x + TEXT_INDENT, top, pitch - TEXT_INDENT - COLUMN_GAP,
                                                  plain, entries[i].text));
            x += pitch;
        }
        top += height + ROW_GAP;
    }
    return top;
}
