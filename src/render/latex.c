/* Tables to paste into a paper. They need only booktabs, and the sentences around them are comments. */
#include "base/text.h"
#include "render/page.h"
#include "render/unicode.h"

#include <string.h>

enum { GAP = 2, MOST_LINES = 42, COMMENT_WIDTH = 98, DAGGER = 0x2020 };

typedef struct type_size {
    const char *command;
    size_t width; /* the characters that fit across the article class */
} type_size;

/* The largest that keeps the table in one piece, or else the smallest. */
static type_size choose_size(et_grid *grid)
{
    static const type_size sizes[] = {{"small", 81}, {"footnotesize", 88}, {"scriptsize", 96}};
    for (size_t i = 0; i + 1 < ET_LENGTH(sizes); i++) {
        et_panel panel = {0};
        if (et_grid_fit(grid, &panel, sizes[i].width, GAP) && panel.end == grid->columns.count)
            return sizes[i];
    }
    return sizes[ET_LENGTH(sizes) - 1];
}

/* What pdfLaTeX's default fonts can set. The rest would stop it. */
static bool is_plain_letter(uint32_t code)
{
    bool is_eth_or_thorn = code == 0xd0 || code == 0xf0 || code == 0xde || code == 0xfe;
    return code < 0x80 || (code >= 0xc0 && code <= 0xff && !is_eth_or_thorn);
}

static void put_escaped(et_output *out, const char *text, size_t length)
{
    static const char *const commands[0x80] = {['#'] = "\\#",
                                               ['$'] = "\\$",
                                               ['%'] = "\\%",
                                               ['&'] = "\\&",
                                               ['_'] = "\\_",
                                               ['{'] = "\\{",
                                               ['}'] = "\\}",
                                               ['['] = "{[}",
                                               ['*'] = "{*}",
                                               ['`'] = "\\`{}",
                                               ['<'] = "\\textless{}",
                                               ['>'] = "\\textgreater{}",
                                               ['|'] = "\\textbar{}",
                                               ['"'] = "\\texttt{\\char34}",
                                               ['^'] = "\\^{}",
                                               ['~'] = "$\\sim$",
                                               ['\\'] = "\\textbackslash{}"};
    for (const char *end = text + length; text < end;) {
        const char *start = text;
        uint32_t code = et_next_character(&text);
        if (code < 0x80 && commands[code])
            et_put(out, commands[code]);
        else if (code == DAGGER)
            et_put(out, "\\dag{}");
        else if (is_plain_letter(code))
            et_put_bytes(out, start, (size_t)(text - start));
        else
            et_print(out, "{[U+%04X]}", (unsigned)code);
        if ((code == '-' || code == '\'' || code == ',') && *text == *start)
            et_put(out, "{}"); /* or the pair would become a dash or a quotation mark */
    }
}

static void put_text(et_output *out, const char *text)
{
    put_escaped(out, text, strlen(text));
}

static void put_number(et_output *out, const char *text)
{
    while (*text) {
        const char *start = text;
        uint32_t code = et_next_character(&text);
        if (code == '-')
            et_put(out, "$-$");
        else
            put_escaped(out, start, (size_t)(text - start));
    }
}

static void put_lines(et_output *out, const char *text, bool as_comment)
{
    et_put(out, "\n");
    while (*text) {
        et_line line = et_next_line(&text, COMMENT_WIDTH);
        if (as_comment) {
            et_put(out, "% ");
            et_put_bytes(out, line.text, line.length);
        } else {
            put_escaped(out, line.text, line.length);
        }
        et_put(out, "\n");
    }
}

static void put_heading(et_output *out, const char *text, size_t level)
{
    (void)level;
    put_lines(out, text, true);
}

static void put_paragraph(et_output *out, const char *text, et_voice voice)
{
    put_lines(out, text, voice != ET_METHOD);
}

/* Stacks the lines of text that is wider than its column. Returns how many there are. */
static size_t put_wrapped(et_output *out, const char *text, const et_grid_column *column, char anchor)
{
    if (et_text_width(text, strlen(text)) <= column->width || !strchr(text, ' ')) {
        put_text(out, text);
        return 1;
    }
    size_t lines = 0;
    et_print(out, "\\begin{tabular}[%c]{@{}%c@{}}", anchor, column->kind == ET_TEXT ? 'l' : 'r');
    for (; *text; lines++) {
        et_line line = et_next_line(&text, column->width);
        put_escaped(out, line.text, line.length);
        et_put(out, *text ? "\\\\" : "");
    }
    et_put(out, "\\end{tabular}");
    return lines;
}

static void open_table(et_output *out, const et_grid *grid, const et_panel *panel, const char *size,
                       bool is_continued)
{
    et_print(out, "\n\\begin{table}[htbp]\n\\centering\\%s\\setlength{\\tabcolsep}{.4em}\n\\caption{", size);
    put_text(out, grid->table->title);
    et_print(out, "%s}\n\\begin{tabular}{@{}", is_continued ? " (continued)" : "");
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i))
        et_put(out, grid->columns.at[i].kind == ET_TEXT ? "l" : "r");
    et_put(out, "@{}}\n\\toprule\n");
    for (size_t i = 0; !grid->is_record && i < panel->end; i = et_panel_next(panel, i)) {
        et_put(out, i ? " & " : "");
        put_wrapped(out, grid->columns.at[i].label, &grid->columns.at[i], 'b');
    }
    et_put(out, grid->is_record ? "" : " \\\\\n\\midrule\n");
}

/* Returns the row's height in lines. */
static size_t put_row(et_output *out, const et_grid *grid, const et_panel *panel, size_t row)
{
    size_t height = 1;
    for (size_t i = 0; i < panel->end; i = et_panel_next(panel, i)) {
        const char *cell = et_grid_cell(grid, row, i);
        et_put(out, i ? " & " : "");
        if (!cell) {
            et_put(out, "--");
        } else if (grid->columns.at[i].kind != ET_TEXT) {
            put_number(out, cell);
        } else {
            size_t lines = put_wrapped(out, cell, &grid->columns.at[i], 't');
            height = ET_MAX(height, lines);
        }
    }
    et_put(out, " \\\\\n");
    return height;
}

/* A float cannot cross a page, so a long table becomes several. */
static void put_table(et_output *out, et_grid *grid, const char *title)
{
    (void)title;
    type_size size = choose_size(grid);
    bool is_continued = false;
    for (et_panel panel = {0}; et_grid_fit(grid, &panel, size.width, GAP);) {
        for (size_t row = 0; row < grid->row_count; is_continued = true) {
            open_table(out, grid, &panel, size.command, is_continued);
            size_t lines = 0;
            for (; row < grid->row_count && lines < MOST_LINES; row++) {
                et_put(out, lines && et_grid_starts_key(grid, row) ? "\\addlinespace\n" : "");
                lines += put_row(out, grid, &panel, row);
            }
            et_put(out, "\\bottomrule\n\\end{tabular}\n\\end{table}\n");
            /* LaTeX stops when too many floats are waiting. */
            et_put(out, lines >= MOST_LINES ? "\\clearpage\n" : "");
        }
    }
}

void et_render_latex(et_output *out, const et_selection *selection)
{
    static const et_page_style style = {
        .heading = put_heading, .paragraph = put_paragraph, .table = put_table};
    et_put(out, "% Needs \\usepackage{booktabs}.\n");
    et_render_page(out, selection, &style);
}
