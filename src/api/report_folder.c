/* The files of a report's folder. */
#include "base/text.h"
#include "io/folder.h"
#include "render/renderers.h"

#include <stdlib.h>

typedef ET_VECTOR(et_folder_file) file_list;

/* Takes bytes, which is NULL if it could not be allocated. */
static int add_file(file_list *files, const char *stem, const char *extension, char *bytes, size_t size,
                    et_error *error)
{
    et_folder_file file = {et_new_text("%s.%s", stem, extension), bytes, size};
    if (file.name && file.bytes && et_push(files, file))
        return 0;
    free(file.name);
    free(file.bytes);
    return et_fail_memory(error);
}

static int add_text(file_list *files, const char *stem, const char *extension, et_renderer *render,
                    et_selection selection, et_error *error)
{
    et_output text = {0};
    render(&text, &selection);
    size_t size = text.bytes.count;
    return add_file(files, stem, extension, et_output_take(&text), size, error);
}

static int add_figure(file_list *files, const et_result *result, const et_figure *figure, et_error *error)
{
    if (add_text(files, figure->name, "svg", et_render_svg, (et_selection){result, .figure = figure}, error))
        return -1;
    const char *svg = files->at[files->count - 1].bytes;
    for (et_image_format format = 0; format < ET_IMAGE_FORMATS; format++) {
        if (!result->wants_images[format])
            continue;
        et_bytes image = {0};
        if (et_convert_svg(svg, format, &image, error)) {
            free(image.at);
            return -1;
        }
        if (add_file(files, figure->name, et_image_format_name(format), image.at, image.count, error))
            return -1;
    }
    return 0;
}

static int render_files(file_list *files, const et_result *result, et_error *error)
{
    const et_table *table;
    for (size_t i = 0; (table = et_table_at(result, i)); i++)
        if (et_table_row_count(table) &&
            add_text(files, table->name, "csv", et_render_csv, (et_selection){result, .table = table}, error))
            return -1;
    const et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(result, i)); i++)
        if (!et_figure_is_empty(figure) && add_figure(files, result, figure, error))
            return -1;
    et_selection whole = {result, .links_figures = true};
    if (add_text(files, "report", "json", et_render_json, whole, error))
        return -1;
    if (add_text(files, "report", "html", et_render_html, whole, error))
        return -1;
    /* report.md comes last, so it is in the folder only when the rest is. */
    return add_text(files, "report", "md", et_render_markdown, whole, error);
}

int et_result_write_folder(const et_result *result, const char *folder, et_error *error)
{
    file_list files = {0};
    int status = render_files(&files, result, error);
    if (!status)
        status = et_write_folder(folder, files.at, files.count, error);
    for (size_t i = 0; i < files.count; i++) {
        free(files.at[i].name);
        free(files.at[i].bytes);
    }
    free(files.at);
    return status;
}
