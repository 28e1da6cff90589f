#include "render/page.h"

#include "base/text.h"

#include <string.h>

#define METHODS_KEY "methods"
#define METHODS_TITLE "Methods"

enum { LONGEST_UNFOLDED_VERDICT = 500 }; /* bytes */

typedef struct page {
    et_output *out;
    const et_page_style *style;
} page;

static void open_enclosure(const page *self, et_enclosure enclosure, const char *key, const char *label)
{
    if (self->style->open)
        self->style->open(self->out, enclosure, key, label);
}

static void close_enclosure(const page *self, et_enclosure enclosure)
{
    if (self->style->close)
        self->style->close(self->out, enclosure);
}

/* Sentences. */

static bool is_earlier_note(const et_result *report, const et_result *section, const char *note)
{
    for (size_t i = 0; report && report->sections.at[i] != section; i++) {
        const et_sentences *notes = &report->sections.at[i]->said[ET_NOTE];
        for (size_t j = 0; j < notes->count; j++)
            if (strcmp(notes->at[j], note) == 0)
                return true;
    }
    return false;
}

static void put_notes(const page *self, const et_result *result)
{
    const et_sentences *notes = &result->said[ET_NOTE];
    for (size_t i = 0; i < notes->count; i++)
        if (!is_earlier_note(result->parent, result, notes->at[i]))
            self->style->paragraph(self->out, notes->at[i], ET_NOTE);
}

static void put_joined(const page *self, const et_result *result, et_voice voice)
{
    et_output joined = {0};
    for (size_t i = 0; i < result->said[voice].count; i++)
        et_print(&joined, "%s%s", i ? " " : "", result->said[voice].at[i]);
    if (joined.bytes.count)
        self->style->paragraph(self->out, et_output_text(&joined), voice);
    et_output_discard(&joined, self->out);
}

/* Figures. */

static bool can_draw(const page *self, const et_figure *figure)
{
    const et_page_style *style = self->style;
    return style->figure && !et_figure_is_empty(figure) && (!style->accepts || style->accepts(figure));
}

static size_t count_figures(const page *self, const et_result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->figures.count; i++)
        count += !result->figures.at[i]->leads && can_draw(self, result->figures.at[i]);
    return count;
}

static void put_figures(const page *self, const et_result *result)
{
    if (!count_figures(self, result))
        return;
    open_enclosure(self, ET_GALLERY, "", "");
    for (size_t i = 0; i < result->figures.count; i++) {
        const et_figure *figure = result->figures.at[i];
        /* Captions are for the first screen, which has told a section's reader the same. */
        if (!figure->leads && can_draw(self, figure))
            self->style->figure(self->out, figure, result->parent ? "" : figure->style.caption);
    }
    close_enclosure(self, ET_GALLERY);
}

/* Tables. */

/* heading is the text above the table, which its title need not repeat. */
static void put_table(const page *self, const et_table *table, const char *heading)
{
    et_grid grid;
    if (!et_grid_build(&grid, table))
        self->out->failed = true;
    else if (grid.row_count)
        self->style->table(self->out, &grid, strcmp(table->title, heading) == 0 ? "" : table->title);
    et_grid_free(&grid);
}

static size_t count_tables(const et_result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->tables.count; i++)
        count += !result->tables.at[i]->leads && et_table_is_visible(result->tables.at[i]);
    return count;
}

static void put_folded_tables(const page *self, const et_result *result)
{
    for (size_t i = 0; i < result->tables.count; i++) {
        const et_table *table = result->tables.at[i];
        if (!table->is_folded || !et_table_is_visible(table))
            continue;
        open_enclosure(self, ET_FOLD, "", table->title);
        put_table(self, table, table->title);
        close_enclosure(self, ET_FOLD);
    }
}

static void put_tables(const page *self, const et_result *result)
{
    /* A section's tables are in a fold already, and one click should show them all. */
    bool folds = self->style->list_folded || (self->style->open && !result->parent);
    for (size_t i = 0; i < result->tables.count; i++) {
        const et_table *table = result->tables.at[i];
        if (!table->leads && !(folds && table->is_folded))
            put_table(self, table, i == 0 ? result->title : "");
    }
    if (self->style->list_folded)
        self->style->list_folded(self->out, result);
    else if (folds)
        put_folded_tables(self, result);
}

/* The page. */

