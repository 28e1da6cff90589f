#include "formats/json/plan.h"

#include "formats/json/items.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_CANDIDATES = 256 };

typedef struct planner {
    et_json_columns *columns;
    et_json_rivals rivals;
    const et_json_column *lead;
    et_candidate *leads_candidate;

    et_candidate candidates[MOST_CANDIDATES];
    struct source {
        et_json_column *column;
        et_json_part part;
        char path[ET_NAME_SIZE];
    } sources[MOST_CANDIDATES];
    size_t count;
} planner;

/* Describing a column */

/* Gives a candidate the extent that the first list with both suggests. */
static void measure_lists(const et_json_column *column, const et_json_column *lead, et_candidate *candidate,
                          et_candidate *leads_candidate)
{
    const et_json_values *mine = &et_json_axis(column, column->axes)->parent->rows.values;
    const et_json_values *leads = &et_json_axis(lead, lead->axes)->parent->rows.values;
    for (size_t row = 0; row < ET_MIN(mine->count, leads->count); row++) {
        if (!et_json_is_container(mine->at[row]) || !et_json_is_container(leads->at[row]))
            continue;
        size_t length = mine->at[row].length, cells = leads->at[row].length;
        candidate->extents = length == cells ? ET_PER_CELL : length == cells + 1 ? ET_PER_CELL_AND_ONE : 0;
        if (!candidate->extents) {
            et_format_into(candidate->shape, sizeof candidate->shape, "[%zu]", length);
            et_format_into(leads_candidate->shape, sizeof leads_candidate->shape, "[%zu]", cells);
        }
        return;
    }
}

/* The extent is the one that the column's axes allow. */
static et_candidate describe(const et_json_column *column, const et_json_column *lead, const char *name)
{
    bool has_text = et_json_holds(column, ET_JSON_STRING) && !et_json_is_token_id(et_json_first(column));
    et_candidate candidate = {name, name, .type = has_text ? ET_STRING : ET_FLOAT64};
    for (size_t row = 0; has_text && row < column->rows.values.count; row++) {
        et_json_kind kind = et_json_kind_of(column->rows.values.at[row]);
        candidate.is_mixed |= kind == ET_JSON_NUMBER || kind == ET_JSON_BOOLEAN;
    }
    if (column->axes <= lead->axes)
        candidate.extents = column->axes == lead->axes ? ET_PER_CELL : ET_PER_LIST;
    candidate.is_remote = column->axes + 1 < lead->axes;
    return candidate;
}

static et_candidate *add_candidate(planner *self, et_json_column *column, et_json_part part, const char *name)
{
    struct source *source = &self->sources[self->count];
    et_candidate *candidate = &self->candidates[self->count++];
    *source = (struct source){column, part, "keys"};
    *candidate = describe(column, self->lead ? self->lead : column, name);
    candidate->path = part == ET_JSON_KEYS ? source->path : et_json_path(column, source->path);
    if (self->lead && !self->rivals.pattern && candidate->extents == ET_PER_CELL && column->axes > 1)
        measure_lists(column, self->lead, candidate, self->leads_candidate);
    return candidate;
}

/* Columns by their place beside the lead */

/* OpenAI lists a token's bytes, where others count them. */
static bool lists_bytes(const et_json_column *column, const et_json_column *lead)
{
    return column->axes == lead->axes && column->child && column->child->step == ET_JSON_ITEMS &&
           et_find_in_any_case(column->name, "byte");
}

static bool holds_scalars(const et_json_column *column)
{
    for (size_t row = 0; row < column->rows.values.count; row++)
        if (!et_json_is_absent(column->rows.values.at[row]) &&
            !et_json_is_container(column->rows.values.at[row]))
            return true;
    return false;
}

