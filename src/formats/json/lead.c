#include "formats/json/lead.h"

#include <limits.h>

static const char name_them[] =
    "name them with nll=PATH for losses or logprob=PATH for log-probabilities, as in logprob=a.b[].c";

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

static bool could_be_scores(const et_json_column *column)
{
    bool holds_numbers = et_json_holds(column, ET_JSON_NUMBER) || et_json_is_absent(et_json_first(column));
    if (!column->parent || column->child || !holds_numbers || et_json_is_runner_up(column))
        return false;
    /* Only an index numbers tokens. Objects under other keys are summaries, as train.loss and eval.loss are.
     */
    const et_json_column *axis = et_json_axis(column, column->axes);
    double index;
    return axis->step == ET_JSON_ITEMS || !axis->rows.keys.count ||
           et_json_read_number(axis->rows.keys.at[0], &index);
}

/* A number beside a list of scores is their mean or sum, unless it belongs to one token. */
static bool is_outranked(const et_json_column *column, const et_json_column *rival)
{
    bool has_numbers = et_json_holds(column, ET_JSON_NUMBER);
    if (has_numbers != et_json_holds(rival, ET_JSON_NUMBER))
        return !has_numbers;
    return rival->axes > column->axes && !et_json_is_axis(column) && !et_json_member(column->parent, "token");
}

static void enter_rival(et_json_rivals *rivals, et_json_column *column)
{
    bool is_out = false;
    size_t kept = 0;
    for (size_t i = 0; i < rivals->count; i++) {
        is_out |= is_outranked(column, rivals->at[i]);
        if (!is_outranked(rivals->at[i], column))
            rivals->at[kept++] = rivals->at[i];
    }
    rivals->count = kept;
    if (!is_out && rivals->count < ET_JSON_MOST_RIVALS)
        rivals->at[rivals->count++] = column;
}

static int require_one_owner(const et_json_rivals *rivals, et_error *error)
{
    const et_json_column *first = rivals->at[0];
    for (size_t i = 1; i < rivals->count; i++) {
        if (et_json_owner(rivals->at[i]) == et_json_owner(first) && rivals->at[i]->axes == first->axes)
            continue;
        char one[ET_NAME_SIZE], other[ET_NAME_SIZE];
        et_fail(error, "both '%s' and '%s' could hold the scores", et_json_path(first, one),
                et_json_path(rivals->at[i], other));
        return et_remedy(error, "%s", name_them);
    }
    return 0;
}

/* In {"train": [records], "test": [records]} the keys are not documents, and pooling them is not meant. */
static int refuse_splits(const et_json_column *scores, et_error *error)
{
    for (unsigned nth = 2; nth + 2 <= scores->axes; nth++) {
        const et_json_column *axis = et_json_axis(scores, nth);
        if (axis->step != ET_JSON_MEMBERS || axis->rows.values.count <= axis->parent->rows.values.count)
            continue;
        char path[ET_NAME_SIZE];
        et_fail(error, "'%s' holds several sets of documents", et_json_path(scores, path));
        return et_remedy(error, "%s, with one key in place of *, or with * to pool them", name_them);
    }
    return 0;
}

static int find_by_shape(const et_json_columns *columns, et_json_rivals *rivals, et_error *error)
{
    ET_JSON_EACH_COLUMN (column, columns)
        if (et_json_classify(columns, column) == ET_NAME_LEADS && could_be_scores(column))
            enter_rival(rivals, column);
    bool has_usual_name = rivals->count;
    ET_JSON_EACH_COLUMN (column, columns)
        if (!has_usual_name && could_be_scores(column))
            enter_rival(rivals, column);
    if (!has_usual_name && rivals->count != 1) {
        et_fail(error, "found no per-token scores");
        et_remedy(error, "%s", name_them);
        return et_json_list_paths(columns, error);
    }
    return require_one_owner(rivals, error) ? -1 : refuse_splits(rivals->at[0], error);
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
        return find_by_shape(columns, rivals, error);
    if (!rivals->pattern->lead)
        return refuse_pattern(columns, rivals, error);
    rivals->at[rivals->count++] = et_json_follow(rivals->response, rivals->pattern->lead, NULL);
    return 0;
}
