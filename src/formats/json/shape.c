#include "formats/json/shape.h"

#include "base/text.h"
#include "formats/json/bridge.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_SHAPES = 2048, SPARE_SHAPES = 256, MOST_CHILDREN = 128, MOST_ITEMS = 512 };

static void learn(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *node);

/* The child for a step, made if it is new. name is a string, or NULL to keep the parent's name. */
static et_json_shape *child_for(et_json_shapes *shapes, et_json_shape *parent, et_json_move move,
                                size_t index, const et_json_node *name)
{
    et_json_string key = move == ET_JSON_TO_KEY ? et_json_raw(shapes->tree, name) : (et_json_string){"", 0};
    size_t number = key.length + index, children = 0;
    et_json_shape **link = &parent->child;
    for (; *link; link = &(*link)->sibling, children++)
        if ((*link)->step.move == move && (*link)->step.number == number &&
            !memcmp((*link)->step.key, key.at, key.length))
            return *link;
    if (shapes->count == MOST_SHAPES || parent->depth == ET_JSON_MOST_STEPS || key.length >= ET_NAME_SIZE)
        return NULL;

    et_json_shape *child = &shapes->at[shapes->count];
    *child = (et_json_shape){.parent = parent, .step = {move, number, ""}, .depth = parent->depth + 1};
    memcpy(child->step.key, key.at, key.length);
    if (name)
        et_json_copy_text(shapes->tree, name, child->name, sizeof child->name);
    else
        memcpy(child->name, parent->name, sizeof child->name);
    /* A vocabulary beside the scores must not crowd them out. */
    bool is_crowded = children >= MOST_CHILDREN || shapes->count >= MOST_SHAPES - SPARE_SHAPES;
    if (is_crowded && !et_names_value(child->name, shapes->keys))
        return NULL;
    shapes->count++;
    return *link = child;
}

static void learn_items(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *container)
{
    et_json_move move = container->kind == ET_JSON_OBJECT ? ET_JSON_MEMBERS : ET_JSON_ITEMS;
    et_json_shape *child = child_for(shapes, shape, move, 0, NULL);
    size_t count = 0;
    ET_JSON_EACH (item, container) {
        if (count++ == MOST_ITEMS)
            break;
        learn(shapes, child, item);
    }
}

/* pandas' orient="split" keeps the names apart from the rows. */
static void learn_rows(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *rows,
                       const et_json_node *names)
{
    shape->kinds |= 1U << ET_JSON_ARRAY;
    et_json_shape *row_shape = child_for(shapes, shape, ET_JSON_ITEMS, 0, NULL);
    if (!row_shape)
        return;
    row_shape->kinds |= 1U << ET_JSON_ARRAY;
    size_t index = 0;
    ET_JSON_EACH (name, names) {
        if (index == MOST_CHILDREN)
            break;
        et_json_shape *column = child_for(shapes, row_shape, ET_JSON_TO_INDEX, index, name);
        size_t count = 0;
        for (const et_json_node *row = et_json_first(rows); count < ET_MIN(rows->count, MOST_ITEMS);
             count++) {
            learn(shapes, column, et_json_element(row, index));
            row = et_json_next(rows, row);
        }
        index++;
    }
}

static bool picks_an_item(const et_keys *keys)
{
    for (et_field field = 0; field < ET_FIELDS; field++)
        for (const char *bracket = keys->field[field]; (bracket = strchr(bracket, '[')); bracket++)
            if (bracket[1] >= '0' && bracket[1] <= '9')
                return true;
    return false;
}

/* A row such as ["a", [2.3, 0.9]] has no one shape for all its items, and only a user's path can name them.
 */
static bool is_mixed_row(const et_json_shapes *shapes, const et_json_node *array)
{
    bool has_container = false, has_scalar = false;
    if (array->count > MOST_CHILDREN)
        return false;
    ET_JSON_EACH (item, array) {
        has_container = has_container || et_json_is_container(item);
        has_scalar = has_scalar || !(et_json_is_container(item) || et_json_is_absent(item));
    }
    return has_container && has_scalar && picks_an_item(shapes->keys);
}

static void learn_array(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *array)
{
    if (!is_mixed_row(shapes, array)) {
        learn_items(shapes, shape, array);
        return;
    }
    size_t index = 0;
    ET_JSON_EACH (item, array)
        learn(shapes, child_for(shapes, shape, ET_JSON_TO_INDEX, index++, NULL), item);
}

