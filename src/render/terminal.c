/* The text format. */
#include "render/page.h"
#include "render/quote.h"
#include "render/sketch.h"
#include "render/unicode.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 100, GAP = 2 };

static void end_line(et_output *out)
{
    while (out->bytes.count && out->bytes.at[out->bytes.count - 1] == ' ')
        out->bytes.count--;
    et_put(out, "\n");
}

/* Starts a paragraph. Returns the width of its widest line. */
static size_t put_wrapped(et_output *out, const char *text)
{
    size_t widest = 0;
    et_put(out, out->bytes.count ? "\n" : "");
    while (*text) {
        et_line line = et_next_line(&text, PAGE_WIDTH);
        size_t width = et_text_width(line.text, line.length);
        widest = ET_MAX(widest, width);
        et_put_bytes(out, line.text, line.length);
        end_line(out);
    }
    return widest;
}

static void put_heading(et_output *out, const char *text, size_t level)
{
    et_put(out, out->bytes.count ? "\n" : "");
    size_t width = put_wrapped(out, text);
    et_put_repeated(out, level == 1 ? '=' : '~', ET_MIN(width, PAGE_WIDTH));
    end_line(out);
}

static void put_paragraph(et_output *out, const char *text, et_voice voice)
{
    if (voice != ET_FINDING)
        put_wrapped(out, text);
}

static void put_quote(et_output *out, const et_quote *quote)
{
    static const char bar[] = "  | ";
    et_output plain = {0};
    et_put_plain_quote(&plain, quote);
    for (const char *text = et_output_text(&plain); *text;) {
        et_line line = et_next_line(&text, PAGE_WIDTH - strlen(bar));
        et_put(out, bar);
        et_put_bytes(out, line.text, line.length);
        end_line(out);
    }
    et_output_discard(&plain, out);
}

static size_t count_lines(const char *text, size_t width)
{
    size_t count = 0;
    for (; *text; count++)
        et_next_line(&text, width);
    return count;
}

/* Takes a line from each column's remaining text, leaving out those that need fewer than least_lines. */
static bool put_line(et_output *out, const et_grid *grid, const et_panel *panel, const char **rest,
                     size_t least_lines)
{
    bool has_more = false;
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i)) {
        const et_grid_column *column = &grid->columns.at[i];
        bool waits = least_lines && count_lines(rest[i], column->width) < least_lines;
        et_line line = waits ? (et_line){"", 0} : et_next_line(&rest[i], column->width);
        size_t width = et_text_width(line.text, line.length);
        size_t padding = column->width > width ? column->width - width : 0;
        et_put_repeated(out, ' ', column->kind == ET_TEXT ? 0 : padding);
        et_put_bytes(out, line.text, line.length);
        et_put_repeated(out, ' ', GAP + (column->kind == ET_TEXT ? padding : 0));
        has_more |= *rest[i] != '\0';
    }
    end_line(out);
    return has_more;
}

/* Wrapped labels end on one line, just above the rule. */
static void put_header(et_output *out, const et_grid *grid, const et_panel *panel, const char **rest)
{
    size_t lines = 0;
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i)) {
        rest[i] = grid->columns.at[i].label;
        size_t count = count_lines(rest[i], grid->columns.at[i].width);
        lines = ET_MAX(lines, count);
    }
    for (; lines > 0; lines--)
        put_line(out, grid, panel, rest, lines);
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i)) {
        et_put_repeated(out, '-', grid->columns.at[i].width);
        et_put_repeated(out, ' ', GAP);
    }
    end_line(out);
}

static void put_row(et_output *out, const et_grid *grid, const et_panel *panel, const char **rest, size_t row)
{
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i)) {
        const char *cell = et_grid_cell(grid, row, i);
        rest[i] = cell ? cell : "-";
    }
    for (bool has_more = true; has_more;)
        has_more = put_line(out, grid, panel, rest, 0);
}

static void put_table(et_output *out, et_grid *grid, const char *title)
{
    const char **rest = (const char **)calloc(grid->columns.count, sizeof *rest);
    if (!rest) {
        out->failed = true;
        return;
    }
    for (et_panel panel = {0}; et_grid_fit(grid, &panel, PAGE_WIDTH, GAP); title = "") {
        put_wrapped(out, title);
        if (!grid->is_record)
            put_header(out, grid, &panel, rest);
        for (size_t row = 0; row < grid->row_count; row++)
            put_row(out, grid, &panel, rest, row);
    }
    free((void *)rest);
}

static void put_figure(et_output *out, const et_figure *figure, const char *caption)
{
    put_wrapped(out, et_title_of_sketch(figure));
    et_put_sketch(out, figure);
    if (*caption)
        put_wrapped(out, caption);
}

static bool is_listed(const et_table *table)
{
    return table->is_folded && et_table_is_visible(table);
}

static void list_folded(et_output *out, const et_result *result)
{
    size_t width = 0;
    for (size_t i = 0; i < result->tables.count; i++)
        if (is_listed(result->tables.at[i]))
            width = ET_MAX(width, strlen(result->tables.at[i]->name));
    if (width)
        put_wrapped(out, "More detail");
    for (size_t i = 0; i < result->tables.count; i++) {
        const et_table *table = result->tables.at[i];
        if (is_listed(table))
            et_print(out, "  --table %-*s  %s\n", (int)width, table->name, table->title);
    }
}

void et_render_text(et_output *out, const et_selection *selection)
{
    static const et_page_style style = {.heading = put_heading,
                                        .paragraph = put_paragraph,
                                        .table = put_table,
                                        .figure = put_figure,
                                        .quote = put_quote,
                                        .accepts = et_can_sketch,
                                        .list_folded = list_folded};
    et_render_page(out, selection, &style);
}
