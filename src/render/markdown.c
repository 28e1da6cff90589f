/* GitHub's dialect, which has tables. */
#include "render/page.h"
#include "render/quote.h"
#include "render/sketch.h"
#include "render/unicode.h"
#include "render/xml.h"

#include <string.h>
#include <strings.h>

enum { WIDEST_PADDING = 40 };

static bool is_alphanumeric(char character)
{
    char lower = et_lower_case(character);
    return (character >= '0' && character <= '9') || (lower >= 'a' && lower <= 'z');
}

static bool is_markup(const char *text, size_t at)
{
    if (text[at] == '_') /* inside a word it is plain, and run names are full of them */
        return at == 0 || !is_alphanumeric(text[at - 1]) || !is_alphanumeric(text[at + 1]);
    if (text[at] == ':') /* a link or an emoji */
        return text[at + 1] == '/' || is_alphanumeric(text[at + 1]);
    if (text[at] == '.')
        return at >= 3 && strncasecmp(text + at - 3, "www", 3) == 0;
    return strchr("\\`*[]{}|~$#", text[at]) != NULL;
}

static void put_escaped(et_output *out, const char *text)
{
    /* No backslash stops an address or a mention from becoming a link. */
    static const char *const replacements[256] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['@'] = "@<!---->"};
    for (size_t i = 0; text[i]; i++) {
        const char *replacement = replacements[(unsigned char)text[i]];
        if (replacement) {
            et_put(out, replacement);
        } else {
            et_put(out, is_markup(text, i) ? "\\" : "");
            et_put_bytes(out, text + i, 1);
        }
    }
}

static void leave_blank_line(et_output *out)
{
    et_put(out, out->bytes.count ? "\n" : "");
}

static void put_heading(et_output *out, const char *text, size_t level)
{
    leave_blank_line(out);
    et_put_repeated(out, '#', level);
    et_put(out, " ");
    put_escaped(out, text);
    et_put(out, "\n");
}

/* Whether text, which begins with that many digits, would be taken for an item of a list. */
static bool starts_a_list(const char *text, size_t digits)
{
    if (!digits)
        return *text == '-' || *text == '+';
    return (text[digits] == '.' || text[digits] == ')') && !is_alphanumeric(text[digits + 1]);
}

static void put_paragraph(et_output *out, const char *text, et_voice voice)
{
    leave_blank_line(out);
    et_put(out, voice == ET_FINDING ? "> **Input:** " : "");
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    et_put_bytes(out, text, digits);
    et_put(out, starts_a_list(text, digits) ? "\\" : "");
    put_escaped(out, text + digits);
    et_put(out, "\n");
}

static void put_title(et_output *out, const char *title)
{
    if (!*title)
        return;
    leave_blank_line(out);
    et_put(out, "**");
    put_escaped(out, title + strspn(title, " "));
    et_put(out, "**\n");
}

/* The block is indented and not fenced, so that no name in it can end it. */
static void put_sketch(et_output *out, const et_figure *figure, const char *caption)
{
    put_title(out, et_title_of_sketch(figure));
    leave_blank_line(out);
    et_output sketch = {0};
    et_put_sketch(&sketch, figure);
    for (const char *line = et_output_text(&sketch); *line;) {
        size_t length = strcspn(line, "\n");
        et_print(out, "    %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    et_output_discard(&sketch, out);
    if (*caption)
        put_paragraph(out, caption, ET_NOTE);
}

static void put_quote(et_output *out, const et_quote *quote)
{
    et_output plain = {0};
    et_put_plain_quote(&plain, quote);
    leave_blank_line(out);
    et_put(out, "> ");
    put_escaped(out, et_output_text(&plain));
    et_put(out, "\n");
    et_output_discard(&plain, out);
}

static size_t padded_width(const et_grid_column *column)
{
    size_t width = ET_MIN(column->natural_width, WIDEST_PADDING);
    return ET_MAX(width, 3);
}

static void put_cell(et_output *out, const et_grid_column *column, const char *text)
{
    size_t width = et_text_width(text, strlen(text));
    size_t padding = padded_width(column) > width ? padded_width(column) - width : 0;
    et_put(out, "| ");
    et_put_repeated(out, ' ', column->kind == ET_TEXT ? 0 : padding);
    put_escaped(out, text);
    et_put_repeated(out, ' ', 1 + (column->kind == ET_TEXT ? padding : 0));
}

static void put_table(et_output *out, et_grid *grid, const char *title)
{
    put_title(out, title);
    leave_blank_line(out);
    for (size_t i = 0; i < grid->columns.count; i++)
        put_cell(out, &grid->columns.at[i], grid->columns.at[i].label);
    et_put(out, "|\n");
    for (size_t i = 0; i < grid->columns.count; i++) {
        et_put(out, "| ");
        et_put_repeated(out, '-', padded_width(&grid->columns.at[i]) - 1);
        et_put(out, grid->columns.at[i].kind == ET_TEXT ? "- " : ": ");
    }
    et_put(out, "|\n");
    for (size_t row = 0; row < grid->row_count; row++) {
        for (size_t i = 0; i < grid->columns.count; i++) {
            const char *cell = et_grid_cell(grid, row, i);
            put_cell(out, &grid->columns.at[i], cell ? cell : "-");
        }
        et_put(out, "|\n");
    }
}

static void put_figure(et_output *out, const et_figure *figure, const char *caption)
{
    leave_blank_line(out);
    et_put(out, "![");
    put_escaped(out, figure->style.title);
    et_print(out, "](%s.svg)\n", figure->name);
    if (*caption)
        put_paragraph(out, caption, ET_NOTE);
}

/* A markdown viewer need not open a fold for a link into it, so links lead to the heading above the fold. */
static void open_enclosure(et_output *out, et_enclosure enclosure, const char *key, const char *label)
{
    if (enclosure == ET_GALLERY)
        return;
    leave_blank_line(out);
    if (enclosure == ET_CONTENTS) {
        et_print(out, "**%s**\n\n", label);
    } else if (enclosure == ET_SECTION) {
        et_print(out, "<a id=\"%s\"></a>\n", key);
    } else {
        et_put(out, "<details><summary>");
        et_put_xml_text(out, label);
        et_put(out, "</summary>\n");
    }
}

static void close_enclosure(et_output *out, et_enclosure enclosure)
{
    if (enclosure == ET_FOLD)
        et_put(out, "\n</details>\n");
}

static void put_link(et_output *out, const char *key, const char *title)
{
    et_put(out, "- [");
    put_escaped(out, title);
    et_print(out, "](#%s)\n", key);
}

void et_render_markdown(et_output *out, const et_selection *selection)
{
    et_page_style style = {.heading = put_heading,
                           .paragraph = put_paragraph,
                           .table = put_table,
                           .quote = put_quote,
                           .figure = selection->links_figures ? put_figure : put_sketch,
                           .accepts = selection->links_figures ? NULL : et_can_sketch,
                           .open = open_enclosure,
                           .close = close_enclosure,
                           .link = put_link};
    et_render_page(out, selection, &style);
}
