#include "formats/json/plan.h"

#include "base/text.h"
#include "formats/json/bridge.h"
#include "formats/json/choose.h"
#include "formats/json/late.h"
#include "formats/json/scores.h"
#include "formats/json/server.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_CANDIDATES = 64 };

/* The shapes that could hold each field. The first is the scores'. */
typedef struct candidates {
    const char *names[MOST_CANDIDATES];
    et_json_found found[MOST_CANDIDATES];
    size_t count;
} candidates;

typedef struct planner {
    et_json_shapes shapes;
    et_json_choice choice;
    candidates fields;
} planner;

static bool is_given(const et_keys *keys, et_field field)
{
    return *keys->field[field];
}

static bool is_left_out(const et_keys *keys, et_field field)
{
    return !strcasecmp(keys->field[field], "none");
}

/* The most axes that a field can have. A token's bytes may be a list. */
static unsigned most_axes(const et_json_choice *choice, et_field field)
{
    unsigned axes = choice->scores.path.axes;
    return field == ET_FIELD_START || field == ET_FIELD_LENGTH ? axes - 1 : axes + (field == ET_FIELD_BYTES);
}

static unsigned least_axes(const et_json_choice *choice, et_field field)
{
    if (field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN)
        return 1;
    return field == ET_FIELD_BYTES ? choice->scores.path.axes : most_axes(choice, field);
}

/* transformers' labels, in which -100 marks a token that is not scored. */
static bool are_targets(const et_json_choice *choice, const et_json_found *found)
{
    const et_json_shape *list = found->shape->parent, *scores = choice->scores.shape->parent;
    return !strcmp(found->shape->name, "labels") && found->path.axes == choice->scores.path.axes &&
           found->shape->step.move == ET_JSON_ITEMS && list->parent == scores->parent &&
           list->most_items - scores->most_items <= 1;
}

/* Names that hold a field only in JSON, and only in the right place. */
static const char *other_name(const et_json_choice *choice, const et_json_found *found)
{
    const char *name = found->shape->name;
    unsigned axes = choice->scores.path.axes;
    const et_json_shape *owner = found->shape->parent;
    if (!strcmp(name, "custom_id"))
        return "doc_id";
    if (are_targets(choice, found))
        return "target_mask";
    bool is_id = !strcasecmp(name, "id");
    if (found->path.axes == axes) {
        bool is_in_token =
            axes > 1 && owner == choice->scores.shape->parent && !et_json_is_axis(&found->shape->step);
        if (is_in_token && is_id && !et_json_holds(found->shape, ET_JSON_STRING))
            return "token_id";
        return is_in_token && !strcasecmp(name, "text") ? "token_text" : name;
    }
    /* A response's own id differs from run to run, and an id outside the records is the whole file's. */
    bool is_outside_response = !choice->is_response || owner->depth < choice->response.shape->depth;
    unsigned record_axes = choice->is_response ? choice->response.path.axes : axes - 1;
    return is_id && is_outside_response && found->path.axes == record_axes ? "sample" : name;
}

static bool could_hold(const et_json_choice *choice, const et_json_found *found, et_field field)
{
    const et_json_shape *shape = found->shape;
    bool is_label = field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN;
    if (field <= ET_FIELD_LOGPROB || field == ET_FIELDS || (choice->server && !is_label) ||
        found->path.axes < least_axes(choice, field) || found->path.axes > most_axes(choice, field) ||
        !et_json_is_leaf(shape) || shape->kinds <= 1U << ET_JSON_NULL)
        return false;

    return is_label || field == ET_FIELD_TOKEN || !et_json_holds(shape, ET_JSON_STRING);
}

static bool leads_to_scores(const et_json_choice *choice, const et_json_shape *shape)
{
    return shape && et_json_ancestor(choice->scores.shape, shape->depth) == shape;
}

/* How close a member lies to the scores, or 0 if it is no part of the records around them. A label may also
 * be in an object of its own, as meta.domain is. */
static unsigned nearness(const et_json_choice *choice, const et_json_shape *member, et_field field)
{
    const et_json_shape *owner = member->parent;
    if (leads_to_scores(choice, owner))
        return 2 * owner->depth + 1;
    bool is_in_own_object = !et_json_is_axis(&owner->step) && leads_to_scores(choice, owner->parent) &&
                            !member->child && et_usual_field(member->name) == field;
    return is_in_own_object && (field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN) ? 2 * owner->parent->depth
                                                                                   : 0;
}

