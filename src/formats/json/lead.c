#include "formats/json/lead.h"

#include <limits.h>
#include <stdlib.h>

bool et_json_holds(const et_json_column *column, et_json_kind kind)
{
    for (size_t row = 0; row < column->rows.values.count; row++) {
        et_json_value value = column->rows.values.at[row];
        double number;
        bool is_quoted_number =
            et_json_kind_of(value) == ET_JSON_STRING && et_json_read_number(value, &number);
        if ((is_quoted_number ? ET_JSON_NUMBER : et_json_kind_of(value)) == kind)
            return true;
    }
    return false;
}

static void describe_member(const et_request *request, const et_json_column *column, et_member *member)
{
    bool has_truths = request->lead_takes_truths && et_json_holds(column, ET_JSON_BOOLEAN);
    *member = (et_member){.name = column->name,
                          .axes = column->axes,
                          .object = et_json_owner(column),
                          .is_item = et_json_is_axis(column),
                          .has_numbers = has_truths || et_json_holds(column, ET_JSON_NUMBER),
                          .is_blank = et_json_is_absent(et_json_first(column)),
                          .has_columns_inside = column->child};
    et_json_path(column, member->path);
    const et_json_values *keys = &et_json_axis(column, column->axes)->rows.keys;
    member->is_keyed_by_words = keys->count && !et_json_read_number(keys->at[0], &(double){0});
    for (unsigned nth = 2; nth + 2 <= column->axes; nth++) {
        const et_json_column *axis = et_json_axis(column, nth);
        member->is_in_sets |=
            axis->step == ET_JSON_MEMBERS && axis->rows.values.count > axis->parent->rows.values.count;
    }
}

static int ask_for_rivals(const et_json_columns *columns, et_json_rivals *rivals, et_error *error)
{
    et_member *members = calloc(columns->count, sizeof *members);
    if (!members)
        return et_fail_memory(error);
    et_json_column *offered[ET_JSON_MOST_COLUMNS];
    size_t count = 0;
    ET_JSON_EACH_COLUMN (column, columns)
        if (column->parent && !et_json_is_aside(columns, column)) {
            describe_member(columns->request, column, &members[count]);
            offered[count++] = column;
        }
    et_rivals found;
    int status = columns->request->records->find_rivals(columns->request, members, count, &found, error);
    free(members);
    for (; !status && rivals->count < found.count; rivals->count++)
        rivals->at[rivals->count] = offered[found.at[rivals->count]];
    return status;
}

static int find_by_path(const et_json_columns *columns, const char *path, et_json_rivals *rivals,
                        et_error *error)
{
    rivals->count = et_json_search(columns, path, UINT_MAX, &rivals->at[0]);
    if (rivals->count == 1) {
        rivals->pattern = et_json_find_pattern(columns, rivals->at[0], &rivals->response);
        return 0;
    }
    et_fail(error, "%s=%s names %s", columns->request->keys[ET_LEAD], path,
            rivals->count ? "more than one field" : "nothing");
    et_remedy(error, "give the whole path");
    return et_json_list_paths(columns, error);
}

static int refuse_pattern(et_json_columns *columns, const et_json_rivals *rivals, et_error *error)
{
    const et_pattern *pattern = rivals->pattern;
    char quoted[ET_NAME_SIZE] = "";
    if (pattern->quotes_marker)
        et_json_copy_text(columns, et_json_first(et_json_follow(rivals->response, pattern->marker, NULL)),
                          quoted, sizeof quoted);
    et_fail(error, "%s%s", pattern->cause, quoted);
    return et_remedy(error, "%s", pattern->remedy);
}

int et_json_find_rivals(et_json_columns *columns, et_json_rivals *rivals, et_error *error)
{
    *rivals = (et_json_rivals){0};
    if (*columns->request->paths[ET_LEAD])
        return find_by_path(columns, columns->request->paths[ET_LEAD], rivals, error);
    rivals->pattern = et_json_find_pattern(columns, NULL, &rivals->response);
    if (!rivals->pattern)
        return ask_for_rivals(columns, rivals, error);
    if (!rivals->pattern->lead)
        return refuse_pattern(columns, rivals, error);
    rivals->at[rivals->count++] = et_json_follow(rivals->response, rivals->pattern->lead, NULL);
    return 0;
}