static void put_exhibits(const page *self, const et_result *result)
{
    if (!result->exhibits.count)
        return;
    open_enclosure(self, ET_GALLERY, "", "");
    for (size_t i = 0; i < result->exhibits.count; i++) {
        const et_exhibit *exhibit = &result->exhibits.at[i];
        if (exhibit->table)
            put_table(self, exhibit->table, result->title);
        else if (can_draw(self, exhibit->figure))
            self->style->figure(self->out, exhibit->figure, exhibit->figure->style.caption);
    }
    close_enclosure(self, ET_GALLERY);
}

static void put_quotes(const page *self, const et_result *result, size_t level)
{
    for (size_t i = 0; self->style->quote && i < result->quotes.count; i++) {
        const et_quote *quote = result->quotes.at[i];
        if (*quote->heading)
            self->style->heading(self->out, quote->heading, level);
        if (*quote->caption)
            self->style->paragraph(self->out, quote->caption, ET_NOTE);
        if (quote->parts.count)
            self->style->quote(self->out, quote);
    }
}

static void put_heading(const page *self, const et_result *result, size_t level)
{
    if (*result->title)
        self->style->heading(self->out, result->title, level);
}

static void put_answer(const page *self, const et_result *result, size_t level)
{
    put_joined(self, result, ET_VERDICT);
    for (size_t i = 0; i < result->said[ET_FINDING].count; i++)
        self->style->paragraph(self->out, result->said[ET_FINDING].at[i], ET_FINDING);
    put_exhibits(self, result);
    put_quotes(self, result, level + 1);
}

static void put_detail(const page *self, const et_result *result)
{
    put_figures(self, result);
    put_tables(self, result);
    put_notes(self, result);
}

static void append_count(char *text, size_t size, size_t count, const char *noun)
{
    if (count)
        et_append(text, size, "%s%zu %s%s", *text ? " and " : "", count, noun, count > 1 ? "s" : "");
}

/* A verdict with a sentence for each of many models is detail too. */
static bool has_long_answer(const et_result *section)
{
    size_t length = 0;
    for (size_t i = 0; i < section->said[ET_VERDICT].count; i++)
        length += strlen(section->said[ET_VERDICT].at[i]);
    return length > LONGEST_UNFOLDED_VERDICT;
}

static void put_section(const page *self, const et_result *section, size_t level)
{
    char label[64] = "";
    append_count(label, sizeof label, count_figures(self, section), "figure");
    append_count(label, sizeof label, count_tables(section), "table");
    open_enclosure(self, ET_SECTION, section->key, "");
    put_heading(self, section, level);
    bool folds_answer = has_long_answer(section);
    if (!folds_answer)
        put_answer(self, section, level);
    open_enclosure(self, ET_FOLD, section->key, *label ? label : "Notes");
    if (folds_answer)
        put_answer(self, section, level);
    put_detail(self, section);
    for (size_t i = 0; i < section->sections.count; i++)
        put_section(self, section->sections.at[i], level + 1);
    close_enclosure(self, ET_FOLD);
    close_enclosure(self, ET_SECTION);
}

/* A report's own tables say how it was made. */
static void put_methods(const page *self, const et_result *report)
{
    open_enclosure(self, ET_SECTION, METHODS_KEY, "");
    self->style->heading(self->out, METHODS_TITLE, 2);
    open_enclosure(self, ET_FOLD, METHODS_KEY, "How this was computed, and from which files");
    put_joined(self, report, ET_METHOD);
    put_tables(self, report);
    close_enclosure(self, ET_FOLD);
    close_enclosure(self, ET_SECTION);
}

static void put_contents(const page *self, const et_result *report)
{
    if (!self->style->link)
        return;
    open_enclosure(self, ET_CONTENTS, "", "Contents");
    for (size_t i = 0; i < report->sections.count; i++)
        self->style->link(self->out, report->sections.at[i]->key, report->sections.at[i]->title);
    self->style->link(self->out, METHODS_KEY, METHODS_TITLE);
    close_enclosure(self, ET_CONTENTS);
}

static void put_report(const page *self, const et_result *report)
{
    put_heading(self, report, 1);
    put_answer(self, report, 1);
    put_figures(self, report);
    put_contents(self, report);
    put_notes(self, report);
    for (size_t i = 0; i < report->sections.count; i++)
        put_section(self, report->sections.at[i], 2);
    put_methods(self, report);
}

void et_render_page(et_output *out, const et_selection *selection, const et_page_style *style)
{
    const page self = {out, style};
    if (selection->table) {
        put_table(&self, selection->table, "");
    } else if (selection->result->sections.count) {
        put_report(&self, selection->result);
    } else {
        put_heading(&self, selection->result, 1);
        put_answer(&self, selection->result, 1);
        put_detail(&self, selection->result);
    }
}
