#include "base/text.h"
#include "render/renderers.h"
#include "render/tree.h"

static void put_characters(et_output *out, const char *text)
{
    while (*text) {
        const char *start = text;
        uint32_t code = et_next_character(&text);
        if (code == '"' || code == '\\')
            et_print(out, "\\%c", (char)code);
        else if (code == '\n' || code == '\t')
            et_put(out, code == '\n' ? "\\n" : "\\t");
        else if (et_is_control(code) || code == ET_REPLACEMENT_CHARACTER)
            et_print(out, "\\u%04x", (unsigned)code);
        else
            et_put_bytes(out, start, (size_t)(text - start));
    }
}

static void put_string(et_output *out, const char *const *parts, size_t count)
{
    et_put(out, "\"");
    for (size_t i = 0; i < count; i++) {
        et_put(out, i ? " " : "");
        put_characters(out, parts[i]);
    }
    et_put(out, "\"");
}

static void put_scalar(et_output *out, const et_node *node)
{
    if (node->type == ET_NODE_SENTENCES)
        put_string(out, node->sentences->at, node->sentences->count);
    else if (node->cell.text)
        put_string(out, &node->cell.text, 1);
    else if (et_cell_is_null(node->cell))
        et_put(out, "null");
    else if (node->type == ET_NODE_FLAG)
        et_put(out, node->cell.number != 0 ? "true" : "false");
    else
        et_put_exact(out, node->cell.number);
}

static void start_line(et_output *out, size_t depth)
{
    et_put(out, "\n");
    et_put_repeated(out, ' ', 2 * depth);
}

static void put_node(et_output *out, const et_node *node, size_t depth)
{
    bool is_object = node->type == ET_NODE_OBJECT;
    if (!is_object && node->type != ET_NODE_LIST) {
        put_scalar(out, node);
        return;
    }
    et_put(out, is_object ? "{" : "[");
    for (const et_node *child = node->first; child; child = child->next) {
        start_line(out, depth + 1);
        if (is_object) {
            put_string(out, (const char *[]){child->key}, 1);
            et_put(out, ": ");
        }
        put_node(out, child, depth + 1);
        if (child->next)
            et_put(out, ",");
        else
            start_line(out, depth);
    }
    et_put(out, is_object ? "}" : "]");
}

void et_render_json(et_output *out, const et_selection *selection)
{
    et_tree tree;
    if (et_tree_build(&tree, selection->result, selection->table))
        put_node(out, tree.root, 0);
    else
        out->failed = true;
    et_put(out, "\n");
    et_tree_free(&tree);
}
