#include "render/tree.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEMA_VERSION = 1 };

static et_node **bucket(const et_tree *tree, const et_node *parent, const char *key, size_t length)
{
    return &tree->buckets[et_mix(et_hash_text(key, length) ^ (uintptr_t)parent) % tree->bucket_count];
}

static et_node *find_child(const et_tree *tree, const et_node *parent, const char *key, size_t length)
{
    et_node *node = *bucket(tree, parent, key, length);
    while (node && (node->parent != parent || strncmp(node->key, key, length) != 0 || node->key[length]))
        node = node->next_in_bucket;
    return node;
}

static et_node *new_node(et_tree *tree, et_node_type type, const char *key, size_t length)
{
    et_node *node = et_arena_take(&tree->nodes, 1, sizeof *node + length + 1);
    if (!node) {
        tree->failed = true;
        return NULL;
    }
    *node = (et_node){.type = type, .cell.number = NAN};
    memcpy(node->key, key, length);
    node->key[length] = '\0';
    return node;
}

/* Like the functions below, gives NULL for a NULL parent, so that a failure needs checking only once. */
static et_node *add_child(et_tree *tree, et_node *parent, et_node_type type, const char *key, size_t length)
{
    et_node *node = parent ? new_node(tree, type, key, length) : NULL;
    if (!node)
        return NULL;
    node->parent = parent;
    if (parent->last)
        parent->last->next = node;
    else
        parent->first = node;
    parent->last = node;
    if (!find_child(tree, parent, key, length)) {
        et_node **head = bucket(tree, parent, key, length);
        node->next_in_bucket = *head;
        *head = node;
    }
    return node;
}

/* The child of that key, added if need be. */
static et_node *member(et_tree *tree, et_node *parent, et_node_type type, const char *key, size_t length)
{
    et_node *node = parent ? find_child(tree, parent, key, length) : NULL;
    if (!node)
        return add_child(tree, parent, type, key, length);
    node->type = type;
    return node;
}

/* A key such as "sliding.ppl" goes in a nested object. */
static void set_value(et_tree *tree, et_node *object, const char *key, et_cell cell, et_kind kind)
{
    for (const char *dot; (dot = strchr(key, '.')); key = dot + 1)
        object = member(tree, object, ET_NODE_OBJECT, key, (size_t)(dot - key));
    et_node *node = member(tree, object, kind == ET_FLAG ? ET_NODE_FLAG : ET_NODE_VALUE, key, strlen(key));
    if (node)
        node->cell = cell;
}

/* The cell as text after prefix, valid until the next call. */
static const char *key_of(et_tree *tree, const char *prefix, et_cell cell)
{
    tree->key.bytes.count = 0;
    et_put(&tree->key, prefix);
    if (cell.text)
        et_put(&tree->key, cell.text);
    else if (!isnan(cell.number))
        et_put_exact(&tree->key, cell.number);
    return et_output_text(&tree->key);
}

/* One part of a table's path, such as "runs[]". et_add_table describes them. */
typedef struct step {
    const char *name;
    size_t length;
    char bracket; /* '[', '{' or neither */
} step;

static step next_step(const char **path)
{
    step taken = {.name = *path, .length = strcspn(*path, "[{.")};
    taken.bracket = taken.name[taken.length];
    *path += strcspn(*path, ".");
    *path += **path == '.';
    return taken;
}

static et_node *container(et_tree *tree, et_node *object, step at)
{
    return member(tree, object, at.bracket == '[' ? ET_NODE_LIST : ET_NODE_OBJECT, at.name, at.length);
}

/* The item whose first value is cell. At the end of a path each row of a table gets an item of its own. */
static et_node *find_item(et_tree *tree, et_node *list, const et_table *table, size_t column, et_cell cell,
                          bool is_last)
{
    const char *key = key_of(tree, table->columns[column].key, cell);
    et_node *item = list ? find_child(tree, list, key, strlen(key)) : NULL;
    if (!item || (is_last && item->filled_by == table))
        item = add_child(tree, list, ET_NODE_OBJECT, key, strlen(key));
    if (item && is_last)
        item->filled_by = table;
    set_value(tree, item, table->columns[column].key, cell, table->columns[column].kind);
    return item;
}

