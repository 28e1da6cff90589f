#include "formats/json/paths.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_LISTED = 12 };

const char *et_json_path(const et_json_column *column, char text[ET_NAME_SIZE])
{
    text[0] = '\0';
    if (!column->parent)
        return text;
    et_json_path(column->parent, text);
    if (column->step == ET_JSON_ITEMS)
        et_append(text, ET_NAME_SIZE, "[]");
    else if (column->step == ET_JSON_TO_INDEX)
        et_append(text, ET_NAME_SIZE, "[%zu]", column->key.length);
    else
        et_append(text, ET_NAME_SIZE, "%s%s", *text ? "." : "", et_json_is_axis(column) ? "*" : column->name);
    return text;
}

int et_json_list_paths(const et_json_columns *columns, et_error *error)
{
    char path[ET_NAME_SIZE];
    size_t listed = 0;
    ET_JSON_EACH_COLUMN (column, columns)
        if (column->parent && !column->child && !et_json_is_aside(columns, column) && listed < MOST_LISTED)
            et_append(error->cause, sizeof error->cause, "%s'%.60s'", listed++ ? ", " : " among ",
                      et_json_path(column, path));
    return -1;
}

bool et_json_is_in_list(const et_json_column *column)
{
    for (; column->parent; column = column->parent)
        if (column->step == ET_JSON_ITEMS)
            return true;
    return false;
}

/* Inside a list, an object whose keys are ids holds the variants of one item. */
static bool holds_variants(const et_json_column *column)
{
    return column->is_keyed && et_json_is_in_list(column);
}

bool et_json_is_aside(const et_json_columns *columns, const et_json_column *column)
{
    for (; column->parent; column = column->parent)
        if (holds_variants(column->parent) || columns->request->records->sets_aside(column->parent->name))
            return true;
    return false;
}

/* The first step of a path: a key, or else what its brackets or its star stand for. */
typedef struct first_step {
    et_json_step step;
    size_t index;
    size_t length; /* in the text */
} first_step;

static first_step read_step(const char *path)
{
    size_t inside = strcspn(path, "]") - 1;
    bool has_brackets = *path == '[' && path[inside + 1];
    int64_t index;
    if (has_brackets && (!inside || (inside == 1 && path[1] == '*')))
        return (first_step){ET_JSON_ITEMS, 0, inside + 2};
    if (has_brackets && et_parse_integer(path + 1, inside, &index) && index >= 0)
        return (first_step){ET_JSON_TO_INDEX, (size_t)index, inside + 2};
    size_t length = strcspn(path, ".[");
    return (first_step){length == 1 && *path == '*' ? ET_JSON_MEMBERS : ET_JSON_TO_KEY, 0, length};
}

static et_json_column *take_step(et_json_column *from, first_step next, const char *path,
                                 et_json_columns *columns)
{
    char key[ET_NAME_SIZE];
    et_format_into(key, sizeof key, "\"%.*s\"", (int)next.length, path);
    et_span wanted =
        next.step == ET_JSON_TO_KEY ? (et_span){key + 1, next.length + 1} : (et_span){NULL, next.index};
    from->is_tuple |= next.step == ET_JSON_TO_INDEX;
    from->is_keyed |= next.step == ET_JSON_MEMBERS;
    return columns ? et_json_enter(columns, from, next.step, wanted) : et_json_child(from, next.step, wanted);
}

et_json_column *et_json_follow(et_json_column *from, const char *path, et_json_columns *columns)
{
    while (from && *path) {
        first_step next = read_step(path);
        from = take_step(from, next, path, columns);
        path += next.length;
        path += *path == '.';
    }
    return from;
}

static et_json_column *resolve(et_json_column *from, const char *path);

/* A key may itself hold dots and brackets, so its name is tried whatever the path seems to start with. */
static et_json_column *resolve_by_name(et_json_column *child, const char *path)
{
    size_t length = strlen(child->name);
    bool has_name = length && strncasecmp(path, child->name, length) == 0 && strchr(".[", path[length]);
    return has_name && !et_json_is_axis(child) ? resolve(child, path + length) : NULL;
}

static et_json_column *resolve_by_step(et_json_column *child, const char *path)
{
    first_step next = read_step(path);
    const char *rest = path + next.length;
    if (next.step == ET_JSON_TO_INDEX) {
        bool fits =
            child->step == ET_JSON_ITEMS || (child->step == next.step && child->key.length == next.index);
        et_json_column *found = fits ? resolve(child, rest) : NULL;
        child->parent->is_tuple |= found != NULL;
        return found;
    }
    if (next.step == ET_JSON_MEMBERS && child->step == ET_JSON_TO_KEY) {
        et_json_column *found = resolve(child, rest);
        child->parent->is_keyed |= found != NULL;
        return found;
    }
    if (!et_json_is_axis(child))
        return NULL;
    return resolve(child, next.step == ET_JSON_TO_KEY ? path : rest);
}

/* A path goes on into any lists that it ends at. */
static et_json_column *resolve(et_json_column *from, const char *path)
{
    path += *path == '.';
    if (!*path && (!from->child || holds_variants(from)))
        return from;
    et_json_column *found = NULL;
    for (et_json_column *child = from->child; child && !found; child = child->sibling)
        found = resolve_by_name(child, path);
    for (et_json_column *child = from->child; child && !found; child = child->sibling)
        found = resolve_by_step(child, path);
    return found;
}

size_t et_json_search(const et_json_columns *columns, const char *path, unsigned most_axes,
                      et_json_column **found)
{
    bool starts_at_record = strchr("$.[*", *path);
    path += *path == '$' && !resolve(columns->at, path);
    size_t matches = 0;
    *found = NULL;
    ET_JSON_EACH_COLUMN (from, columns) {
        if (from->parent && starts_at_record)
            break;
        et_json_column *end = resolve(from, path);
        if (!end || end == *found || end->axes > most_axes || (*found && end->axes < (*found)->axes))
            continue;
        /* A whole path from the record is meant as it stands. */
        bool is_whole = !from->parent && strpbrk(path, ".[*");
        if (et_json_is_aside(columns, end) && !strpbrk(path, ".[*"))
            continue;
        matches = *found && end->axes == (*found)->axes ? matches + 1 : 1;
        *found = matches == 1 ? end : *found;
        if (is_whole)
            break;
    }
    return matches;
}