/* Adds the members of the records that could hold a field, the nearest to the scores for each. */
static void add_usual_fields(planner *work)
{
    const et_json_choice *choice = &work->choice;
    candidates *fields = &work->fields;
    unsigned nearest[ET_FIELDS] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 1; i < work->shapes.count && fields->count < MOST_CANDIDATES; i++) {
            const et_json_shape *member = &work->shapes.at[i];
            et_json_found *found = &fields->found[fields->count];
            if (et_json_is_axis(&member->step) || leads_to_scores(choice, member))
                continue;
            et_json_locate(member, &choice->scores, found);
            if (!et_json_resolve(found, ""))
                continue;
            const char *name = other_name(choice, found);
            et_field field = et_usual_field(name);
            if (!could_hold(choice, found, field) || is_given(work->shapes.keys, field))
                continue;
            unsigned near = nearness(choice, member, field);
            nearest[field] = ET_MAX(nearest[field], near);
            if (pass && near && near == nearest[field])
                fields->names[fields->count++] = name;
        }
    }
}

static int add_named_fields(planner *work, et_error *error)
{
    const et_keys *keys = work->shapes.keys;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++) {
        if (!is_given(keys, field) || is_left_out(keys, field))
            continue;
        const char *text = keys->field[field];
        et_json_found *found = &work->fields.found[work->fields.count];
        if (!et_json_search(&work->shapes, text, &work->choice.scores, UINT32_MAX, found))
            return et_json_fail_unknown(&work->shapes, field, error);
        if (!et_json_search(&work->shapes, text, &work->choice.scores, most_axes(&work->choice, field),
                            found) ||
            found->path.axes < least_axes(&work->choice, field)) {
            bool is_per_list = most_axes(&work->choice, field) < work->choice.scores.path.axes;
            et_fail(error, "%s=%s does not hold one value for each %s", et_field_name(field), text,
                    is_per_list ? "list of scores" : "score");
            return et_remedy(error, "name another field");
        }
        work->fields.names[work->fields.count++] = text;
    }
    return 0;
}

static int use_path(et_json_plan *plan, int slot, const et_json_found *found, et_error *error)
{
    et_json_path *path = &plan->paths[slot];
    *path = found->path;
    if (slot != ET_JSON_VALUE && path->axes > plan->token_axis + 1)
        et_json_path_shorten(path, path->axis_step[plan->token_axis + 1]);
    for (const et_json_shape *shape = found->shape; shape; shape = shape->parent)
        if (shape->is_repeated) {
            et_fail(error, "an object has the key '%s' twice", shape->name);
            return et_remedy(error, "keep the one that is meant");
        }
    return 0;
}

static void describe_tokens(planner *work, const et_json_shape *tokens, et_info *info)
{
    info->has[ET_FIELD_TOKEN] = true;
    info->has_token_text =
        et_json_holds(tokens, ET_JSON_STRING) && (!et_json_is(tokens->first, ET_JSON_STRING) ||
                                                  !et_json_is_token_id(work->shapes.tree, tokens->first));
}

static int choose_fields(planner *work, et_json_plan *plan, et_info *info, et_error *error)
{
    candidates *fields = &work->fields;
    fields->names[0] = work->choice.name;
    fields->found[0] = work->choice.scores;
    fields->count = 1;
    int chosen[ET_FIELDS];
    if (add_named_fields(work, error))
        return -1;
    add_usual_fields(work);
    if (et_choose_fields(fields->names, fields->count, plan->keys, chosen, info, error) < 0)
        return -1;
    for (et_field field = 0; field < ET_FIELDS; field++) {
        if (chosen[field] < 0)
            continue;
        const et_json_found *found = &fields->found[chosen[field]];
        int slot = field == ET_FIELD_LOGPROB ? ET_JSON_VALUE : (int)field;
        if (use_path(plan, slot, found, error))
            return -1;
        et_json_path_text(&plan->paths[slot], info->source[field]);
        if (field == ET_FIELD_TOKEN)
            describe_tokens(work, found->shape, info);
        plan->mask_is_labels |= field == ET_FIELD_LOSS_MASK && !strcmp(found->shape->name, "labels");
    }
    return 0;
}

static int add_server_paths(planner *work, et_json_plan *plan, et_info *info, et_error *error)
{
    const et_json_server *server = plan->server;
    for (int slot = ET_FIELD_DOC; slot < ET_JSON_SLOTS; slot++) {
        et_json_found found = work->choice.response;
        if (!server->paths[slot] || (slot < ET_FIELDS && is_given(plan->keys, slot)) ||
            !et_json_resolve(&found, server->paths[slot]))
            continue;
        if (use_path(plan, slot, &found, error))
            return -1;
        if (slot >= ET_FIELDS)
            continue;
        info->has[slot] = true;
        et_json_path_text(&plan->paths[slot], info->source[slot]);
        if (slot == ET_FIELD_TOKEN)
            describe_tokens(work, found.shape, info);
    }
    return 0;
}

