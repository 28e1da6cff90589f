#include "formats/json/choose.h"

#include "base/text.h"
#include "formats/json/bridge.h"
#include "formats/json/server.h"

enum { MOST_LISTED = 12, MOST_RIVALS = 8 };

static unsigned axes_of(const et_json_shape *shape)
{
    unsigned axes = 0;
    for (; shape->parent; shape = shape->parent)
        axes += et_json_is_axis(&shape->step);
    return axes;
}

static const char *path_of(const et_json_shape *shape, char text[ET_NAME_SIZE])
{
    et_json_found found;
    et_json_locate(shape, NULL, &found);
    return et_json_path_text(&found.path, text);
}

static int list_paths(const et_json_shapes *shapes, et_error *error)
{
    char path[ET_NAME_SIZE];
    for (size_t i = 2, listed = 0; i < shapes->count && listed < MOST_LISTED; i++)
        if (!shapes->at[i].child)
            et_append(error->cause, sizeof error->cause, "%s'%.60s'", listed++ ? ", " : " among ",
                      path_of(&shapes->at[i], path));
    return -1;
}

int et_json_fail_unknown(const et_json_shapes *shapes, et_field field, et_error *error)
{
    et_fail(error, "%s=%s names nothing", et_field_name(field), shapes->keys->field[field]);
    return list_paths(shapes, error);
}

size_t et_json_search(const et_json_shapes *shapes, const char *text, const et_json_found *guide,
                      unsigned most_axes, et_json_found *best)
{
    bool starts_at_record = strchr("$.[*", *text);
    text += *text == '$';
    size_t matches = 0;
    et_json_found found;
    for (size_t i = 1; i < (starts_at_record ? ET_MIN(2, shapes->count) : shapes->count); i++) {
        et_json_locate(&shapes->at[i], guide, &found);
        if (!et_json_resolve(&found, text) || found.path.axes > most_axes ||
            (matches && (found.shape == best->shape || found.path.axes < best->path.axes)))
            continue;
        matches = matches && found.path.axes == best->path.axes ? matches + 1 : 1;
        if (matches == 1)
            *best = found;
        /* A whole path from the record is meant as it stands. */
        if (i == 1 && strpbrk(text, ".["))
            break;
    }
    return matches;
}

static bool could_be_scores(const et_json_shape *shape)
{
    if (shape->depth < 2 || !et_json_is_leaf(shape) ||
        (!et_json_holds(shape, ET_JSON_NUMBER) && shape->kinds > 1U << ET_JSON_NULL))
        return false;
    /* Only an index numbers tokens. Objects under other keys are summaries, such as train.loss and eval.loss.
     */
    while (!et_json_is_axis(&shape->step))
        shape = shape->parent;
    return shape->step.move == ET_JSON_ITEMS || shape->parent->is_numbered;
}

/* A number beside a list of scores is their mean or sum, unless it belongs to one token. */
static bool is_outranked(const et_json_shapes *shapes, const et_json_shape *shape, const et_json_shape *rival)
{
    if (!et_json_holds(rival, ET_JSON_NUMBER) && et_json_holds(shape, ET_JSON_NUMBER))
        return false;
    if (!et_json_holds(shape, ET_JSON_NUMBER) && et_json_holds(rival, ET_JSON_NUMBER))
        return true;
    return axes_of(rival) > axes_of(shape) && !et_json_is_axis(&shape->step) &&
           !et_json_member(shapes->tree, shape->parent->first, "token");
}

typedef struct rivals {
    const et_json_shape *at[MOST_RIVALS];
    const char *names[MOST_RIVALS];
    size_t count;
} rivals;

/* The shapes that could be the scores and that no other outranks. */
static rivals find_rivals(const et_json_shapes *shapes, bool by_name)
{
    rivals found = {0};
    for (const et_json_shape *shape = shapes->at; shape < shapes->at + shapes->count; shape++) {
        if (!could_be_scores(shape) || (by_name && !et_names_value(shape->name, shapes->keys)))
            continue;
        bool is_out = false;
        size_t kept = 0;
        for (size_t i = 0; i < found.count; i++) {
            is_out = is_out || is_outranked(shapes, shape, found.at[i]);
            if (!is_outranked(shapes, found.at[i], shape))
                found.at[kept++] = found.at[i];
        }
        found.count = kept;
        if (!is_out && found.count < MOST_RIVALS)
            found.at[found.count++] = shape;
    }
    for (size_t i = 0; i < found.count; i++)
        found.names[i] = found.at[i]->name;
    return found;
}

static const char *const name_them =
    "name them with nll=PATH for losses or logprob=PATH for log-probabilities, as in logprob=a.b[].c";

static int fail_rivals(const et_json_shape *first, const et_json_shape *second, et_error *error)
{
    char one[ET_NAME_SIZE], other[ET_NAME_SIZE];
    et_fail(error, "both '%s' and '%s' could hold the scores", path_of(first, one), path_of(second, other));
    return et_remedy(error, "%s", name_them);
}

static const et_json_shape *owner_of(const et_json_shape *shape)
{
    while (shape->parent && et_json_is_axis(&shape->step))
        shape = shape->parent;
    return shape->parent;
}

/* Keys that may name other fields than the scores, so that et_choose_fields can be asked about these alone.
 */
static et_keys keys_for_scores(const et_keys *keys)
{
    et_keys reduced = *keys;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        reduced.field[field][0] = '\0';
    return reduced;
}

