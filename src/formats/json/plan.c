#include "formats/json/plan.h"

#include "base/assert.h"
#include "formats/json/items.h"

#include <limits.h>
#include <stdlib.h>

/* A column may be offered once more for each slot whose path leads to it, and a few times for a pattern. */
enum { MOST_CANDIDATES = ET_JSON_MOST_COLUMNS + 2 * ET_SLOTS };

typedef struct planner {
    et_json_columns *columns;
    et_json_rivals rivals;
    const et_json_column *lead;
    et_candidate *leads_candidate;

    et_candidate candidates[MOST_CANDIDATES];
    struct source {
        et_json_column *column;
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
static et_candidate describe(const et_json_columns *columns, const et_json_column *column,
                             const et_json_column *lead)
{
    bool has_text =
        et_json_holds(column, ET_JSON_STRING) && !et_json_has_prefix(columns, et_json_first(column));
    et_candidate candidate = {column->name, column->name, .type = has_text ? ET_STRING : ET_FLOAT64};
    for (size_t row = 0; has_text && row < column->rows.values.count; row++) {
        et_json_kind kind = et_json_kind_of(column->rows.values.at[row]);
        candidate.is_mixed |= kind == ET_JSON_NUMBER || kind == ET_JSON_BOOLEAN;
    }
    if (column->axes <= lead->axes)
        candidate.extents = column->axes == lead->axes ? ET_PER_CELL : ET_PER_LIST;
    candidate.is_remote = column->axes + 1 < lead->axes;
    return candidate;
}

static et_candidate *add_candidate(planner *self, et_json_column *column, const char *name)
{
    ET_ASSERT(self->count < MOST_CANDIDATES);
    struct source *source = &self->sources[self->count];
    et_candidate *candidate = &self->candidates[self->count++];
    source->column = column;
    *candidate = describe(self->columns, column, self->lead ? self->lead : column);
    candidate->name = name;
    candidate->path = et_json_path(column, source->path);
    if (self->lead && !self->rivals.pattern && candidate->extents == ET_PER_CELL && column->axes > 1)
        measure_lists(column, self->lead, candidate, self->leads_candidate);
    return candidate;
}

/* Columns by their place beside the lead */

static bool has_list_for_each_cell(const et_json_column *column, const et_json_column *lead)
{
    return column->axes == lead->axes && column->child && column->child->step == ET_JSON_ITEMS;
}

static bool holds_scalars(const et_json_column *column)
{
    for (size_t row = 0; row < column->rows.values.count; row++)
        if (!et_json_is_absent(column->rows.values.at[row]) &&
            !et_json_is_container(column->rows.values.at[row]))
            return true;
    return false;
}

/* The axes of the objects that each hold one list, or one response. */
static unsigned record_axes(const planner *self)
{
    return self->rivals.pattern ? self->rivals.response->axes : self->lead->axes - 1;
}

/* For a member of an object on the way to the lead. */
static et_nesting nesting_of(const planner *self, const et_json_column *column)
{
    const et_json_column *lead = self->lead;
    if (column->axes == lead->axes) {
        bool is_with_cell = lead->axes > 1 && column->parent == lead->parent && !et_json_is_axis(column);
        return is_with_cell ? ET_WITH_CELL : ET_AROUND_LEAD;
    }
    bool is_in_response = self->rivals.pattern && column->parent->depth >= self->rivals.response->depth;
    return !is_in_response && column->axes == record_axes(self) ? ET_WITH_LIST : ET_AROUND_LEAD;
}

/* More axes are nearer, and then a deeper object. At the same axes, keys are the farthest, and next an object
 * that only stands beside the way to the lead. */
static unsigned nearness_of(unsigned axes, unsigned depth, bool is_on_the_way)
{
    return (axes * (ET_JSON_MOST_STEPS + 1) + depth + is_on_the_way) * 2 + is_on_the_way;
}

/* Whether a member's object stands beside the way to the lead, as in meta.domain and inputs.loss_mask. */
static bool is_in_neighbour(const et_json_column *column, const et_json_column *lead,
                            const et_pattern *pattern)
{
    const et_json_column *owner = et_json_owner(column), *outer = et_json_owner(owner);
    bool is_single = !et_json_is_axis(owner) && !et_json_is_axis(column);
    bool is_for_each_cell = column->axes == lead->axes && !pattern;
    return outer && et_json_leads_to(outer, lead) && (is_single || is_for_each_cell);
}

/* Offers a member of the objects around the lead, or of their neighbours. */
static void add_if_near(planner *self, et_json_column *column)
{
    bool has_scalars = holds_scalars(column);
    const et_json_column *owner = et_json_owner(column);
    if (!owner || column == self->lead || !(has_scalars || has_list_for_each_cell(column, self->lead)))
        return;
    bool is_beside = et_json_leads_to(owner, self->lead);
    if (!is_beside && !(is_in_neighbour(column, self->lead, self->rivals.pattern) &&
                        et_json_classify(self->columns, column) == ET_NAME_KNOWN))
        return;
    et_candidate *candidate = add_candidate(self, column, column->name);
    candidate->holds_lists = !has_scalars;
    candidate->nesting = is_beside ? nesting_of(self, column) : ET_NOT_NESTED;
    candidate->is_remote |= !is_beside || self->rivals.pattern;
    candidate->nearness = nearness_of(column->axes, owner->depth, is_beside);
}

/* Offers the keys of an object that has a member for each list or response. */
static void add_keys(planner *self)
{
    unsigned axes = record_axes(self);
    et_json_column *axis = axes ? et_json_axis(self->lead, axes) : NULL;
    if (!axis || axis->step != ET_JSON_MEMBERS)
        return;
    et_candidate *candidate = add_candidate(self, axis, "");
    candidate->path = "keys";
    candidate->is_key = true;
    candidate->type = ET_STRING;
    candidate->nearness = nearness_of(axes, 0, false);
}

static void add_pattern_columns(planner *self)
{
    const et_pattern *pattern = self->rivals.pattern;
    et_json_column *response = self->rivals.response;
    if (pattern->variant_keys) {
        et_json_column *keys = et_json_follow(response, pattern->variant_keys, NULL);
        add_candidate(self, self->rivals.at[0], "")->is_key = true;
        et_json_path(keys ? keys : self->lead, self->sources[self->count - 1].path);
    }
    for (size_t i = 0; i < ET_LENGTH(pattern->beside) && pattern->beside[i].path; i++) {
        et_json_column *column = et_json_follow(response, pattern->beside[i].path, NULL);
        if (column)
            add_candidate(self, column, pattern->beside[i].name);
    }
}

static int add_named_columns(planner *self, et_error *error)
{
    for (size_t slot = ET_LEAD + 1; slot < ET_SLOTS; slot++) {
        const char *path = self->columns->request->paths[slot];
        et_json_column *column;
        if (!*path)
            continue;
        if (!et_json_search(self->columns, path, self->lead->axes, &column) &&
            !et_json_search(self->columns, path, UINT_MAX, &column)) {
            et_fail(error, "%s=%s names nothing", self->columns->request->keys[slot], path);
            return et_json_list_paths(self->columns, error);
        }
        /* The path has gone on into any lists that it ends at. */
        bool holds_lists = column->parent && has_list_for_each_cell(column->parent, self->lead);
        et_candidate *candidate = add_candidate(self, holds_lists ? column->parent : column, path);
        candidate->holds_lists = holds_lists;
        candidate->is_remote = false;
    }
    return 0;
}

/* The plan */

static int choose_lead(planner *self, et_offer *offer, et_error *error)
{
    const et_request *request = self->columns->request;
    const char *path = request->paths[ET_LEAD];
    for (size_t i = 0; i < self->rivals.count; i++) {
        et_json_column *rival = self->rivals.at[i];
        add_candidate(self, rival, *path ? path : rival->name)->is_sole = self->rivals.count == 1;
    }
    offer->structure = self->rivals.at[0]->axes > 1 ? ET_STRUCTURE_LISTS : ET_STRUCTURE_TABLE;
    offer->pattern = self->rivals.pattern;
    et_lead lead;
    if (request->choose_lead(request->self, offer, (et_candidates){self->candidates, self->count}, &lead,
                             error))
        return -1;
    self->lead = self->sources[lead.column].column;
    self->leads_candidate = &self->candidates[lead.column];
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
        bool is_on_the_way = et_json_leads_to(column, self->lead);
        column->is_watched = is_on_the_way && column != self->lead;
        if (!column->parent)
            continue;
        bool is_awaited = et_json_watches_keys(column->parent) &&
                          et_json_classify(self->columns, column) == ET_NAME_KNOWN && is_blank(column);
        et_json_set_reading(column, is_awaited,
                            !is_on_the_way && !self->rivals.pattern && !et_json_has_many_keys(column));
        column->is_new = column->is_read && !column->is_skimmed;
    }
}

/* Columns are made for the facts, since the first responses may lack some. */
static void plan_pattern(const planner *self, et_json_plan *plan, et_offer *offer)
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
    if (!pattern->variant_keys)
        return;
    et_json_column *keys =
        et_json_mark_read(et_json_follow(self->rivals.response, pattern->variant_keys, NULL));
    plan->variant_keys = index_of(columns, keys);
    offer->lacks_variant_keys = !keys;
    const et_record_rules *rules = columns->request->records;
    et_json_mark_read(et_json_follow(self->rivals.at[0], rules->variant_value, columns));
    if (!keys)
        et_json_mark_read(et_json_follow(self->rivals.at[0], rules->variant_rank, columns));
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
        et_json_offer_attribute(self->columns,
                                et_json_member(self->rivals.response, request->records->response_attribute));
    stop_reading(self);
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        plan->slots[slot].chosen = choice.slots[slot];
        if (choice.slots[slot].column == ET_NO_COLUMN)
            continue;
        int chosen = choice.slots[slot].column;
        plan->slots[slot].chosen.column =
            index_of(self->columns, et_json_mark_read(self->sources[chosen].column));
        plan->slots[slot].takes_keys = self->candidates[chosen].is_key;
    }
    plan->variant_keys = ET_NO_COLUMN;
    if (self->rivals.pattern)
        plan_pattern(self, plan, offer);
    plan->passes_strays = !plan->pattern && strchr(request->paths[ET_LEAD], '*');
    if (plan->passes_strays)
        offer->counted_note = "members that * reaches have no scores, and were passed over.";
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

/* Whether the preview would have offered this column, had it found anything there. */
static bool is_late_arrival(const et_json_plan *plan, const et_json_column *column,
                            const et_json_column *lead)
{
    const et_json_column *owner = et_json_owner(column);
    if (!column->is_new || !column->is_read || column->is_skimmed || !owner || !holds_scalars(column))
        return false;
    return owner->is_watched || (owner->is_neighbour && !plan->pattern && !et_json_has_many_keys(owner) &&
                                 is_in_neighbour(column, lead, NULL));
}

int et_json_offer_new_columns(const et_json_plan *plan, et_json_columns *columns, et_json_slot *slots,
                              et_error *error)
{
    const et_request *request = columns->request;
    const et_json_column *lead = &columns->at[slots[ET_LEAD].chosen.column];
    ET_JSON_EACH_COLUMN (column, columns) {
        if (!is_late_arrival(plan, column, lead))
            continue;
        et_candidate candidate = describe(columns, column, lead);
        candidate.is_remote |= plan->pattern || !et_json_owner(column)->is_watched;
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
