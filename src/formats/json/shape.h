/* The shape of a file, learnt from its first records: every path in them, and what was found there. */
#ifndef ET_FORMATS_JSON_SHAPE_H
#define ET_FORMATS_JSON_SHAPE_H

#include "formats/json/path.h"

typedef struct et_json_shape {
    struct et_json_shape *parent, *child, *sibling;
    et_json_step step;       /* from the parent */
    unsigned depth;          /* steps from the stream */
    char name[ET_NAME_SIZE]; /* the last key on the way here */

    const et_json_node *first; /* the first value found here, or NULL */
    unsigned kinds;            /* a bit for each et_json_kind found; a string that spells a number is one */
    size_t visits;
    uint32_t most_items;
    bool is_numbered; /* an object whose keys are integers */
    bool is_repeated; /* one object has this key twice */
    size_t parent_visit;
} et_json_shape;

/* The first shape is the stream's. Parents come before their children. */
typedef struct et_json_shapes {
    et_json_shape *at;
    size_t count;
    et_json_tree *tree;
    const et_keys *keys;
} et_json_shapes;

/* The shapes refer to tree. Release them with free(shapes->at). False when memory is short. */
bool et_json_learn_shapes(et_json_shapes *shapes, et_json_tree *tree, const et_keys *keys);

static inline bool et_json_holds(const et_json_shape *shape, et_json_kind kind)
{
    return shape->kinds >> kind & 1;
}

/* Whether only scalars were found here. */
static inline bool et_json_is_leaf(const et_json_shape *shape)
{
    return shape->kinds < 1U << ET_JSON_ARRAY;
}

/* The shape itself if it is no deeper. */
const et_json_shape *et_json_ancestor(const et_json_shape *shape, unsigned depth);

/* A shape and the way to it. The two differ where a user's path picks one item of an axis. */
typedef struct et_json_found {
    const et_json_shape *shape;
    et_json_path path;
} et_json_found;

/* Uses guide's steps as far as guide passes through the shape's ancestors. guide may be NULL. */
void et_json_locate(const et_json_shape *shape, const et_json_found *guide, et_json_found *found);

/* Extends found by a path in text, such as a.b[].c, data[][2] or runs.*.loss, and then into any lists that it
 * ends at. The [] may be left out. If there is no such path, returns false and leaves found as it was. */
bool et_json_resolve(et_json_found *found, const char *text);

#endif