/* Fields of one record are ranked as a table's columns are. Returns an index into found, or -1. */
static int settle_rivals(const et_json_shapes *shapes, const rivals *found, et_error *error)
{
    for (size_t i = 1; i < found->count; i++)
        if (owner_of(found->at[i]) != owner_of(found->at[0]) ||
            axes_of(found->at[i]) != axes_of(found->at[0]))
            return fail_rivals(found->at[0], found->at[i], error);
    et_keys keys = keys_for_scores(shapes->keys);
    int chosen[ET_FIELDS];
    et_info unused;
    return et_choose_fields(found->names, found->count, &keys, chosen, &unused, error);
}

/* In {"train": [records], "test": [records]} the keys are not documents, and pooling them is not meant. */
static int refuse_splits(const et_json_found *scores, et_error *error)
{
    const et_json_path *path = &scores->path;
    for (unsigned axis = 1; axis + 2 < path->axes; axis++) {
        const et_json_shape *object = et_json_ancestor(scores->shape, path->axis_step[axis]);
        if (path->steps[path->axis_step[axis]].move == ET_JSON_MEMBERS && object->most_items > 1) {
            char text[ET_NAME_SIZE];
            et_fail(error, "'%s' holds several sets of documents", et_json_path_text(path, text));
            return et_remedy(error, "%s, with one key in place of *, or with * to pool them", name_them);
        }
    }
    return 0;
}

/* A record with one value and a count of tokens is about a whole document. */
static int refuse_means(const et_json_shape *scores, et_error *error)
{
    static const char *const counts[] = {"n_tokens", "ntokens", "num_tokens", "token_count"};
    bool has_count = false, has_token = false;
    for (const et_json_shape *other = scores->parent->child; other; other = other->sibling) {
        et_field field = et_usual_field(other->name);
        has_token =
            has_token || field == ET_FIELD_POS || field == ET_FIELD_TOKEN || field == ET_FIELD_CONTEXT;
        for (size_t i = 0; i < ET_LENGTH(counts); i++)
            has_count = has_count || !strcmp(other->name, counts[i]);
    }
    if (!has_count || has_token)
        return 0;
    et_fail(error, "'%s' stands beside a count of tokens, so it is a mean or a sum and not per-token",
            scores->name);
    return et_remedy(error, "save a list of every token's score, or if these are such scores, %s", name_them);
}

static int choose_by_shape(const et_json_shapes *shapes, et_json_choice *choice, et_error *error)
{
    const et_keys *keys = shapes->keys;
    rivals found = find_rivals(shapes, true);
    if (!found.count) {
        /* Numbers under another name need the user's word that they are scores. */
        found = find_rivals(shapes, false);
        bool has_sign = keys->field_given[ET_FIELD_NLL] || keys->field_given[ET_FIELD_LOGPROB];
        if (found.count != 1 || (*found.names[0] && !has_sign)) {
            if (et_json_explain_failure(shapes->tree, et_json_element(shapes->tree->nodes.at, 0), error))
                return et_remedy(error, "send the requests again");
            et_fail(error, "found no per-token scores");
            et_remedy(error, "%s", name_them);
            return list_paths(shapes, error);
        }
    }
    int index = settle_rivals(shapes, &found, error);
    if (index < 0)
        return -1;
    et_json_locate(found.at[index], NULL, &choice->scores);
    choice->name = found.names[index];
    if (!et_names_value(choice->name, keys))
        choice->name = keys->field_given[ET_FIELD_NLL] ? "nll" : "logprob";
    return refuse_means(found.at[index], error) ? -1 : refuse_splits(&choice->scores, error);
}

static bool choose_server(const et_json_shapes *shapes, const et_json_shape *named, et_json_choice *choice)
{
    et_json_found scores, usage;
    const et_json_server *server = et_json_find_server(shapes, named, &choice->response, &scores);
    /* A path that picks one choice or one token is read as it stands. */
    if (!server || (named && scores.path.axes > choice->scores.path.axes))
        return false;
    choice->scores = scores;
    choice->is_response = true;
    usage = choice->response;
    if (!server->needs_prompt_tokens || et_json_resolve(&usage, server->paths[ET_JSON_PROMPT_TOKENS]))
        choice->server = server;
    return true;
}

int et_json_choose_scores(const et_json_shapes *shapes, et_json_choice *choice, et_error *error)
{
    et_field field = *shapes->keys->field[ET_FIELD_NLL] ? ET_FIELD_NLL : ET_FIELD_LOGPROB;
    const char *named = shapes->keys->field[field];
    *choice = (et_json_choice){.name = *named ? named : "logprob"};
    if (!*named) {
        bool has_server = choose_server(shapes, NULL, choice);
        if (et_json_refuse_known(shapes, has_server, error))
            return -1;
        return has_server ? 0 : choose_by_shape(shapes, choice, error);
    }
    size_t matches = et_json_search(shapes, named, NULL, UINT32_MAX, &choice->scores);
    if (!matches)
        return et_json_fail_unknown(shapes, field, error);
    if (matches > 1) {
        et_fail(error, "%s=%s names more than one field", et_field_name(field), named);
        et_remedy(error, "give the whole path");
        return list_paths(shapes, error);
    }
    choose_server(shapes, choice->scores.shape, choice);
    return 0;
}
