#include "formats/json/late.h"

#include "formats/json/bridge.h"

unsigned et_json_unseen_fields(const et_json_shapes *shapes, unsigned wants, const et_info *info)
{
    /* Without its tokens or bytes a dump has the same scores. */
    unsigned unseen =
        ET_JSON_FIELDS + 1 - (1U << ET_FIELD_DOC) - (1U << ET_FIELD_TOKEN) - (1U << ET_FIELD_BYTES);
    if (!(wants & ET_FIELD_BIT(ET_FIELD_DOMAIN)))
        unseen &= ~(1U << ET_FIELD_DOMAIN);
    if (info->is_response)
        unseen &= 1U << ET_FIELD_DOC | 1U << ET_FIELD_DOMAIN;
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (info->has[field] || shapes->keys->field_given[field])
            unseen &= ~(1U << field);
    for (const et_json_shape *shape = shapes->at; shape < shapes->at + shapes->count; shape++)
        if (shape->kinds > 1U << ET_JSON_NULL)
            unseen &= ~(1U << et_usual_field(shape->name));
    return unseen;
}

/* Whether the plan would have taken a value of this kind as the field: a prompt called context is not one. */
static bool could_hold(et_field field, const et_json_node *value, bool is_in_token)
{
    if (field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN)
        return value->kind != ET_JSON_NULL && value->kind != ET_JSON_OBJECT;
    bool is_per_list = field == ET_FIELD_START || field == ET_FIELD_LENGTH;
    if (is_per_list && is_in_token)
        return false;
    if (!is_per_list && !is_in_token)
        value = et_json_is(value, ET_JSON_ARRAY) && value->count ? et_json_element(value, value->count - 1)
                                                                 : NULL;
    return et_json_is(value, ET_JSON_NUMBER) || et_json_is(value, ET_JSON_BOOLEAN);
}

static int check_members(et_json_walk *walk, const et_json_node *object, bool is_token)
{
    ET_JSON_EACH (value, object) {
        char name[ET_NAME_SIZE];
        et_json_copy_text(walk->tree, et_json_key(value), name, sizeof name);
        et_field field = et_usual_field(name);
        if (!(walk->plan->unseen >> field & 1) || !could_hold(field, value, is_token))
            continue;
        et_fail(walk->error, "this record has a %s that the file's first records lack", name);
        et_remedy(walk->error, "give every record one, or ignore it with %s=none", et_field_name(field));
        return et_json_blame(walk, value);
    }
    return 0;
}

/* Looking up names is slow, so it is done only where this changes from one object to the next. */
static uint64_t signature(const et_json_tree *tree, const et_json_node *object)
{
    uint64_t sum = 0;
    ET_JSON_EACH (value, object) {
        et_json_string key = et_json_raw(tree, et_json_key(value));
        sum =
            sum * 31 + et_keep_bytes(et_load_word(key.at), ET_MIN(key.length, 8)) + key.length + value->kind;
    }
    return sum;
}

int et_json_refuse_late_fields(et_json_walk *walk, const et_json_node *container, unsigned axis)
{
    const et_json_path *path = &walk->plan->paths[ET_JSON_VALUE];
    unsigned first = path->axis_step[axis] + 1;
    if (first == path->length || path->steps[first].move != ET_JSON_TO_KEY)
        return 0;
    bool is_token = axis == walk->plan->token_axis;
    uint32_t members = 0;
    ET_JSON_EACH (item, container) {
        /* Tokens are too many for a signature each. */
        if (item->kind != ET_JSON_OBJECT || (is_token && item->count == members))
            continue;
        members = item->count;
        const et_json_node *node = item;
        for (unsigned i = first;
             i < path->length && path->steps[i].move == ET_JSON_TO_KEY && et_json_is(node, ET_JSON_OBJECT);
             i++) {
            uint64_t seen = signature(walk->tree, node);
            if (seen != walk->signatures[i] && check_members(walk, node, is_token))
                return -1;
            walk->signatures[i] = seen;
            node = et_json_take_step(walk->tree, node, &path->steps[i]);
        }
    }
    return 0;
}