static void describe_responses(planner *work, et_json_plan *plan, et_info *info)
{
    const et_json_server *server = plan->server;
    info->format = server->format;
    info->note = server->note;
    info->is_response = true;
    bool may_guess = server->pick && !et_json_reads(plan, ET_FIELD_TOKEN);
    if (may_guess && !is_left_out(plan->keys, ET_FIELD_TOKEN)) {
        info->has[ET_FIELD_TOKEN] = true;
        et_json_path_text(&plan->paths[ET_JSON_VALUE], info->source[ET_FIELD_TOKEN]);
    }
    info->counted_note = may_guess ? server->guess_note : "requests had failed, and were left out.";
    plan->skips_failures = !may_guess && plan->keys->invalid == ET_INVALID_SKIP;
    /* A shifted prompt has another fingerprint. */
    plan->has_fingerprints = !plan->keys->shift && info->has[ET_FIELD_TOKEN] && !info->has[ET_FIELD_DOC] &&
                             !is_left_out(plan->keys, ET_FIELD_DOC);
    if (plan->has_fingerprints)
        info->fingerprints = info->has_token_text ? ET_FINGERPRINT_TEXT : ET_FINGERPRINT_IDS;
    et_json_tree *tree = work->shapes.tree;
    const et_json_node *model = et_json_member(tree, work->choice.response.shape->first, "model");
    if (et_json_is(model, ET_JSON_STRING))
        et_json_copy_text(tree, model, info->metadata.model, sizeof info->metadata.model);
}

/* Takes the keys of an object of documents as their ids, unless each document states its own. */
static void use_keys_as_ids(const planner *work, et_json_plan *plan, et_info *info)
{
    const et_json_path *path = &plan->paths[ET_JSON_VALUE];
    unsigned axis = work->choice.is_response ? work->choice.response.path.axes - 1 : plan->token_axis - 1;
    if (!plan->token_axis || path->steps[path->axis_step[axis]].move != ET_JSON_MEMBERS ||
        is_given(plan->keys, ET_FIELD_DOC) || plan->paths[ET_FIELD_DOC].axes > axis)
        return;
    plan->key_axis = axis;
    plan->paths[ET_FIELD_DOC] = (et_json_path){0};
    info->has[ET_FIELD_DOC] = true;
    et_format_into(info->source[ET_FIELD_DOC], ET_NAME_SIZE, "keys");
}

static void drop_path(et_json_plan *plan, int slot)
{
    et_json_path_shorten(&plan->paths[slot], 0);
}

static void settle_layout(et_json_plan *plan, unsigned wants, et_info *info)
{
    if (info->has[ET_FIELD_POS]) {
        drop_path(plan, ET_FIELD_START);
        info->has[ET_FIELD_START] = false;
    }
    bool is_table = !plan->token_axis || et_json_is_per_token(plan, ET_FIELD_DOC);
    info->layout = is_table ? ET_LAYOUT_TABLE : ET_LAYOUT_LIST;
    info->gives_context = info->has[ET_FIELD_CONTEXT] || info->has[ET_FIELD_START];
    plan->lists_are_docs = !is_table && !info->has[ET_FIELD_START];

    if (!(wants & (ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT))) && !plan->server)
        drop_path(plan, ET_FIELD_TOKEN);
    if (!(wants & ET_FIELD_BIT(ET_FIELD_BYTES)))
        drop_path(plan, ET_FIELD_BYTES);
    if (!(wants & ET_FIELD_BIT(ET_FIELD_DOMAIN)))
        drop_path(plan, ET_FIELD_DOMAIN);
    for (int slot = 0; slot < ET_JSON_SLOTS; slot++)
        if (et_json_reads(plan, slot))
            plan->slots[plan->slot_count++] = slot;
}

static int make_plan(planner *work, et_json_plan *plan, unsigned wants, et_info *info, et_error *error)
{
    if (et_json_choose_scores(&work->shapes, &work->choice, error))
        return -1;
    plan->server = work->choice.server;
    plan->token_axis = work->choice.scores.path.axes - 1;
    const et_json_node *first = work->choice.scores.shape->first;
    double number;
    plan->starts_with_null = first && et_json_number(work->shapes.tree, first, &number) && isnan(number);
    if (choose_fields(work, plan, info, error) || (plan->server && add_server_paths(work, plan, info, error)))
        return -1;
    use_keys_as_ids(work, plan, info);
    if (plan->server)
        describe_responses(work, plan, info);
    plan->unseen = et_json_unseen_fields(&work->shapes, wants, info);
    settle_layout(plan, wants, info);
    return 0;
}

int et_json_make_plan(et_json_plan *plan, et_json_tree *sample, const et_keys *keys, unsigned wants,
                      et_info *info, et_error *error)
{
    planner *work = malloc(sizeof *work);
    if (!work)
        return et_fail_memory(error);
    plan->keys = keys;
    int status = et_json_learn_shapes(&work->shapes, sample, keys) ? make_plan(work, plan, wants, info, error)
                                                                   : et_fail_memory(error);
    free(work->shapes.at);
    free(work);
    return status;
}