/* Some names say what they mean only by their place. */
static const char *name_in_place(const planner *self, const et_json_column *column)
{
    const et_json_column *lead = self->lead, *response = self->rivals.pattern ? self->rivals.response : NULL;
    if (strcmp(column->name, "custom_id") == 0)
        return "doc_id";
    bool is_id = strcasecmp(column->name, "id") == 0;
    if (column->axes == lead->axes) {
        bool is_in_token = lead->axes > 1 && column->parent == lead->parent && !et_json_is_axis(column);
        if (is_in_token && is_id && !et_json_holds(column, ET_JSON_STRING))
            return "token_id";
        return is_in_token && strcasecmp(column->name, "text") == 0 ? "token_text" : column->name;
    }
    /* A response's own id differs from run to run, and an id outside the records is the whole file's. */
    bool is_outside_response = !response || column->parent->depth < response->depth;
    unsigned record_axes = response ? response->axes : lead->axes - 1;
    return is_id && is_outside_response && column->axes == record_axes ? "sample" : column->name;
}

/* More axes are nearer, and then a deeper object. At the same axes, keys are the farthest, and next an object
 * that only stands beside the way to the lead. */
static unsigned nearness_of(unsigned axes, unsigned depth, bool is_on_the_way)
{
    return (axes * (ET_JSON_MOST_STEPS + 1) + depth + is_on_the_way) * 2 + is_on_the_way;
}

/* Offers a member of the objects around the lead, or of an object in one of them, as meta.domain is. */
static void add_if_near(planner *self, et_json_column *column)
{
    bool is_sized = lists_bytes(column, self->lead);
    const et_json_column *owner = et_json_owner(column);
    if (!owner || column == self->lead || !(is_sized || holds_scalars(column)))
        return;
    bool is_beside = et_json_leads_to(owner, self->lead);
    bool is_in_own_object =
        !et_json_is_axis(owner) && !et_json_is_axis(column) && et_json_leads_to(owner->parent, self->lead);
    if (!is_beside && !(is_in_own_object && et_json_classify(self->columns, column) == ET_NAME_KNOWN))
        return;
    const char *name = is_beside ? name_in_place(self, column) : column->name;
    bool is_worth_a_place = self->count < MOST_CANDIDATES / 2 || name != column->name ||
                            et_json_classify(self->columns, column) != ET_NAME_UNKNOWN;
    if (!is_worth_a_place || self->count == MOST_CANDIDATES)
        return;
    et_candidate *candidate = add_candidate(self, column, is_sized ? ET_JSON_SIZES : ET_JSON_VALUES, name);
    candidate->is_remote |= !is_beside || self->rivals.pattern;
    candidate->nearness = nearness_of(column->axes, owner->depth, is_beside);
}

/* The keys of an object of documents are their ids, unless each document states its own. */
static void add_keys(planner *self)
{
    unsigned axes = self->rivals.pattern ? self->rivals.response->axes : self->lead->axes - 1;
    et_json_column *axis = axes ? et_json_axis(self->lead, axes) : NULL;
    if (!axis || axis->step != ET_JSON_MEMBERS)
        return;
    et_candidate *candidate = add_candidate(self, axis, ET_JSON_KEYS, "doc");
    candidate->type = ET_STRING;
    candidate->nearness = nearness_of(axes, 0, false);
}

static void add_pattern_columns(planner *self)
{
    const et_pattern *pattern = self->rivals.pattern;
    et_json_column *response = self->rivals.response;
    et_json_column *tokens = pattern->tokens ? et_json_follow(response, pattern->tokens, NULL) : NULL;
    et_json_column *bytes = pattern->bytes ? et_json_follow(response, pattern->bytes, NULL) : NULL;
    if (pattern->own_ids) {
        et_json_column *ids = et_json_follow(response, pattern->own_ids, NULL);
        add_candidate(self, self->rivals.at[0], ET_JSON_KEYS, "token");
        et_json_path(ids ? ids : self->lead, self->sources[self->count - 1].path);
    }
    if (tokens)
        add_candidate(self, tokens, ET_JSON_VALUES, "token");
    if (bytes)
        add_candidate(self, bytes, ET_JSON_SIZES, "bytes");
}