static void add_row(et_tree *tree, et_node *object, const et_table *table, const et_cell *row)
{
    size_t column = 0;
    for (const char *path = table->path; *path && column < table->column_count;) {
        step at = next_step(&path);
        object = container(tree, object, at);
        if (at.bracket == '[') {
            object = find_item(tree, object, table, column, row[column], !*path);
            column++;
        } else if (at.bracket == '{') {
            const char *key = key_of(tree, "", row[column++]);
            object = member(tree, object, ET_NODE_OBJECT, key, strlen(key));
        }
    }
    for (; column < table->column_count; column++)
        set_value(tree, object, table->columns[column].key, row[column], table->columns[column].kind);
}

static void add_table(et_tree *tree, et_node *object, const et_table *table)
{
    for (size_t row = 0; row < et_table_row_count(table); row++)
        add_row(tree, object, table, et_table_row(table, row));
    if (et_table_row_count(table) || !strpbrk(table->path, "[{"))
        return;
    /* A table with no rows still gives its empty list or object. */
    const char *path = table->path;
    for (step at = {0}; at.bracket != '[' && at.bracket != '{';) {
        at = next_step(&path);
        object = container(tree, object, at);
    }
}

static void add_paragraph(et_tree *tree, et_node *object, const char *key, const et_sentences *sentences)
{
    et_node *node = sentences->count ? member(tree, object, ET_NODE_SENTENCES, key, strlen(key)) : NULL;
    if (node)
        node->sentences = sentences;
}

static void add_list(et_tree *tree, et_node *object, const char *key, const et_sentences *sentences)
{
    et_node *list = member(tree, object, ET_NODE_LIST, key, strlen(key));
    for (size_t i = 0; i < sentences->count; i++) {
        et_node *item = add_child(tree, list, ET_NODE_VALUE, "", 0);
        if (item)
            item->cell.text = sentences->at[i];
    }
}

static void add_result(et_tree *tree, et_node *object, const et_result *result)
{
    add_paragraph(tree, object, "verdict", &result->said[ET_VERDICT]);
    for (size_t i = 0; i < result->sections.count; i++) {
        const et_result *section = result->sections.at[i];
        add_result(tree, member(tree, object, ET_NODE_OBJECT, section->key, strlen(section->key)), section);
    }
    for (size_t i = 0; i < result->tables.count; i++)
        add_table(tree, object, result->tables.at[i]);
    add_list(tree, object, "notes", &result->said[ET_NOTE]);
}

bool et_tree_build(et_tree *tree, const et_result *result, const et_table *only)
{
    *tree = (et_tree){.bucket_count = 64};
    const et_table *table;
    for (size_t i = 0; (table = et_table_at(result, i)); i++)
        tree->bucket_count += table->cells.count;
    tree->buckets = (et_node **)calloc(tree->bucket_count, sizeof(et_node *));
    if (!tree->buckets)
        return false;
    tree->root = new_node(tree, ET_NODE_OBJECT, "", 0);
    set_value(tree, tree->root, "schema_version", ET_N(SCHEMA_VERSION), ET_INDEX);
    set_value(tree, tree->root, "earlytok", ET_T(et_version()), ET_TEXT);
    set_value(tree, tree->root, "command", ET_T(result->command), ET_TEXT);
    set_value(tree, tree->root, "scored", ET_T(et_result_scored(result)), ET_TEXT);
    if (only)
        add_table(tree, tree->root, only);
    else
        add_result(tree, tree->root, result);
    add_list(tree, tree->root, "findings", &result->said[ET_FINDING]);
    if (!only)
        add_paragraph(tree, tree->root, "methods", &result->said[ET_METHOD]);
    return !tree->failed && !tree->key.failed;
}

void et_tree_free(et_tree *tree)
{
    et_arena_free(&tree->nodes);
    free((void *)tree->buckets);
    free(tree->key.bytes.at);
}

const et_node *et_tree_find(const et_tree *tree, const char *path)
{
    const et_node *node = tree->root;
    while (node && *path) {
        size_t length = strcspn(path, ".");
        int64_t index;
        if (node->type != ET_NODE_LIST)
            node = find_child(tree, node, path, length);
        else if (et_parse_integer(path, length, &index) && index >= 0)
            for (node = node->first; node && index > 0; index--)
                node = node->next;
        else
            node = NULL;
        path += length + (path[length] == '.');
    }
    return node;
}
