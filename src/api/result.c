/* The public functions that give a result in a format. */
#include "base/text.h"
#include "io/atomic.h"
#include "render/renderers.h"

#include <stdlib.h>
#include <string.h>

typedef enum scope { EVERYTHING, ONE_TABLE, ONE_FIGURE, THE_CHECKS } scope;

typedef struct format_entry {
    const char *name;
    et_renderer *render;
    scope scope;
} format_entry;

/* An image is rendered as SVG, and then converted. */
static const format_entry formats[] = {
    {"text", et_render_text, EVERYTHING},   {"markdown", et_render_markdown, EVERYTHING},
    {"csv", et_render_csv, ONE_TABLE},      {"json", et_render_json, EVERYTHING},
    {"latex", et_render_latex, EVERYTHING}, {"html", et_render_html, EVERYTHING},
    {"svg", et_render_svg, ONE_FIGURE},     {"pdf", et_render_svg, ONE_FIGURE},
    {"png", et_render_svg, ONE_FIGURE},     {"junit", et_render_junit, THE_CHECKS},
};

static void offer(et_error *error, size_t index, const char *name)
{
    et_append(error->remedy, sizeof error->remedy, "%s%s", index ? ", " : "choose one of ", name);
}

static const format_entry *find_format(const char *name, et_error *error)
{
    for (size_t i = 0; i < ET_LENGTH(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    et_fail(error, "there is no format \"%s\"", name);
    for (size_t i = 0; i < ET_LENGTH(formats); i++)
        offer(error, i, formats[i].name);
    return NULL;
}

static const char *figure_name(const et_result *result, size_t index)
{
    const et_figure *figure = et_figure_at(result, index);
    return figure ? figure->name : NULL;
}

/* Finds the index of the table or figure named part, or for NULL of the first. */
static int find_part(const et_result *result, const char *noun,
                     const char *(*name_at)(const et_result *, size_t), const char *part, size_t *index,
                     et_error *error)
{
    const char *name;
    for (*index = 0; (name = name_at(result, *index)); ++*index)
        if (!part || strcmp(name, part) == 0)
            return 0;
    if (*index == 0) {
        et_fail(error, "this result of %s has no %s", result->command, noun);
        return et_remedy(error, "choose another format");
    }
    et_fail(error, "this result of %s has no %s \"%s\"", result->command, noun, part);
    for (size_t i = 0; (name = name_at(result, i)); i++)
        offer(error, i, name);
    return -1;
}

static int select_checks(et_selection *selection, const char *format, et_error *error)
{
    selection->table = et_find_table(selection->result, "checks");
    if (selection->table)
        return 0;
    et_fail(error, "the format %s lists checks, and %s makes none", format, selection->result->command);
    return et_remedy(error, "use it with gate, or choose another format");
}

static int select_for(et_selection *selection, const format_entry *format, const char *part, et_error *error)
{
    const et_result *result = selection->result;
    size_t index;
    if (format->scope == THE_CHECKS)
        return select_checks(selection, format->name, error);
    if (format->scope == ONE_FIGURE) {
        if (find_part(result, "figure", figure_name, part, &index, error))
            return -1;
        selection->figure = et_figure_at(result, index);
    } else if (format->scope == ONE_TABLE || part) {
        if (find_part(result, "table", et_result_table_name, part, &index, error))
            return -1;
        selection->table = et_table_at(result, index);
    }
    return 0;
}

static char *render(const et_result *result, const char *format, const char *part, et_error *error)
{
    const format_entry *entry = find_format(format, error);
    et_selection selection = {.result = result};
    if (!entry || select_for(&selection, entry, part, error) != 0)
        return NULL;
    et_output out = {0};
    entry->render(&out, &selection);
    char *text = et_output_take(&out);
    if (!text)
        et_fail_memory(error);
    return text;
}

static bool is_image(const char *name, et_image_format *format)
{
    for (*format = 0; *format < ET_IMAGE_FORMATS; ++*format)
        if (strcmp(et_image_format_name(*format), name) == 0)
            return true;
    return false;
}

char *et_result_render(const et_result *result, const char *format, const char *part, et_error *error)
{
    et_image_format image_format;
    if (!is_image(format, &image_format))
        return render(result, format, part, error);
    et_fail(error, "a %s figure is not text", format);
    et_remedy(error, "write it to a file");
    return NULL;
}

static int write_image(const char *path, const char *svg, et_image_format format, et_error *error)
{
    et_bytes image = {0};
    int status = et_convert_svg(svg, format, &image, error);
    if (!status)
        status = et_write_file(path, image.at, image.count, error);
    free(image.at);
    return status;
}

int et_result_write(const et_result *result, const char *format, const char *part, const char *path,
                    et_error *error)
{
    char *text = render(result, format, part, error);
    if (!text)
        return -1;
    et_image_format image_format;
    int status = is_image(format, &image_format) ? write_image(path, text, image_format, error)
                                                 : et_write_file(path, text, strlen(text), error);
    free(text);
    return status;
}