/* Before the lead is chosen, these only show that their paths lead somewhere. */
static int add_named_columns(planner *self, et_error *error)
{
    for (size_t slot = ET_LEAD + 1; slot < ET_SLOTS; slot++) {
        const char *path = self->columns->request->paths[slot];
        et_json_column *column;
        if (!*path)
            continue;
        if (!(self->lead && et_json_search(self->columns, path, self->lead->axes, &column)) &&
            !et_json_search(self->columns, path, UINT_MAX, &column)) {
            et_fail(error, "%s=%s names nothing", self->columns->request->keys[slot], path);
            return et_json_list_paths(self->columns, error);
        }
        bool is_sized = self->lead && column->parent && lists_bytes(column->parent, self->lead);
        et_candidate *candidate = is_sized ? add_candidate(self, column->parent, ET_JSON_SIZES, path)
                                           : add_candidate(self, column, ET_JSON_VALUES, path);
        candidate->is_remote = false;
    }
    return 0;
}

/* The plan */

static int choose_lead(planner *self, et_offer *offer, et_error *error)
{
    const et_request *request = self->columns->request;
    for (size_t i = 0; i < self->rivals.count; i++) {
        et_json_column *rival = self->rivals.at[i];
        const char *name = self->rivals.pattern ? "logprob" : rival->name;
        name = *request->paths[ET_LEAD] ? request->paths[ET_LEAD] : name;
        add_candidate(self, rival, ET_JSON_VALUES, name)->is_sole = self->rivals.count == 1;
    }
    offer->structure = self->rivals.at[0]->axes > 1 ? ET_STRUCTURE_LISTS : ET_STRUCTURE_TABLE;
    offer->pattern = self->rivals.pattern;
    et_lead lead;
    if (add_named_columns(self, error) ||
        request->choose_lead(request->self, offer, (et_candidates){self->candidates, self->count}, &lead,
                             error))
        return -1;
    self->lead = self->sources[lead.column].column;
    self->leads_candidate = &self->candidates[lead.column];
    self->count = self->rivals.count;
    return 0;
}

static int index_of(const et_json_columns *columns, const et_json_column *column)
{
    return column ? (int)(column - columns->at) : ET_NO_COLUMN;
}

static bool is_blank(const et_json_column *column)
{
    ET_JSON_EACH_CHILD (child, column)
        if (!is_blank(child))
            return false;
    return column->child || et_json_is_absent(et_json_first(column));
}

/* From now on only chosen columns are read, and those that a later record may yet fill. */
static void stop_reading(const planner *self)
{
    ET_JSON_EACH_COLUMN (column, self->columns) {
        const et_json_column *parent = column->parent;
        column->is_watched = column != self->lead && et_json_leads_to(column, self->lead);
        bool is_awaited =
            parent && parent->is_watched && et_json_classify(self->columns, column) == ET_NAME_KNOWN;
        column->is_read = column->is_new = (parent && parent->is_new) || (is_awaited && is_blank(column));
    }
}

/* Columns are made for the facts, since the first responses may lack some. */
static void plan_pattern(const planner *self, et_json_plan *plan)
{
    et_json_columns *columns = self->columns;
    const et_pattern *pattern = plan->pattern = self->rivals.pattern;
    plan->response = index_of(columns, self->rivals.response);
    for (size_t fact = 0; fact < ET_FACTS; fact++) {
        const char *path = pattern->facts[fact];
        for (et_json_column *from = self->rivals.response; path && from;
             from = *path == '^' ? from->parent : NULL) {
            et_json_column *column = et_json_follow(from, path + (*path == '^'), columns);
            et_json_mark_read(column);
            if (column)
                plan->facts[fact].columns[plan->facts[fact].count++] = index_of(columns, column);
        }
    }
    if (!pattern->own_ids)
        return;
    et_json_column *ids = et_json_follow(self->rivals.response, pattern->own_ids, NULL);
    plan->own_ids = index_of(columns, ids);
    et_json_mark_read(ids);
    et_json_column *lead = self->rivals.at[0];
    et_json_mark_read(et_json_follow(lead, "*.logprob", columns));
    if (!ids)
        et_json_mark_read(et_json_follow(lead, "*.rank", columns));
}