/* The runners-up at each position have log-probabilities too, but they are not the text's. */
static bool holds_alternatives(const et_json_shape *shape, const et_json_node *node)
{
    static const char *const prefixes[] = {"top_",       "topk",        "toplog",     "input_top",
                                           "output_top", "alternative", "candidates", "best_of"};
    for (size_t i = 0; i < ET_LENGTH(prefixes); i++)
        if (et_json_is_container(node) && !strncasecmp(shape->name, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

static void learn_members(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *object)
{
    const et_json_node *names = et_json_member(shapes->tree, object, "columns");
    const et_json_node *rows = et_json_member(shapes->tree, object, "data");
    bool is_split = et_json_is(names, ET_JSON_ARRAY) && et_json_is(et_json_element(rows, 0), ET_JSON_ARRAY);
    size_t count = 0;
    ET_JSON_EACH (item, object) {
        if (count++ == MOST_ITEMS)
            break;
        et_json_shape *child = child_for(shapes, shape, ET_JSON_TO_KEY, 0, et_json_key(item));
        if (!child || holds_alternatives(child, item))
            continue;
        child->is_repeated |= child->parent_visit == shape->visits;
        child->parent_visit = shape->visits;
        if (is_split && item == rows)
            learn_rows(shapes, child, rows, names);
        else
            learn(shapes, child, item);
    }
}

static bool has_integer_keys(const et_json_tree *tree, const et_json_node *object)
{
    ET_JSON_EACH (item, object) {
        et_json_string key = et_json_raw(tree, et_json_key(item));
        int64_t number;
        if (!et_parse_integer(key.at, key.length, &number))
            return false;
    }
    return true;
}

/* Whether two values could be records of one kind. */
static bool are_alike(const et_json_tree *tree, const et_json_node *a, const et_json_node *b)
{
    if (a->kind != b->kind)
        return a->kind == ET_JSON_NULL || b->kind == ET_JSON_NULL;
    if (!et_json_is_container(a) || !a->count || !b->count)
        return true;
    if (a->kind == ET_JSON_ARRAY)
        return are_alike(tree, et_json_first(a), et_json_first(b));
    return et_json_find(tree, b, et_json_raw(tree, et_json_key(et_json_first(a))));
}

static bool holds_like_records(const et_json_shapes *shapes, const et_json_node *object)
{
    size_t count = 0;
    ET_JSON_EACH (item, object) {
        if (count++ == MOST_ITEMS)
            break;
        char name[ET_NAME_SIZE];
        et_json_copy_text(shapes->tree, et_json_key(item), name, sizeof name);
        if (!et_json_is_container(item) || !are_alike(shapes->tree, et_json_first(object), item) ||
            et_names_value(name, shapes->keys) || et_usual_field(name) != ET_FIELDS)
            return false;
    }
    return true;
}

/* Whether an object's keys are ids and not the names of fields. */
static bool is_keyed(const et_json_shapes *shapes, const et_json_shape *shape, const et_json_node *object)
{
    if (shape->is_numbered)
        return true;
    const et_json_node *second_record = et_json_element(shapes->tree->nodes.at, 1);
    if (shape->depth == 1 && second_record) {
        et_json_string key = et_json_raw(shapes->tree, et_json_key(et_json_first(object)));
        return holds_like_records(shapes, object) && !et_json_find(shapes->tree, second_record, key) &&
               !et_json_member(shapes->tree, object, "error") &&
               !et_json_member(shapes->tree, second_record, "error");
    }
    bool could_be_wrapper = object->count == 1 && !et_names_value(shape->name, shapes->keys);
    return !could_be_wrapper && holds_like_records(shapes, object);
}

static bool is_in_list(const et_json_shape *shape)
{
    for (; shape->depth > 1; shape = shape->parent)
        if (shape->step.move == ET_JSON_ITEMS)
            return true;
    return false;
}

static void learn_object(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *object)
{
    if (!object->count)
        return;
    if (!shape->child)
        shape->is_numbered = has_integer_keys(shapes->tree, object);
    /* Inside a list, such keys are the ids of alternative tokens. */
    bool could_be_keyed = !is_in_list(shape);
    if (shape->is_numbered && !could_be_keyed)
        return;
    if (shape->child ? shape->child->step.move == ET_JSON_MEMBERS
                     : could_be_keyed && is_keyed(shapes, shape, object))
        learn_items(shapes, shape, object);
    else
        learn_members(shapes, shape, object);
}

static void learn(et_json_shapes *shapes, et_json_shape *shape, const et_json_node *node)
{
    if (!shape || !node)
        return;
    if (!shape->visits++)
        shape->first = node;
    double number;
    bool spells_number = node->kind == ET_JSON_STRING && et_json_number(shapes->tree, node, &number);
    shape->kinds |= 1U << (spells_number ? ET_JSON_NUMBER : node->kind);
    if (!et_json_is_container(node))
        return;

    shape->most_items = ET_MAX(shape->most_items, node->count);
    if (node->kind == ET_JSON_ARRAY)
        learn_array(shapes, shape, node);
    else
        learn_object(shapes, shape, node);
}

bool et_json_learn_shapes(et_json_shapes *shapes, et_json_tree *tree, const et_keys *keys)
{
    *shapes = (et_json_shapes){malloc(MOST_SHAPES * sizeof *shapes->at), 1, tree, keys};
    if (!shapes->at)
        return false;
    shapes->at[0] = (et_json_shape){0};
    learn(shapes, shapes->at, tree->nodes.at);
    return true;
}

const et_json_shape *et_json_ancestor(const et_json_shape *shape, unsigned depth)
{
    while (shape->depth > depth)
        shape = shape->parent;
    return shape;
}

void et_json_locate(const et_json_shape *shape, const et_json_found *guide, et_json_found *found)
{
    if (shape->parent) {
        et_json_locate(shape->parent, guide, found);
        bool is_shared = guide && et_json_ancestor(guide->shape, shape->depth) == shape;
        et_json_path_add(&found->path, is_shared ? &guide->path.steps[shape->depth - 1] : &shape->step);
    } else {
        found->path.length = found->path.axes = 0;
    }
    found->shape = shape;
}

static bool enter(et_json_found *found, const et_json_shape *child, const et_json_step *step,
                  const char *rest)
{
    et_json_path_add(&found->path, step);
    found->shape = child;
    if (et_json_resolve(found, rest))
        return true;
    found->shape = child->parent;
    et_json_path_shorten(&found->path, found->shape->depth);
    return false;
}

static bool ends_key(char c)
{
    return !c || c == '.' || c == '[';
}

static bool enter_by_brackets(et_json_found *found, const et_json_shape *child, const char *text)
{
    size_t inside = strcspn(++text, "]");
    if (!text[inside])
        return false;
    if (!inside || (inside == 1 && *text == '*'))
        return et_json_is_axis(&child->step) && enter(found, child, &child->step, text + inside + 1);
    int64_t index;
    if (!et_parse_integer(text, inside, &index) || index < 0)
        return false;
    et_json_step step = {ET_JSON_TO_INDEX, (size_t)index, ""};
    bool fits = child->step.move == ET_JSON_ITEMS ||
                (child->step.move == ET_JSON_TO_INDEX && child->step.number == step.number);
    return fits && enter(found, child, &step, text + inside + 1);
}

static bool enter_by_text(et_json_found *found, const et_json_shape *child, const char *text)
{
    if (*text == '[' && enter_by_brackets(found, child, text))
        return true;
    if (!et_json_is_axis(&child->step)) {
        size_t length = strlen(child->name);
        return length && !strncasecmp(text, child->name, length) && ends_key(text[length]) &&
               enter(found, child, &child->step, text + length);
    }
    bool is_star = text[0] == '*' && ends_key(text[1]);
    if (enter(found, child, &child->step, text + is_star))
        return true;
    et_json_step step = {ET_JSON_TO_KEY, strcspn(text, ".["), ""};
    if (child->step.move != ET_JSON_MEMBERS || !step.number || step.number >= ET_NAME_SIZE)
        return false;
    memcpy(step.key, text, step.number);
    return enter(found, child, &step, text + step.number);
}

bool et_json_resolve(et_json_found *found, const char *text)
{
    text += *text == '.';
    const et_json_shape *child = found->shape->child;
    if (!*text)
        return !child || (et_json_is_axis(&child->step) && enter(found, child, &child->step, text));
    for (; child; child = child->sibling)
        if (enter_by_text(found, child, text))
            return true;
    return false;
}
