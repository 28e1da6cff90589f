#include "formats/json/walk.h"

#include "formats/json/late.h"
#include "formats/json/server.h"

#include <stdlib.h>

typedef struct cursor {
    const et_json_node *container, *item;
} cursor;

typedef struct choice {
    int64_t index;
    const et_json_node *node;
} choice;

static et_json_gap gap_of(const et_json_walk *walk, const et_json_node *container)
{
    const et_json_slice *slice = walk->slice;
    for (size_t i = 0; container != walk->tree->nodes.at && i < slice->gaps.count; i++)
        if (slice->gaps.at[i].at == container->at)
            return slice->gaps.at[i];
    return (et_json_gap){container->at, 0, container->count};
}

static const char *slot_text(const et_json_walk *walk, int slot, char text[ET_NAME_SIZE])
{
    return *et_json_path_text(&walk->plan->paths[slot], text) ? text : "the record";
}

static int advise(const et_json_walk *walk, int slot)
{
    if (slot == ET_JSON_VALUE || slot >= ET_FIELDS)
        return et_remedy(walk->error, "give every record the layout of the first");
    return et_remedy(walk->error, "correct the file, or name another field with %s=PATH or none with %s=none",
                     et_field_name(slot), et_field_name(slot));
}

int et_json_fail_slot(et_json_walk *walk, int slot, const et_json_node *node, const et_json_node *near,
                      const char *needed)
{
    char path[ET_NAME_SIZE];
    slot_text(walk, slot, path);
    if (!node) {
        et_fail(walk->error, "%s is missing", path);
    } else if (et_json_is_container(node)) {
        et_fail(walk->error, "%s needs %s but has %s", path, needed,
                node->kind == ET_JSON_ARRAY ? "a list" : "an object");
    } else {
        et_json_string text = et_json_text(walk->tree, node);
        et_fail(walk->error, "%s needs %s but has '%.*s'", path, needed, (int)ET_MIN(text.length, 40),
                text.at);
    }
    advise(walk, slot);
    return et_json_blame(walk, node ? node : near);
}

/* Puts a cursor at the item of a slot's container that goes with the first of the scores' container. */
static int align(et_json_walk *walk, const et_json_list *list, int slot, unsigned axis, cursor *out)
{
    const et_json_path *path = &walk->plan->paths[slot];
    const et_json_node *container = list->at[slot], *scores = list->at[ET_JSON_VALUE];
    *out = (cursor){0};
    if (et_json_is_absent(container))
        return 0;
    et_json_kind kind = et_json_step_kind(&path->steps[path->axis_step[axis]]);
    if (container->kind != kind)
        return et_json_fail_slot(walk, slot, container, scores,
                                 kind == ET_JSON_ARRAY ? "a list" : "an object");
    et_json_gap gap = gap_of(walk, container);
    /* Token ids and masks often cover the first input too, which has no score. */
    bool covers_input =
        axis == walk->plan->token_axis && gap.total == list->total + 1 && slot != ET_FIELD_DOC;
    if (gap.total != list->total && !covers_input) {
        char mine[ET_NAME_SIZE], theirs[ET_NAME_SIZE];
        et_fail(walk->error, "%s has %llu items but %s has %llu", slot_text(walk, slot, mine),
                (unsigned long long)gap.total, slot_text(walk, ET_JSON_VALUE, theirs),
                (unsigned long long)list->total);
        advise(walk, slot);
        return et_json_blame(walk, container);
    }
    uint64_t from = list->from + covers_input, to = list->to + covers_input;
    if (gap.skipped > from || gap.skipped + container->count < to)
        return et_json_fail_slot(walk, slot, NULL, scores, "");
    *out = (cursor){container, et_json_first(container)};
    for (uint64_t i = gap.skipped; i < from; i++)
        out->item = et_json_next(container, out->item);
    return 0;
}

static const et_json_node *take(cursor *from)
{
    const et_json_node *item = from->item;
    if (item)
        from->item = et_json_next(from->container, item);
    return item;
}

