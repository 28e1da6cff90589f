/* The files of a report's folder. */
#include "base/text.h"
#include "io/folder.h"
#include "render/renderers.h"

#include <stdlib.h>

typedef ET_VECTOR(et_folder_file) file_list;

static bool add_file(file_list *files, const char *stem, const char *extension, et_renderer *render,
                     et_selection selection)
{
    et_output text = {0};
    render(&text, &selection);
    et_folder_file file = {et_new_text("%s.%s", stem, extension), et_output_take(&text)};
    if (file.name && file.text && et_push(files, file))
        return true;
    free(file.name);
    free(file.text);
    return false;
}

static bool render_files(file_list *files, const et_result *result)
{
    const et_table *table;
    for (size_t i = 0; (table = et_table_at(result, i)); i++)
        if (et_table_row_count(table) &&
            !add_file(files, table->name, "csv", et_render_csv, (et_selection){result, .table = table}))
            return false;
    const et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(result, i)); i++)
        if (!et_figure_is_empty(figure) &&
            !add_file(files, figure->name, "svg", et_render_svg, (et_selection){result, .figure = figure}))
            return false;
    /* report.md comes last, so it is in the folder only when the rest is. */
    et_selection whole = {result, .links_figures = true};
    return add_file(files, "report", "json", et_render_json, whole) &&
           add_file(files, "report", "html", et_render_html, whole) &&
           add_file(files, "report", "md", et_render_markdown, whole);
}

int et_result_write_folder(const et_result *result, const char *folder, et_error *error)
{
    file_list files = {0};
    int status = render_files(&files, result) ? et_write_folder(folder, files.at, files.count, error)
                                              : et_fail_memory(error);
    for (size_t i = 0; i < files.count; i++) {
        free(files.at[i].name);
        free(files.at[i].text);
    }
    free(files.at);
    return status;
}