static int make_plan(planner *self, et_json_plan *plan, et_offer *offer, et_error *error)
{
    const et_request *request = self->columns->request;
    if (et_json_find_rivals(self->columns, &self->rivals, error) || choose_lead(self, offer, error) ||
        add_named_columns(self, error))
        return -1;
    if (self->rivals.pattern)
        add_pattern_columns(self);
    add_keys(self);
    ET_JSON_EACH_COLUMN (column, self->columns)
        add_if_near(self, column);
    et_choice choice;
    if (request->choose_rest(request->self, offer, (et_candidates){self->candidates, self->count}, &choice,
                             error))
        return -1;

    if (self->rivals.pattern)
        et_json_offer_attribute(self->columns, et_json_member(self->rivals.response, "model"));
    stop_reading(self);
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        plan->slots[slot].chosen = choice.slots[slot];
        if (choice.slots[slot].column == ET_NO_COLUMN)
            continue;
        const struct source *source = &self->sources[choice.slots[slot].column];
        plan->slots[slot].chosen.column = index_of(self->columns, source->column);
        plan->slots[slot].part = source->part;
        et_json_mark_read(source->column);
    }
    plan->own_ids = ET_NO_COLUMN;
    if (self->rivals.pattern)
        plan_pattern(self, plan);
    plan->passes_strays = !plan->pattern && strchr(request->paths[ET_LEAD], '*');
    if (plan->passes_strays)
        offer->counted_note = "members that * reaches have no scores, and were passed over.";
    if (plan->pattern && plan->pattern->own_ids && plan->own_ids == ET_NO_COLUMN)
        offer->counted_note =
            "scores were taken to be the first of several candidates, as vLLM writes them; if "
            "the keys were sorted since, score again with return_token_ids=true.";
    return self->columns->lacks_memory ? et_fail_memory(error) : 0;
}

int et_json_make_plan(et_json_plan *plan, et_offer *offer, et_error *error)
{
    planner *self = calloc(1, sizeof *self);
    if (!self)
        return et_fail_memory(error);
    self->columns = &plan->columns;
    int status = make_plan(self, plan, offer, error);
    free(self);
    return status;
}

int et_json_offer_new_columns(const et_json_plan *plan, et_json_columns *columns, et_json_slot *slots,
                              et_error *error)
{
    const et_request *request = columns->request;
    const et_json_column *lead = &columns->at[slots[ET_LEAD].chosen.column];
    ET_JSON_EACH_COLUMN (column, columns) {
        const et_json_column *owner = et_json_owner(column);
        if (!column->is_new || !column->is_read || !owner || !owner->is_watched || !holds_scalars(column))
            continue;
        et_candidate candidate = describe(column, lead, column->name);
        candidate.is_remote |= plan->pattern != NULL;
        int slot = request->add_column(request->self, &candidate, error);
        if (slot > ET_LEAD && slots[slot].chosen.column != ET_NO_COLUMN) {
            et_fail(error, "both '%s' and '%s' could hold one field",
                    columns->at[slots[slot].chosen.column].name, column->name);
            slot = et_remedy(error, "give it one name in every record");
        }
        if (slot < 0)
            return et_json_blame(columns, et_json_first(column));
        if (slot != ET_LEAD)
            slots[slot].chosen = (et_slot){index_of(columns, column), ET_PER_CELL | ET_PER_CELL_AND_ONE,
                                           ET_USE_AS_WHOLE, .is_optional = true};
    }
    return 0;
}