/* Objects that move in step, as pandas' columns do, must have their keys in one order. */
static int check_keys(et_json_walk *walk, int slot, cursor mine, cursor scores, uint64_t count)
{
    if (!et_json_is(mine.container, ET_JSON_OBJECT) || scores.container->kind != ET_JSON_OBJECT ||
        mine.container == scores.container)
        return 0;
    while (count--) {
        const et_json_node *key = et_json_key(take(&mine));
        if (et_json_same(et_json_raw(walk->tree, key), et_json_raw(walk->tree, et_json_key(take(&scores)))))
            continue;
        char path[ET_NAME_SIZE];
        et_fail(walk->error, "the keys of %s are not those of the scores, in their order",
                slot_text(walk, slot, path));
        advise(walk, slot);
        return et_json_blame(walk, key);
    }
    return 0;
}

static int open_cursor(et_json_walk *walk, const et_json_list *list, int slot, unsigned axis, cursor *out)
{
    cursor scores = {list->at[ET_JSON_VALUE], et_json_first(list->at[ET_JSON_VALUE])};
    if (list->at[slot] == scores.container) {
        *out = scores;
        return 0;
    }
    return align(walk, list, slot, axis, out) ? -1
                                              : check_keys(walk, slot, *out, scores, list->to - list->from);
}

/* Rows nearly always have their keys in one order, so the last row's place is tried first. */
static void gather_members(const et_json_tree *tree, cursor rows, const et_json_step *step,
                           et_json_cells *cells)
{
    size_t place = 0, length = step->number, count = cells->count;
    unsigned start_length = (unsigned)ET_MIN(length, sizeof(uint64_t));
    uint64_t start = et_keep_bytes(et_load_word(step->key), start_length);
    const et_json_node **out = cells->at;
    for (size_t i = 0; i < count; i++) {
        const et_json_node *row = take(&rows);
        bool is_flat = et_json_is(row, ET_JSON_OBJECT) && row->span == 2 * row->count + 1;
        if (is_flat && place && place < row->span && row[place - 1].count == length) {
            const char *key = et_json_raw(tree, &row[place - 1]).at;

            out[i] = row + place;
            if (et_keep_bytes(et_load_word(key), start_length) == start &&
                (length == start_length || !memcmp(key, step->key, length)))
                continue;
        }
        out[i] = et_json_is_absent(row) ? row : et_json_take_step(tree, row, step);
        place = is_flat && out[i] ? (size_t)(out[i] - row) : 0;
    }
}

int et_json_gather(et_json_walk *walk, const et_json_list *list, int slot, size_t count, et_json_cells *cells)
{
    const et_json_path *path = &walk->plan->paths[slot];
    unsigned axis = walk->plan->token_axis;
    cursor items;
    if (open_cursor(walk, list, slot, axis, &items))
        return -1;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a vector of pointers
    if (!et_reserve(cells, count))
        return et_fail_memory(walk->error);
    cells->count = count;
    const et_json_node **out = cells->at;
    if (items.item && items.container->span == items.container->count + 1 &&
        path->axis_step[axis] + 1 == path->length) {
        for (size_t i = 0; i < count; i++)
            out[i] = items.item + i;
        return 0;
    }
    const et_json_step *last = &path->steps[path->length - 1];
    if (path->axis_step[axis] + 2 == path->length && last->move == ET_JSON_TO_KEY) {
        gather_members(walk->tree, items, last, cells);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        const et_json_node *item = take(&items);
        out[i] = et_json_is_absent(item) ? item : et_json_follow(walk->tree, item, path, axis);
    }
    return 0;
}

static int by_index(const void *first, const void *second)
{
    const choice *a = first, *b = second;
    return a->index != b->index ? (a->index > b->index) - (a->index < b->index)
                                : (a->node > b->node) - (a->node < b->node);
}

/* A response's choices in the order of their prompts. Also counts the scores that they hold. */
static choice *order_choices(et_json_walk *walk, const et_json_list *outer, unsigned axis,
                             et_json_list *inner)
{
    const et_json_node *container = outer->at[ET_JSON_VALUE];
    choice *choices = malloc(container->count * sizeof *choices);
    if (!choices)
        return NULL;
    const et_json_path *paths = walk->plan->paths;
    int64_t count = 0, items = 0;
    ET_JSON_EACH (item, container) {
        const et_json_node *scores = et_json_follow(walk->tree, item, &paths[ET_JSON_VALUE], axis);
        items += et_json_is(scores, ET_JSON_ARRAY) ? (int64_t)gap_of(walk, scores).total : 0;
        choice *next = &choices[count];
        next->node = item;
        if (!et_json_integer(walk->tree, et_json_follow(walk->tree, item, &paths[ET_JSON_CHOICE_INDEX], axis),
                             &next->index))
            next->index = count;
        count++;
    }
    qsort(choices, container->count, sizeof *choices, by_index);
    inner->sibling_items = container->count == outer->total ? items : -1;
    return choices;
}

