#include "render/page.h"

#include <string.h>

static void put_table(et_output *out, const et_table *table, const char *heading, const et_page_style *style)
{
    et_grid grid;
    if (!et_grid_build(&grid, table))
        out->failed = true;
    else if (grid.row_count)
        style->table(out, &grid, strcmp(table->title, heading) == 0 ? "" : table->title);
    et_grid_free(&grid);
}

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

static void put_notes(et_output *out, const et_result *result, const et_page_style *style)
{
    const et_sentences *notes = &result->said[ET_NOTE];
    for (size_t i = 0; i < notes->count; i++)
        if (!is_earlier_note(result->parent, result, notes->at[i]))
            style->paragraph(out, notes->at[i], ET_NOTE);
}

static void put_joined(et_output *out, const et_result *result, et_voice voice, const et_page_style *style)
{
    et_output joined = {0};
    for (size_t i = 0; i < result->said[voice].count; i++)
        et_print(&joined, "%s%s", i ? " " : "", result->said[voice].at[i]);
    if (joined.bytes.count)
        style->paragraph(out, et_output_text(&joined), voice);
    et_output_discard(&joined, out);
}

static void put_figure(et_output *out, const et_figure *figure, const et_page_style *style)
{
    if (style->figure && !et_figure_is_empty(figure))
        style->figure(out, figure);
}

static void put_figures(et_output *out, const et_result *result, const et_page_style *style)
{
    for (size_t i = 0; i < result->figures.count; i++)
        if (!result->figures.at[i]->leads)
            put_figure(out, result->figures.at[i], style);
}

static void put_exhibits(et_output *out, const et_result *result, const et_page_style *style)
{
    for (size_t i = 0; i < result->exhibits.count; i++) {
        const et_exhibit *exhibit = &result->exhibits.at[i];
        if (exhibit->table)
            put_table(out, exhibit->table, result->title, style);
        else
            put_figure(out, exhibit->figure, style);
    }
}

static void put_result(et_output *out, const et_result *result, size_t level, const et_page_style *style)
{
    if (*result->title)
        style->heading(out, result->title, level);
    put_joined(out, result, ET_VERDICT, style);
    for (size_t i = 0; i < result->said[ET_FINDING].count; i++)
        style->paragraph(out, result->said[ET_FINDING].at[i], ET_FINDING);
    put_exhibits(out, result, style);
    put_figures(out, result, style);
    bool is_report = result->sections.count > 0;
    if (is_report)
        put_notes(out, result, style);
    for (size_t i = 0; i < result->sections.count; i++)
        put_result(out, result->sections.at[i], level + 1, style);
    if (is_report && result->said[ET_METHOD].count) {
        style->heading(out, "Methods", level + 1);
        put_joined(out, result, ET_METHOD, style);
    }
    for (size_t i = 0; i < result->tables.count; i++)
        if (!result->tables.at[i]->leads)
            put_table(out, result->tables.at[i], !is_report && i == 0 ? result->title : "", style);
    if (!is_report)
        put_notes(out, result, style);
}

void et_render_page(et_output *out, const et_selection *selection, const et_page_style *style)
{
    if (selection->table)
        put_table(out, selection->table, "", style);
    else
        put_result(out, selection->result, 1, style);
}
