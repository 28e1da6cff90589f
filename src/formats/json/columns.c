#include "formats/json/columns.h"

#include "formats/format.h"
#include "formats/json/parser.h"

#include <stdlib.h>

enum { MOST_CHILDREN = 128, SPARE_COLUMNS = 256 };

static void empty_rows(et_json_rows *rows)
{
    rows->values.count = rows->keys.count = rows->firsts.count = rows->numbers.count = 0;
    rows->has_containers = rows->has_words = rows->has_nan = false;
}

/* Appends a column like the model. The place that it takes keeps the memory that it had for rows. */
static et_json_column *append(et_json_columns *columns, et_json_column *parent, et_json_column model)
{
    et_json_column *column = &columns->at[columns->count++];
    model.rows = column->rows;
    model.parent = parent;
    model.child = model.sibling = NULL;
    model.children = 0;
    *column = model;
    empty_rows(&column->rows);
    if (parent) {
        et_json_column **link = &parent->child;
        while (*link)
            link = &(*link)->sibling;
        *link = column;
        parent->children++;
    }
    return column;
}

int et_json_columns_reset(et_json_columns *columns, const et_json_columns *model, const et_request *request,
                          et_error *error)
{
    if (!columns->at)
        columns->at = calloc(ET_JSON_MOST_COLUMNS, sizeof *columns->at);
    if (!columns->at)
        return et_fail_memory(error);
    columns->count = 0;
    columns->request = request;
    columns->is_preview = request && !model;
    et_arena_empty(&columns->names);
    if (!model) {
        append(columns, NULL,
               (et_json_column){.step = ET_JSON_ITEMS, .name = "", .axes = 1, .is_read = true});
        return 0;
    }
    ET_JSON_EACH_COLUMN (column, model) {
        et_json_column *parent = column->parent ? columns->at + (column->parent - model->at) : NULL;
        append(columns, parent, *column);
    }
    return 0;
}

void et_json_columns_remove(et_json_columns *columns, bool (*is_unwanted)(const et_json_column *column))
{
    enum { REMOVED = -1 };
    int places[ET_JSON_MOST_COLUMNS] = {0};
    size_t count = columns->count;
    for (size_t i = 1, kept = 1; i < count; i++) {
        const et_json_column *column = &columns->at[i];
        bool goes = places[column->parent - columns->at] == REMOVED || is_unwanted(column);
        places[i] = goes ? REMOVED : (int)kept++;
    }
    columns->count = 0;
    append(columns, NULL, columns->at[0]);
    for (size_t i = 1; i < count; i++)
        if (places[i] != REMOVED)
            append(columns, columns->at + places[columns->at[i].parent - columns->at], columns->at[i]);
}

void et_json_columns_empty(et_json_columns *columns)
{
    ET_JSON_EACH_COLUMN (column, columns)
        empty_rows(&column->rows);
    et_arena_empty(&columns->texts);
}

void et_json_columns_shrink(et_json_columns *columns)
{
    /* Places fill from the first on, and one that was ever used has a name. */
    for (size_t i = 0; columns->at && i < ET_JSON_MOST_COLUMNS && columns->at[i].name; i++) {
        et_json_rows *rows = &columns->at[i].rows;
        free(rows->values.at);
        free(rows->keys.at);
        free(rows->firsts.at);
        free(rows->numbers.at);
        *rows = (et_json_rows){0};
    }
    et_json_parser_free(columns->parser);
    columns->parser = NULL;
    et_arena_free(&columns->texts);
}

void et_json_columns_free(et_json_columns *columns)
{
    et_json_columns_shrink(columns);
    et_arena_free(&columns->names);
    free(columns->at);
}

bool et_json_is_asked_for(const et_request *request, const char *step)
{
    size_t length = strlen(step);
    for (size_t slot = 0; request && length && slot < ET_SLOTS; slot++) {
        const char *path = request->paths[slot];
        for (const char *at = path; (at = strstr(at, step)); at++)
            if ((*step == '[' || at == path || at[-1] == '.') && strchr(".[", at[length]))
                return true;
    }
    return false;
}

static const char *keep_text(et_json_columns *columns, et_span text)
{
    char *copy = et_arena_take(&columns->names, text.length + 1, 1);
    columns->lacks_memory |= !copy;
    if (!copy)
        return NULL;
    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    return copy;
}

bool et_json_has_many_keys(const et_json_column *object)
{
    return object->children >= MOST_CHILDREN;
}

void et_json_set_reading(et_json_column *column, bool is_awaited, bool may_be_neighbour)
{
    const et_json_column *parent = column->parent;
    bool is_member = column->step == ET_JSON_TO_KEY && parent->is_watched;
    bool is_members_item = column->step == ET_JSON_ITEMS && parent->is_neighbour;
    bool is_read_whole = is_awaited || (parent->is_new && !parent->is_skimmed);
    column->is_neighbour = may_be_neighbour && (is_member || is_members_item);
    column->is_skimmed = column->is_neighbour && !is_read_whole;
    column->is_read = is_read_whole || column->is_neighbour;
}