/* A record has no container of scores where the plan expects one. */
static int pass_record(et_json_walk *walk, const et_json_node *record, const et_json_node *found,
                       unsigned axis)
{
    const et_json_plan *plan = walk->plan;
    if (!et_json_explain_failure(walk->tree, record, walk->error)) {
        const et_json_path *path = &plan->paths[ET_JSON_VALUE];
        bool needs_list = path->steps[path->axis_step[axis]].move == ET_JSON_ITEMS;
        return et_json_fail_slot(walk, ET_JSON_VALUE, found, record, needs_list ? "a list" : "an object");
    }
    if (plan->skips_failures) {
        walk->failed_requests++;
        return 0;
    }
    et_remedy(walk->error, "send that request again, or remove it from the file%s",
              plan->keys->invalid == ET_INVALID_SKIP ? "" : ", or leave it out with invalid=skip");
    return et_json_blame(walk, record);
}

static int walk_axis(et_json_walk *walk, et_json_list *list, unsigned axis);

static int walk_item(et_json_walk *walk, const et_json_node *item, cursor *cursors, unsigned axis,
                     et_json_list *inner)
{
    const et_json_plan *plan = walk->plan;
    for (int i = 0; i < plan->slot_count; i++) {
        int slot = plan->slots[i];
        if (plan->paths[slot].axes <= axis)
            continue;
        bool is_shared = cursors[slot].container == cursors[ET_JSON_VALUE].container;
        inner->at[slot] =
            et_json_follow(walk->tree, is_shared ? item : take(&cursors[slot]), &plan->paths[slot], axis);
    }
    if (axis && axis == plan->key_axis)
        inner->at[ET_FIELD_DOC] = et_json_key(item);
    const et_json_path *path = &plan->paths[ET_JSON_VALUE];
    const et_json_node *next = inner->at[ET_JSON_VALUE];
    if (!et_json_is(next, et_json_step_kind(&path->steps[path->axis_step[axis + 1]])))
        return pass_record(walk, item, next, axis + 1);
    return walk_axis(walk, inner, axis + 1);
}

static int walk_axis(et_json_walk *walk, et_json_list *list, unsigned axis)
{
    const et_json_plan *plan = walk->plan;
    const et_json_node *container = list->at[ET_JSON_VALUE];
    et_json_gap gap = gap_of(walk, container);
    list->from = gap.skipped;
    list->to = gap.skipped + container->count;
    list->total = gap.total;
    if (et_json_refuse_late_fields(walk, container, axis))
        return -1;
    if (axis == plan->token_axis)
        return walk->visit(walk, list);

    cursor cursors[ET_JSON_SLOTS] = {0};
    for (int i = 0; i < plan->slot_count; i++) {
        int slot = plan->slots[i];
        if (plan->paths[slot].axes > axis && open_cursor(walk, list, slot, axis, &cursors[slot]))
            return -1;
    }
    et_json_list inner = *list;
    inner.siblings = list->total;
    inner.sibling_items = -1;
    choice *choices = NULL;
    if (plan->paths[ET_JSON_CHOICE_INDEX].axes == axis + 1 && container->count > 1 &&
        !(choices = order_choices(walk, list, axis, &inner)))
        return et_fail_memory(walk->error);
    int status = 0;
    for (size_t i = 0; i < container->count && !status; i++) {
        inner.rank = list->from + i;
        status =
            walk_item(walk, choices ? choices[i].node : take(&cursors[ET_JSON_VALUE]), cursors, axis, &inner);
    }
    free(choices);
    return status;
}

int et_json_walk_lists(et_json_walk *walk)
{
    et_json_list stream = {.at[ET_JSON_VALUE] = walk->tree->nodes.at, .siblings = 1, .sibling_items = -1};
    for (int i = 0; i < walk->plan->slot_count; i++)
        stream.at[walk->plan->slots[i]] = walk->tree->nodes.at;
    return walk_axis(walk, &stream, 0);
}
