#include "page.h"

#include <earlytok/base.h>
#include <string.h>

enum { LINE_WIDTH = 100, MEANING_COLUMN = 30 };

/* Fills lines from the given column, which the cursor has reached. */
static void wrap(FILE *out, const char *text, int margin)
{
    for (int column = margin; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > margin && column + 1 + length > LINE_WIDTH) {
            fprintf(out, "\n%*s", margin, "");
            column = margin;
        }
        column += fprintf(out, "%s%.*s", column > margin ? " " : "", length, text);
        text += length;
    }
    fputc('\n', out);
}

static void terminal_title(FILE *out, const char *summary)
{
    fprintf(out, "earlytok: %s\n", summary);
}

static void terminal_paragraph(FILE *out, const char *text)
{
    fputc('\n', out);
    wrap(out, text, 0);
}

static void terminal_heading(FILE *out, const char *text)
{
    fprintf(out, "\n%s\n", text);
}

static void terminal_code(FILE *out, const char *text)
{
    fprintf(out, "\n  %s\n", text);
}

static void terminal_start_list(FILE *out, const char *term_label)
{
    (void)term_label;
    fputc('\n', out);
}

static void terminal_item(FILE *out, const char *term, const char *meaning)
{
    int column = fprintf(out, "  %s", term);
    if (column + 2 > MEANING_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", MEANING_COLUMN - column, "");
    wrap(out, meaning, MEANING_COLUMN);
}

const page_form terminal_form = {terminal_title, terminal_heading,    terminal_paragraph,
                                 terminal_code,  terminal_start_list, terminal_item};

/* "\&" keeps a leading dot or quote from being a request. */
static void man_line(FILE *out, const char *before, const char *text, const char *after)
{
    fprintf(out, "%s\\&", before);
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\\')
            fputs("\\e", out);
        else
            fputc(*text, out);
    fprintf(out, "%s\n", after);
}

static void man_title(FILE *out, const char *summary)
{
    fprintf(out, ".TH EARLYTOK 1 \"\" \"earlytok %s\" \"User Commands\"\n.nh\n.ad l\n", et_version());
    fprintf(out, ".SH NAME\nearlytok \\- %s\n.SH DESCRIPTION\n", summary);
}

static void man_heading(FILE *out, const char *text)
{
    man_line(out, ".SH ", text, "");
}

static void man_paragraph(FILE *out, const char *text)
{
    man_line(out, ".PP\n", text, "");
}

static void man_code(FILE *out, const char *text)
{
    man_line(out, ".IP\n\\fB", text, "\\fR");
}

static void man_start_list(FILE *out, const char *term_label)
{
    (void)out, (void)term_label;
}

static void man_item(FILE *out, const char *term, const char *meaning)
{
    man_line(out, ".TP\n\\fB", term, "\\fR");
    man_line(out, "", meaning, "");
}

const page_form man_form = {man_title, man_heading, man_paragraph, man_code, man_start_list, man_item};

static void markdown_escape(FILE *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void markdown_title(FILE *out, const char *summary)
{
    fprintf(out, "<!-- Made by `make docs` from src/cli/commands.c. -->\n# Commands\n\nearlytok: %s.\n",
            summary);
}

static void markdown_heading(FILE *out, const char *text)
{
    fprintf(out, "\n## %s\n", text);
}

static void markdown_code(FILE *out, const char *text)
{
    fprintf(out, "\n```\n%s\n```\n", text);
}

static void markdown_start_list(FILE *out, const char *term_label)
{
    fprintf(out, "\n| %s | Meaning |\n|---|---|\n", term_label);
}

static void markdown_item(FILE *out, const char *term, const char *meaning)
{
    fputs("| `", out);
    markdown_escape(out, term, "|");
    fputs("` | ", out);
    markdown_escape(out, meaning, "|*<");
    fputs(" |\n", out);
}

const page_form markdown_form = {markdown_title, markdown_heading,    terminal_paragraph,
                                 markdown_code,  markdown_start_list, markdown_item};
