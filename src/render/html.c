/* One page that needs no script and no other file. */
#include "render/page.h"
#include "render/svg/draw.h"
#include "render/svg/svg.h"
#include "render/xml.h"

#include <math.h>

/* A figure scaled down to a phone would be unreadable, so each is also laid out narrow. */
enum { PHONE_FIGURE_WIDTH = 360, LONGEST_UNBROKEN_CELL = 28 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --paper: #fff; --ink: #1f2328; --quiet: #59636e; --rule: #d1d9e0;\n"
    "  --tint: #f3f6f9 }\n"
    "@media screen and (prefers-color-scheme: dark) {\n"
    "  :root { --paper: #15191e; --ink: #e3e8ee; --quiet: #a3adb8; --rule: #3d444d; --tint: #20262d }\n"
    "}\n"
    "body { max-width: 60rem; margin: 0 auto; padding: 1rem 1rem 4rem; background: var(--paper);\n"
    "  color: var(--ink); font: 16px/1.5 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: break-word "
    "}\n"
    "h1, h2 { line-height: 1.25 }\n"
    "h1 { font-size: 1.6rem }\n"
    "h2 { margin-top: 2.5rem; padding-bottom: .3rem; border-bottom: 1px solid var(--rule); font-size: 1.3rem "
    "}\n"
    "p { max-width: 48rem }\n"
    ".verdict, .finding { padding: .6rem .9rem; border-left: 4px solid #1f83c4; background: var(--tint) }\n"
    ".finding { border-color: #e69f00 }\n"
    ".note { color: var(--quiet); font-size: .9rem }\n"
    "figure { margin: 1.5rem 0 }\n"
    "figcaption { margin-bottom: .4rem; font-weight: 600 }\n"
    "/* A shadow at the edge shows that a table scrolls. */\n"
    "figure div { overflow-x: auto; background:\n"
    "  linear-gradient(var(--paper), var(--paper)) right / 1rem 100% no-repeat local,\n"
    "  linear-gradient(to left, #8888, #8880) right / 1rem 100% no-repeat }\n"
    "table { border-collapse: collapse; border-block: 1.5px solid var(--ink); font-size: .875rem;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2rem .6rem; text-align: left; vertical-align: top }\n"
    "thead th { border-bottom: 1px solid var(--ink); vertical-align: bottom }\n"
    "td { white-space: pre }\n"
    "td.prose { min-width: 13rem; white-space: pre-wrap; overflow-wrap: anywhere }\n"
    ".number { text-align: right }\n"
    "tr.group { border-top: 1px solid var(--rule) }\n"
    "tbody tr:hover { background: var(--tint) }\n"
    "figure > svg { display: block; max-width: 100%; height: auto; color: var(--ink) }\n"
    "svg .paper { fill: var(--paper) }\n"
    "svg .value:hover { fill-opacity: .25 }\n"
    "figure > svg + svg { display: none }\n"
    "@media screen and (max-width: 560px) {\n"
    "  body { padding-inline: .6rem; font-size: 15px }\n"
    "  table { font-size: .75rem }\n"
    "  th, td { padding-inline: .3rem }\n"
    "  td:not(.number) { white-space: pre-wrap }\n"
    "  figure > svg { display: none }\n"
    "  figure > svg + svg { display: block; width: 100% }\n"
    "}\n"
    "</style>\n";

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

static void put_cell(et_output *out, const et_grid *grid, size_t row, size_t index)
{
    const et_grid_column *column = &grid->columns.at[index];
    const char *text = et_grid_cell(grid, row, index);
    if (column->kind == ET_TEXT) {
        et_put(out, column->natural_width > LONGEST_UNBROKEN_CELL ? "<td class=\"prose\">" : "<td>");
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

static void put_figure(et_output *out, const et_figure *figure)
{
    et_put(out, "<figure>\n");
    et_put_figure(out, figure, ET_FIGURE_WIDTH);
    et_put_figure(out, figure, PHONE_FIGURE_WIDTH);
    et_put(out, "</figure>\n");
}

void et_render_html(et_output *out, const et_selection *selection)
{
    static const et_page_style style = {put_heading, put_paragraph, put_table, put_figure};
    et_put(out, head);
    et_put(out, "<title>");
    et_put_xml_text(out, selection->result->title);
    et_put(out, "</title>\n</head>\n<body>\n");
    et_render_page(out, selection, &style);
    et_put(out, "</body>\n</html>\n");
}
