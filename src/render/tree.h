/* A result in the shape of its JSON. */
#ifndef ET_RENDER_TREE_H
#define ET_RENDER_TREE_H

#include "base/arena.h"
#include "base/output.h"
#include "result/model.h"

typedef enum et_node_type {
    ET_NODE_VALUE,
    ET_NODE_FLAG,
    ET_NODE_SENTENCES,
    ET_NODE_LIST,
    ET_NODE_OBJECT
} et_node_type;

typedef struct et_node {
    et_node_type type;
    et_cell cell;
    const et_sentences *sentences; /* one string when joined with spaces */
    struct et_node *parent, *first, *last, *next;
    struct et_node *next_in_bucket;
    const et_table *filled_by; /* the last table to have a row in this item */
    char key[];                /* a member's name, or for an item of a list its first value */
} et_node;

typedef struct et_tree {
    et_node *root;
    et_arena nodes;
    et_node **buckets; /* finds a child by parent and key */
    size_t bucket_count;
    et_output key;
    bool failed;
} et_tree;

/* Holds all of result, or with only set just that table. The tree refers to the result's text, and must be
 * freed even after a failure. */
bool et_tree_build(et_tree *tree, const et_result *result, const et_table *only);
void et_tree_free(et_tree *tree);

/* The node at a path such as "runs.0.ppl", or NULL. */
const et_node *et_tree_find(const et_tree *tree, const char *path);

#endif
