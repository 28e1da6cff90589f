/* A way from the stream of records down to one field's values, such as choices[].logprobs.content[].logprob.
 *
 * A step that visits every item of a container is an axis, and the stream is the first. The scores' last axis
 * runs over tokens and the others over lists. Any other path moves along its axes in step with the scores':
 * one with as many has a value for each token, and one with fewer has a value for each list.
 */
#ifndef ET_FORMATS_JSON_PATH_H
#define ET_FORMATS_JSON_PATH_H

#include "formats/json/tree.h"
#include "scores/keys.h"

enum { ET_JSON_MOST_STEPS = 16 };

typedef enum et_json_move { ET_JSON_TO_KEY, ET_JSON_TO_INDEX, ET_JSON_ITEMS, ET_JSON_MEMBERS } et_json_move;

typedef struct et_json_step {
    et_json_move move;
    size_t number;          /* the index, or the key's length */
    char key[ET_NAME_SIZE]; /* as the file writes it, escapes and all */
} et_json_step;

/* A zeroed path leads nowhere. */
typedef struct et_json_path {
    unsigned length, axes;
    unsigned axis_step[ET_JSON_MOST_STEPS];
    et_json_step steps[ET_JSON_MOST_STEPS];
} et_json_path;

static inline bool et_json_is_axis(const et_json_step *step)
{
    return step->move >= ET_JSON_ITEMS;
}

/* The kind of container that a step enters. */
static inline et_json_kind et_json_step_kind(const et_json_step *step)
{
    return step->move == ET_JSON_TO_KEY || step->move == ET_JSON_MEMBERS ? ET_JSON_OBJECT : ET_JSON_ARRAY;
}

static inline const et_json_node *et_json_take_step(const et_json_tree *tree, const et_json_node *node,
                                                    const et_json_step *step)
{
    if (step->move == ET_JSON_TO_INDEX)
        return et_json_element(node, step->number);
    return et_json_find(tree, node, (et_json_string){step->key, step->number});
}

/* From an item of an axis to the next axis's container, or to the path's end. NULL if the way is missing. */
static inline const et_json_node *et_json_follow(const et_json_tree *tree, const et_json_node *item,
                                                 const et_json_path *path, unsigned axis)
{
    for (unsigned i = path->axis_step[axis] + 1; i < path->length && !et_json_is_axis(&path->steps[i]); i++)
        item = et_json_take_step(tree, item, &path->steps[i]);
    return item;
}

/* The path must have room. */
void et_json_path_add(et_json_path *path, const et_json_step *step);
void et_json_path_shorten(et_json_path *path, unsigned length);

/* Writes the path as a user would give it, and returns text. */
const char *et_json_path_text(const et_json_path *path, char text[ET_NAME_SIZE]);

#endif
