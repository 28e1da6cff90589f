#include "formats/json/preview.h"

#include "formats/json/parse.h"

#include <limits.h>

/* Keyed objects */

static bool has_integer_keys(const et_json_column *object)
{
    int64_t number;
    ET_JSON_EACH_CHILD (member, object)
        if (!et_parse_integer(member->name, strlen(member->name), &number))
            return false;
    return true;
}

/* Whether two columns could hold records of one kind. */
static bool are_alike(const et_json_column *a, const et_json_column *b)
{
    et_json_value first = et_json_first(a), second = et_json_first(b);
    if (et_json_kind_of(first) != et_json_kind_of(second))
        return et_json_is_absent(first) || et_json_is_absent(second);
    if (!a->child || !b->child)
        return true;
    if (et_json_is_axis(a->child))
        return are_alike(a->child, b->child);
    return et_json_child(b, a->child->step, a->child->key);
}

static bool holds_like_records(const et_json_columns *columns, const et_json_column *object)
{
    ET_JSON_EACH_CHILD (member, object) {
        bool is_record = et_json_is_container(et_json_first(member)) && are_alike(object->child, member);
        if (!is_record || et_json_classify(columns, member) != ET_NAME_UNKNOWN)
            return false;
    }
    return true;
}

/* Whether a known pattern's path to its scores goes through the object. */
static bool is_on_known_path(const et_json_columns *columns, const et_json_column *object)
{
    et_json_column *response;
    const et_pattern *pattern = et_json_find_pattern(columns, NULL, &response);
    const et_json_column *step =
        pattern && pattern->lead ? et_json_follow(response, pattern->lead, NULL) : NULL;
    while (step && step != object && step != response)
        step = step->parent;
    return step == object;
}

/* Whether an object's keys are ids and not the names of fields. */
static bool seems_keyed(const et_json_columns *columns, const et_json_column *object)
{
    ET_JSON_EACH_CHILD (member, object)
        if (member->step != ET_JSON_TO_KEY || et_json_is_asked_for(columns->request, member->name))
            return false;
    if (has_integer_keys(object))
        return true;
    if (et_json_is_in_list(object) || !holds_like_records(columns, object))
        return false;
    if (!object->parent && object->rows.values.count > 1) {
        bool second_has_other_keys = et_json_kind_of(object->child->rows.values.at[1]) == ET_JSON_MISSING;
        return second_has_other_keys && !et_json_member(object, columns->request->records->failure);
    }
    bool is_wrapper = object->children == 1 && et_json_classify(columns, object) != ET_NAME_LEADS;
    return !is_wrapper && !is_on_known_path(columns, object);
}

/* Tuples */

/* pandas' orient="split" keeps the names of a table's columns apart from its rows. Returns the rows. */
static et_json_column *find_split_rows(et_json_column *object, const et_json_column **names)
{
    et_json_column *rows = et_json_follow(object, "data[]", NULL);
    *names = et_json_follow(object, "columns[]", NULL);
    return *names && et_json_kind_of(et_json_first(rows)) == ET_JSON_LIST ? rows : NULL;
}

/* The items of a list have the name of the column that holds it, so they are renamed too. */
static void give_name(et_json_column *column, const char *name)
{
    column->name = name;
    ET_JSON_EACH_CHILD (child, column)
        if (child->step != ET_JSON_TO_KEY)
            give_name(child, name);
}

static void name_split_columns(et_json_columns *columns, const et_json_column *rows,
                               const et_json_column *names)
{
    ET_JSON_EACH_CHILD (column, rows) {
        if (column->step != ET_JSON_TO_INDEX || column->key.length >= names->rows.values.count)
            continue;
        char *name = et_arena_take(&columns->names, ET_NAME_SIZE, 1);
        columns->lacks_memory |= !name;
        if (!name)
            return;
        et_json_copy_text(columns, names->rows.values.at[column->key.length], name, ET_NAME_SIZE);
        give_name(column, name);
    }
}

/* Patterns */

static bool has_value(et_json_column *from, const char *path)
{
    return !path || !et_json_is_absent(et_json_first(et_json_follow(from, path, NULL)));
}

static bool matches(const et_pattern *pattern, et_json_column *response, const et_json_column *wanted)
{
    if (!has_value(response, pattern->marker) || !has_value(response, pattern->also))
        return false;
    if (!pattern->lead)
        return !wanted;
    const et_json_column *lead = et_json_follow(response, pattern->lead, NULL);
    if (!lead || !lead->rows.values.count || (wanted && lead != wanted))
        return false;
    et_json_value first = et_json_first(lead);
    return et_json_is_absent(first) ||
           (et_json_kind_of(first) == ET_JSON_OBJECT) == (pattern->variant_keys != NULL);
}

