/* The public functions that read one value of a result, by its path in the JSON. */
#include "base/error.h"
#include "render/tree.h"

static et_value_kind kind_of(const et_node *node)
{
    if (!node)
        return ET_VALUE_MISSING;
    if (node->type == ET_NODE_LIST)
        return ET_VALUE_LIST;
    if (node->type == ET_NODE_OBJECT)
        return ET_VALUE_OBJECT;
    if (node->type == ET_NODE_SENTENCES || node->cell.text)
        return ET_VALUE_STRING;
    if (et_cell_is_null(node->cell))
        return ET_VALUE_NULL;
    return node->type == ET_NODE_FLAG ? ET_VALUE_BOOLEAN : ET_VALUE_NUMBER;
}

/* What is kept of a node once its tree has been freed. The texts are the result's. */
typedef struct value {
    et_value_kind kind;
    et_cell cell;
    const et_sentences *sentences;
    size_t length;
} value;

static int find_value(const et_result *result, const char *path, value *found, et_error *error)
{
    et_tree tree;
    bool is_built = et_tree_build(&tree, result, NULL);
    const et_node *node = is_built ? et_tree_find(&tree, path) : NULL;
    *found = (value){.kind = kind_of(node)};
    if (node) {
        found->cell = node->cell;
        found->sentences = node->sentences;
        for (const et_node *item = node->first; item; item = item->next)
            found->length++;
    }
    et_tree_free(&tree);
    return is_built ? 0 : et_fail_memory(error);
}

static int refuse_kind(const char *path, et_value_kind found, et_value_kind wanted, et_error *error)
{
    static const char *const names[] = {
        [ET_VALUE_NULL] = "null",       [ET_VALUE_BOOLEAN] = "a boolean", [ET_VALUE_NUMBER] = "a number",
        [ET_VALUE_STRING] = "a string", [ET_VALUE_LIST] = "a list",       [ET_VALUE_OBJECT] = "an object"};
    if (found == ET_VALUE_MISSING)
        return et_fail(error, "the result has no value at %s", path);
    return et_fail(error, "the value at %s is %s, not %s", path, names[found], names[wanted]);
}

int et_result_kind(const et_result *result, const char *path, et_value_kind *kind, et_error *error)
{
    value found;
    if (find_value(result, path, &found, error))
        return -1;
    *kind = found.kind;
    return 0;
}

int et_result_number(const et_result *result, const char *path, double *number, et_error *error)
{
    value found;
    if (find_value(result, path, &found, error))
        return -1;
    if (found.kind != ET_VALUE_NUMBER && found.kind != ET_VALUE_BOOLEAN && found.kind != ET_VALUE_NULL)
        return refuse_kind(path, found.kind, ET_VALUE_NUMBER, error);
    *number = found.cell.number;
    return 0;
}

char *et_result_string(const et_result *result, const char *path, et_error *error)
{
    value found;
    if (find_value(result, path, &found, error))
        return NULL;
    if (found.kind != ET_VALUE_STRING) {
        refuse_kind(path, found.kind, ET_VALUE_STRING, error);
        return NULL;
    }
    et_output out = {0};
    if (found.cell.text)
        et_put(&out, found.cell.text);
    for (size_t i = 0; found.sentences && i < found.sentences->count; i++)
        et_print(&out, "%s%s", i ? " " : "", found.sentences->at[i]);
    char *string = et_output_take(&out);
    if (!string)
        et_fail_memory(error);
    return string;
}

int et_result_length(const et_result *result, const char *path, size_t *length, et_error *error)
{
    value found;
    if (find_value(result, path, &found, error))
        return -1;
    if (found.kind != ET_VALUE_LIST)
        return refuse_kind(path, found.kind, ET_VALUE_LIST, error);
    *length = found.length;
    return 0;
}