static et_json_column *add_child(et_json_columns *columns, et_json_column *parent, et_json_column child)
{
    if (columns->count == ET_JSON_MOST_COLUMNS || parent->depth + 1 == ET_JSON_MOST_STEPS)
        return NULL;
    et_name_kind kind = ET_NAME_UNKNOWN;
    if (child.step == ET_JSON_TO_KEY) {
        if (child.key.length > ET_JSON_LONGEST_KEY)
            return NULL;
        char name[ET_NAME_SIZE];
        et_json_copy_text(columns, (et_json_value){child.key.at - 1, child.key.length + 1}, name,
                          sizeof name);
        if (columns->request)
            kind = columns->request->classify(columns->request->self, name);

        /* A vocabulary beside the scores must not crowd them out. */
        bool is_crowded =
            et_json_has_many_keys(parent) || columns->count >= ET_JSON_MOST_COLUMNS - SPARE_COLUMNS;
        if (is_crowded && kind == ET_NAME_UNKNOWN && !et_json_is_asked_for(columns->request, name))
            return NULL;
        child.name = keep_text(columns, (et_span){name, strlen(name)});
        child.key.at = keep_text(columns, child.key);
    } else if (child.step == ET_JSON_TO_INDEX && child.key.length >= MOST_CHILDREN) {
        char name[ET_NAME_SIZE];
        et_format_into(name, sizeof name, "[%zu]", child.key.length);
        if (!et_json_is_asked_for(columns->request, name))
            return NULL;
    }
    child.depth = parent->depth + 1;
    child.axes = parent->axes + et_json_is_axis(&child);
    child.is_new = true;
    child.parent = parent;
    bool is_awaited = et_json_watches_keys(parent) && kind != ET_NAME_UNKNOWN;
    et_json_set_reading(&child, columns->is_preview || is_awaited, true);
    return columns->lacks_memory ? NULL : append(columns, parent, child);
}

et_json_column *et_json_child(const et_json_column *parent, et_json_step step, et_span key)
{
    ET_JSON_EACH_CHILD (child, parent) {
        bool is_like = child->step == step && child->key.length == key.length;
        if (is_like && (step != ET_JSON_TO_KEY || memcmp(child->key.at, key.at, key.length) == 0))
            return child;
    }
    return NULL;
}

et_json_column *et_json_enter(et_json_columns *columns, et_json_column *parent, et_json_step step,
                              et_span key)
{
    et_json_column *child = et_json_child(parent, step, key);
    return child
               ? child
               : add_child(columns, parent, (et_json_column){.step = step, .key = key, .name = parent->name});
}

et_json_column *et_json_mark_read(et_json_column *column)
{
    for (et_json_column *step = column; step; step = step->parent) {
        step->is_read = true;
        step->is_new = step->is_skimmed = false;
    }
    return column;
}

const double *et_json_numbers(et_json_column *column)
{
    et_json_rows *rows = &column->rows;
    if (!et_reserve(&rows->numbers, rows->values.count + 1))
        return NULL;
    if (rows->numbers.count < rows->values.count)
        rows->has_nan = !et_json_read_numbers(rows->values.at, rows->values.count, rows->numbers.at);
    rows->numbers.count = rows->values.count;
    return rows->numbers.at;
}

et_span et_json_text(et_json_columns *columns, et_json_value value)
{
    if (et_json_kind_of(value) != ET_JSON_STRING)
        return (et_span){value.at, et_json_is_container(value) ? 1 : value.length};
    et_span raw = et_span_unquote(value);
    if (!memchr(raw.at, '\\', raw.length))
        return raw;
    char *text = et_arena_take(&columns->texts, raw.length + ET_JSON_OVERRUN, 1);
    columns->lacks_memory |= !text;
    /* Python writes half a surrogate pair for a token that is part of a character. It stays as written. */
    const char *end = text ? et_json_unescape(columns->parser, raw.at, text) : NULL;
    return end ? (et_span){text, (size_t)(end - text)} : raw;
}

void et_json_copy_text(et_json_columns *columns, et_json_value value, char *text, size_t size)
{
    et_span whole = et_json_text(columns, value);
    et_format_into(text, size, "%.*s", (int)ET_MIN(whole.length, size), whole.at);
}

et_json_column *et_json_member(const et_json_column *parent, const char *name)
{
    for (et_json_column *child = parent ? parent->child : NULL; child; child = child->sibling)
        if (child->step == ET_JSON_TO_KEY && strcmp(child->name, name) == 0)
            return child;
    return NULL;
}

et_json_value et_json_first(const et_json_column *column)
{
    for (size_t row = 0; column && row < column->rows.values.count; row++)
        if (!et_json_is_absent(column->rows.values.at[row]))
            return column->rows.values.at[row];
    return et_json_missing;
}
