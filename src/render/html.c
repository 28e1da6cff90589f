/* One page that needs no script and no other file. */
#include "render/page.h"
#include "render/quote.h"
#include "render/style_sheet.h"
#include "render/svg/svg.h"
#include "render/xml.h"

#include <math.h>

/* Two figures fit side by side. One scaled down to a phone would be unreadable, so each is also laid out
 * narrow. */
enum {
    PAGE_FIGURE_WIDTH = 510,
    PHONE_FIGURE_WIDTH = 360,
    LONGEST_SHORT_CELL = 8,
    LONGEST_UNBROKEN_CELL = 28
};

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n";

static void put_heading(et_output *out, const char *text, size_t level)
{
    et_print(out, "<h%zu>", level);
    et_put_xml_text(out, text);
    et_print(out, "</h%zu>\n", level);
}

static void put_paragraph(et_output *out, const char *text, et_voice voice)
{
    static const char *const openings[] = {[ET_VERDICT] = "<p class=\"verdict\">",
                                           [ET_NOTE] = "<p class=\"note\">",
                                           [ET_FINDING] = "<p class=\"finding\"><b>Input:</b> ",
                                           [ET_METHOD] = "<p>"};
    et_put(out, openings[voice]);
    et_put_xml_text(out, text);
    et_put(out, "</p>\n");
}

/* Prose wraps on any screen, and other text on a phone, unless it is short. */
static const char *open_text_cell(size_t width)
{
    if (width > LONGEST_UNBROKEN_CELL)
        return "<td class=\"prose\">";
    return width > LONGEST_SHORT_CELL ? "<td>" : "<td class=\"short\">";
}

static void put_cell(et_output *out, const et_grid *grid, size_t row, size_t index)
{
    const et_grid_column *column = &grid->columns.at[index];
    const char *text = et_grid_cell(grid, row, index);
    if (column->kind == ET_TEXT) {
        et_put(out, open_text_cell(column->natural_width));
    } else {
        double number = et_table_row(grid->table, row)[column->source].number;
        et_put(out, "<td class=\"number\"");
        if (!column->is_interval && !isnan(number) && number != trunc(number))
            et_print(out, " title=\"%.8g\"", number);
        et_put(out, ">");
    }
    et_put_xml_text(out, text ? text : "\u2013");
    et_put(out, "</td>");
}

static void put_header(et_output *out, const et_grid *grid)
{
    et_put(out, "<thead><tr>");
    for (size_t i = 0; i < grid->columns.count; i++) {
        et_put(out, grid->columns.at[i].kind == ET_TEXT ? "<th>" : "<th class=\"number\">");
        et_put_xml_text(out, grid->columns.at[i].label);
        et_put(out, "</th>");
    }
    et_put(out, "</tr></thead>\n");
}

static void put_table(et_output *out, et_grid *grid, const char *title)
{
    et_put(out, "<figure>");
    if (*title) {
        et_put(out, "<figcaption>");
        et_put_xml_text(out, title);
        et_put(out, "</figcaption>");
    }
    et_put(out, "<div><table>\n");
    if (!grid->is_record)
        put_header(out, grid);
    et_put(out, "<tbody>\n");
    for (size_t row = 0; row < grid->row_count; row++) {
        et_put(out, et_grid_starts_key(grid, row) ? "<tr class=\"group\">" : "<tr>");
        for (size_t i = 0; i < grid->columns.count; i++)
            put_cell(out, grid, row, i);
        et_put(out, "</tr>\n");
    }
    et_put(out, "</tbody></table></div></figure>\n");
}

static void put_figure(et_output *out, const et_figure *figure, const char *caption)
{
    et_put(out, "<figure class=\"plot\">\n");
    et_put_figure(out, figure, PAGE_FIGURE_WIDTH);
    et_put_figure(out, figure, PHONE_FIGURE_WIDTH);
    if (*caption) {
        et_put(out, "<figcaption>");
        et_put_xml_text(out, caption);
        et_put(out, "</figcaption>");
    }
    et_put(out, "</figure>\n");
}

/* A browser opens a fold when a link leads to something inside it. */
static void open_fold(et_output *out, const char *key, const char *label)
{
    et_put(out, "<details><summary>");
    et_put_xml_text(out, label);
    et_put(out, "</summary>\n");
    if (*key)
        et_print(out, "<span class=\"target\" id=\"%s\"></span>\n", key);
}

static void open_enclosure(et_output *out, et_enclosure enclosure, const char *key, const char *label)
{
    switch (enclosure) {
    case ET_GALLERY:
        et_put(out, "<div class=\"gallery\">\n");
        break;
    case ET_CONTENTS:
        et_print(out, "<nav><b>%s</b><ol>\n", label);
        break;
    case ET_SECTION:
        et_put(out, "<section>\n");
        break;
    case ET_FOLD:
        open_fold(out, key, label);
        break;
    }
}

static void close_enclosure(et_output *out, et_enclosure enclosure)
{
    static const char *const endings[] = {[ET_GALLERY] = "</div>\n",
                                          [ET_CONTENTS] = "</ol></nav>\n",
                                          [ET_SECTION] = "</section>\n",
                                          [ET_FOLD] = "</details>\n"};
    et_put(out, endings[enclosure]);
}

static void put_link(et_output *out, const char *key, const char *title)
{
    et_print(out, "<li><a href=\"#%s\">", key);
    et_put_xml_text(out, title);
    et_put(out, "</a></li>\n");
}

void et_render_html(et_output *out, const et_selection *selection)
{
    static const et_page_style style = {.heading = put_heading,
                                        .paragraph = put_paragraph,
                                        .table = put_table,
                                        .figure = put_figure,
                                        .quote = et_put_html_quote,
                                        .open = open_enclosure,
                                        .close = close_enclosure,
                                        .link = put_link};
    et_put(out, head);
    et_put_style_sheet(out);
    et_put(out, "<title>");
    et_put_xml_text(out, selection->result->title);
    et_put(out, "</title>\n</head>\n<body>\n");
    et_render_page(out, selection, &style);
    et_put(out, "</body>\n</html>\n");
}
