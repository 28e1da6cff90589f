#include "render/formats.h"

#include "base/text.h"
#include "io/atomic.h"

#include <stdlib.h>
#include <string.h>

typedef enum scope { EVERYTHING, ONE_TABLE, ONE_FIGURE, THE_CHECKS } scope;

typedef struct format_entry {
    const char *name;
    et_renderer *render;
    scope scope;
} format_entry;

static const format_entry formats[] = {
    {"text", et_render_text, EVERYTHING},   {"markdown", et_render_markdown, EVERYTHING},
    {"csv", et_render_csv, ONE_TABLE},      {"json", et_render_json, EVERYTHING},
    {"latex", et_render_latex, EVERYTHING}, {"html", et_render_html, EVERYTHING},
    {"svg", et_render_svg, ONE_FIGURE},     {"junit", et_render_junit, THE_CHECKS},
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

static const char *part_name(const et_result *result, bool is_figure, size_t index)
{
    const et_figure *figure = is_figure ? et_figure_at(result, index) : NULL;
    return figure ? figure->name : is_figure ? NULL : et_result_table_name(result, index);
}

/* Selects the table or figure of that name, or for NULL the first. */
static int select_part(et_selection *selection, bool is_figure, const char *part, et_error *error)
{
    const et_result *result = selection->result;
    const char *name;
    for (size_t i = 0; (name = part_name(result, is_figure, i)); i++) {
        if (part && strcmp(name, part) != 0)
            continue;
        selection->figure = is_figure ? et_figure_at(result, i) : NULL;
        selection->table = is_figure ? NULL : et_table_at(result, i);
        return 0;
    }
    const char *noun = is_figure ? "figure" : "table";
    if (!part_name(result, is_figure, 0)) {
        et_fail(error, "this result of %s has no %s", result->command, noun);
        return et_remedy(error, "choose another format");
    }
    et_fail(error, "this result of %s has no %s \"%s\"", result->command, noun, part);
    for (size_t i = 0; (name = part_name(result, is_figure, i)); i++)
        offer(error, i, name);
    return -1;
}

static int select_for(et_selection *selection, const format_entry *format, const char *part, et_error *error)
{
    if (format->scope != THE_CHECKS)
        return format->scope == EVERYTHING && !part
                   ? 0
                   : select_part(selection, format->scope == ONE_FIGURE, part, error);
    selection->table = et_find_table(selection->result, "checks");
    if (selection->table)
        return 0;
    et_fail(error, "the format %s lists checks, and %s makes none", format->name, selection->result->command);
    return et_remedy(error, "use it with gate, or choose another format");
}

char *et_result_render(const et_result *result, const char *format, const char *part, et_error *error)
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

int et_result_write(const et_result *result, const char *format, const char *part, const char *path,
                    et_error *error)
{
    char *text = et_result_render(result, format, part, error);
    et_atomic_file file = {0};
    bool written = text && et_atomic_open(&file, path, error) == 0 &&
                   et_atomic_write(&file, text, strlen(text), error) == 0 &&
                   et_atomic_commit(&file, error) == 0;
    et_atomic_abandon(&file);
    free(text);
    return written ? 0 : -1;
}