const et_pattern *et_json_find_pattern(const et_json_columns *columns, const et_json_column *lead,
                                       et_json_column **response)
{
    const et_pattern *pattern;
    for (size_t i = 0; (pattern = columns->request->records->pattern(i)); i++)
        ET_JSON_EACH_COLUMN (column, columns) {
            *response = column;
            if (matches(pattern, column, lead))
                return pattern;
        }
    return NULL;
}

/* The preview */

/* Whether a column was made before its parent was found to be keyed or a tuple. */
static bool is_outdated(const et_json_column *column)
{
    if (column->step == ET_JSON_TO_KEY)
        return column->parent->is_keyed;
    return column->step == ET_JSON_ITEMS && column->parent->is_tuple;
}

static bool remove_outdated(et_json_columns *columns)
{
    ET_JSON_EACH_COLUMN (column, columns)
        if (column->parent && is_outdated(column)) {
            et_json_columns_remove(columns, is_outdated);
            return true;
        }
    return false;
}

static void mark_by_content(et_json_columns *columns)
{
    ET_JSON_EACH_COLUMN (column, columns) {
        const et_json_column *names;
        et_json_column *rows = find_split_rows(column, &names);
        if (rows) {
            rows->is_tuple = true;
            name_split_columns(columns, rows, names);
        } else if (column->child && seems_keyed(columns, column)) {
            column->is_keyed = true;
        }
    }
}

static void mark_by_paths(et_json_columns *columns)
{
    et_json_column *found;
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        if (*columns->request->paths[slot])
            et_json_search(columns, columns->request->paths[slot], UINT_MAX, &found);
    const et_pattern *pattern;
    for (size_t i = 0; (pattern = columns->request->records->pattern(i)); i++)
        ET_JSON_EACH_COLUMN (column, columns)
            if (pattern->lead)
                et_json_follow(column, pattern->lead, NULL);
}

/* Finding that a column is keyed or a tuple changes the columns below it, so the text is parsed again.
 * Such a finding is never undone, so the rounds are few. */
int et_json_preview(et_json_columns *columns, et_bytes *text, const et_request *request, et_error *error)
{
    if (et_json_columns_reset(columns, NULL, request, error))
        return -1;
    for (;;) {
        if (et_json_parse(columns, text, error))
            return -1;
        mark_by_content(columns);
        if (remove_outdated(columns))
            continue;
        mark_by_paths(columns);
        if (!remove_outdated(columns))
            break;
    }
    return columns->lacks_memory ? et_fail_memory(error) : 0;
}

/* Attributes */

static bool is_in_first_record(const et_json_column *member)
{
    return member->step == ET_JSON_TO_KEY && et_json_kind_of(member->rows.values.at[0]) != ET_JSON_MISSING;
}

static bool describes_run(const et_record_rules *rules, const et_json_column *object)
{
    ET_JSON_EACH_CHILD (member, object)
        if (is_in_first_record(member) &&
            (et_is_one_of(member->name, rules->header_attributes) ||
             (et_is_one_of(member->name, rules->attribute_objects) && describes_run(rules, member))))
            return true;
    return false;
}

bool et_json_has_header(const et_json_columns *columns)
{
    const et_record_rules *rules = columns->request->records;
    ET_JSON_EACH_CHILD (member, columns->at) {
        if (!is_in_first_record(member) || et_is_one_of(member->name, rules->attribute_objects))
            continue;
        bool is_in_later_records = et_json_kind_of(member->rows.values.at[member->rows.values.count - 1]);
        et_name_kind kind = et_json_classify(columns, member);
        bool is_field = kind == ET_NAME_LEADS || (kind == ET_NAME_KNOWN && is_in_later_records);
        if (is_field || et_json_is_container(member->rows.values.at[0]) ||
            strcmp(member->name, rules->failure) == 0)
            return false;
    }
    return describes_run(rules, columns->at);
}

void et_json_offer_attribute(et_json_columns *columns, const et_json_column *member)
{
    et_json_value value = et_json_first(member);
    if (et_json_is_absent(value) || et_json_is_container(value))
        return;
    char text[ET_ATTRIBUTE_SIZE];
    et_json_copy_text(columns, value, text, sizeof text);
    /* Nothing reserves these names in JSON, so a value that does not fit means something else. */
    et_error ignored;
    (void)columns->request->take_attribute(columns->request->self, member->name, text, &ignored);
}

void et_json_offer_attributes(et_json_columns *columns, const et_json_column *object, bool speaks_for_run)
{
    const et_record_rules *rules = columns->request->records;
    ET_JSON_EACH_CHILD (member, object) {
        if (!is_in_first_record(member))
            continue;
        if (et_is_one_of(member->name, rules->attribute_objects))
            et_json_offer_attributes(columns, member, speaks_for_run);
        else if (speaks_for_run || et_is_one_of(member->name, rules->record_attributes))
            et_json_offer_attribute(columns, member);
    }
}
