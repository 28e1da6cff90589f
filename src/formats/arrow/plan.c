/* The lead is the column of scores. If it is a plain column, a row is one score, as in CSV. If it lies in a
 * list, a row is a record, as in JSONL, and the request is told the same things about its members. */
#include "formats/arrow/plan.h"

#include "formats/arrow/texts.h"
#include "formats/arrow/view.h"
#include "formats/records.h"

#include <stdlib.h>

/* Enough to meet a list that is neither null nor empty. */
enum { PREVIEW_ITEMS = 1 << 12 };

typedef struct planner {
    et_arrow_plan *plan;
    const et_request *request;
    et_arrow_columns *columns;
    const et_arrow_column *lead;

    /* Each has room for all the columns. */
    et_candidate *candidates;
    et_arrow_column **sources;
    size_t count;
} planner;

static et_name_kind classify(const planner *self, const et_arrow_column *column)
{
    return self->request->classify(self->request->self, column->name);
}

/* The user's paths */

/* The brackets of lists may be left out. */
static bool is_path_of(const char *path, const et_arrow_column *column)
{
    for (const char *own = column->path; *own || *path;) {
        if (*own == *path) {
            own++;
            path++;
        } else if (strncmp(own, "[]", 2) == 0) {
            own += 2;
        } else {
            return false;
        }
    }
    return true;
}

/* The request knows columns by name, so a path becomes the name of its column, and of no other. */
static int follow_path(const planner *self, size_t slot, et_error *error)
{
    const char *path = self->request->paths[slot];
    et_arrow_column *first = self->columns->at, *end = first + self->columns->count;
    size_t reached = 0, named = 0;
    for (const et_arrow_column *column = first; column < end; column++) {
        reached += is_path_of(path, column);
        named += !column->is_aside && strcmp(column->name, path) == 0;
    }
    if ((reached ? reached : named) > 1) {
        et_fail(error, "%s=%s names more than one column", self->request->keys[slot], path);
        return et_remedy(error, "give the whole path, as in a.b[].c, or rename one");
    }
    for (et_arrow_column *column = first; reached && column < end; column++) {
        if (is_path_of(path, column)) {
            et_format_into(column->name, sizeof column->name, "%s", path);
            column->is_aside = false;
        } else if (strcmp(column->name, path) == 0) {
            memcpy(column->name, column->path, sizeof column->name);
        }
    }
    return 0;
}

/* The lead */

static void add_candidate(planner *self, et_arrow_column *column)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->sources[i] == column)
            return;
    self->sources[self->count] = column;
    self->candidates[self->count++] =
        (et_candidate){column->name, column->path, .type = column->values.type,
                       .is_mixed = column->values.storage == ET_ARROW_PARTITION};
}

static void add_the_rest(planner *self)
{
    for (size_t i = 0; i < self->columns->count; i++)
        if (!self->columns->at[i].is_aside)
            add_candidate(self, &self->columns->at[i]);
}

static bool holds_fractions(const et_arrow_column *column)
{
    et_arrow_storage storage = column->values.storage;
    return (storage == ET_ARROW_NUMBERS || storage == ET_ARROW_DECIMALS) && et_is_float(column->values.type);
}

static bool is_item(const et_arrow_column *column)
{
    return column->step_count && column->steps[column->step_count - 1].enters_list;
}

/* As among arrays, a column may lead by its name, or by being the only one of floats. */
static et_member describe_member(const planner *self, const et_arrow_column *column)
{
    et_name_kind kind = column->is_aside ? ET_NAME_KNOWN : classify(self, column);
    bool may_lead = kind == ET_NAME_LEADS || (kind == ET_NAME_UNKNOWN && holds_fractions(column));
    bool is_blank = column->values.storage == ET_ARROW_NULLS;
    et_member member = {.name = column->name,
                        .axes = column->lists + 1,
                        .object = column->owner,
                        .is_item = is_item(column),
                        .has_numbers = may_lead && !is_blank,
                        .is_blank = may_lead && is_blank};
    memcpy(member.path, column->path, sizeof member.path);
    return member;
}

static int add_rivals(planner *self, et_error *error)
{
    size_t count = self->columns->count;
    et_member *members = calloc(count + 1, sizeof *members);
    if (!members)
        return et_fail_memory(error);
    bool has_named_lead = false;
    for (size_t i = 0; i < count; i++) {
        const et_arrow_column *column = &self->columns->at[i];
        members[i] = describe_member(self, column);
        has_named_lead |= !column->is_aside && classify(self, column) == ET_NAME_LEADS;
    }
    et_rivals rivals = {0};
    int status = 0;
    /* The request then refuses the path, and lists what there is. */
    if (*self->request->paths[ET_LEAD] && !has_named_lead)
        add_the_rest(self);
    else
        status = self->request->records->find_rivals(self->request, members, count, &rivals, error);
    free(members);
    for (size_t i = 0; !status && i < rivals.count; i++) {
        add_candidate(self, &self->columns->at[rivals.at[i]]);
        self->candidates[i].is_sole = rivals.count == 1;
    }
    return status;
}

static int check_lead(const planner *self, et_error *error)
{
    const et_arrow_column *lead = self->lead;
    if (lead->lists > 1) {
        et_fail(error, "'%s' lies in lists of lists", lead->path);
        return et_remedy(error, "save a row for each token, or one flat list for each document or window");
    }
    et_arrow_storage storage = lead->values.storage;
    bool is_truth = storage == ET_ARROW_BITS && !self->request->lead_takes_truths;
    if (storage != ET_ARROW_UNUSABLE && lead->values.type != ET_STRING && !is_truth)
        return 0;
    et_fail(error, "the column '%s' does not hold numbers that can be scores", lead->path);
    return et_remedy(error, "cast it to float32 or float64, or name another with nll=NAME or logprob=NAME");
}

static int choose_lead(planner *self, et_offer *offer, et_error *error)
{
    if (add_rivals(self, error))
        return -1;
    offer->is_open_ended = self->count && self->sources[0]->lists;
    offer->structure = offer->is_open_ended ? ET_STRUCTURE_LISTS : ET_STRUCTURE_TABLE;
    et_lead lead;
    if (self->request->choose_lead(self->request->self, offer, (et_candidates){self->candidates, self->count},
                                   &lead, error))
        return -1;
    self->lead = self->sources[lead.column];
    return check_lead(self, error);
}

/* The other columns */

static et_nesting nesting_of(const et_arrow_column *column, const et_arrow_column *lead)
{
    if (column->lists < lead->lists)
        return ET_WITH_LIST;
    bool is_with_cell = lead->lists && column->owner == lead->owner && !is_item(column);
    return is_with_cell ? ET_WITH_CELL : ET_AROUND_LEAD;
}

static void place_beside_lead(const planner *self, const et_arrow_column *column, et_candidate *candidate)
{
    const et_arrow_column *lead = self->lead;
    if (column->values.storage == ET_ARROW_UNUSABLE) {
        et_format_into(candidate->shape, sizeof candidate->shape,
                       "of a type that is neither number nor text");
        return;
    }
    if (column->lists > lead->lists) {
        et_format_into(candidate->shape, sizeof candidate->shape, "[rows, items%s]",
                       column->lists > 1 ? ", items" : "");
        return;
    }
    candidate->extents = column->lists == lead->lists ? ET_PER_CELL : ET_PER_LIST;
    /* A column in a list is nearer than one outside, and then one in a deeper struct around the lead. */
    bool is_around_lead = strncmp(column->path, lead->path, column->name_start) == 0;
    candidate->nearness = column->lists * 2 * ET_NAME_SIZE;
    if (is_around_lead) {
        candidate->nearness += 1 + (unsigned)column->name_start;
        candidate->nesting = nesting_of(column, lead);
    }
}

/* Gives a list the extent that the first row with both it and some cells suggests. */
static int measure_list(const et_arrow_view *lead, const et_arrow_view *other, et_candidate *candidate,
                        et_candidate *leads_candidate, et_error *error)
{
    for (size_t row = 0; row < lead->rows.length; row++) {
        et_arrow_range cells, items;
        int has_list = et_arrow_find_list(other, row, &items, error);
        if (has_list < 0 || et_arrow_find_list(lead, row, &cells, error) < 0)
            return -1;
        if (!has_list || !cells.count)
            continue;
        if (items.count == cells.count + 1) {
            candidate->extents = ET_PER_CELL_AND_ONE;
        } else if (items.count != cells.count) {
            candidate->extents = 0;
            et_format_into(candidate->shape, sizeof candidate->shape, "[%zu]", items.count);
            et_format_into(leads_candidate->shape, sizeof leads_candidate->shape, "[%zu]", cells.count);
        }
        break;
    }
    return 0;
}

/* Reads the start of one list beside the lead. Taking them one at a time keeps few pages in memory. */
static int preview_list(const planner *self, size_t index, et_candidate *leads_candidate, et_error *error)
{
    et_arrow_column pair[] = {*self->lead, *self->sources[index]};
    et_arrow_view lead, other;
    et_arrow_stream stream;
    et_arrow_batch *batch = NULL;
    int status = -1;
    if (et_arrow_stream_open(&stream, &self->plan->file, pair, ET_LENGTH(pair), PREVIEW_ITEMS, error) ||
        et_arrow_next_batch(&stream, &batch, error))
        goto done;
    if (!batch)
        status = 0;
    else if (!et_arrow_view_of(&pair[0], &batch->array, &lead, error) &&
             !et_arrow_view_of(&pair[1], &batch->array, &other, error))
        status = measure_list(&lead, &other, &self->candidates[index], leads_candidate, error);
done:
    et_arrow_drop(&batch);
    et_arrow_stream_close(&stream);
    return status;
}

/* Whether a column could be chosen, and only its data can tell how it fits. */
static bool needs_preview(const planner *self, size_t index)
{
    const et_arrow_column *column = self->sources[index];
    const et_candidate *candidate = &self->candidates[index];
    return column->lists && candidate->extents && column != self->lead &&
           candidate->nesting != ET_WITH_CELL && classify(self, column) == ET_NAME_KNOWN;
}

/* A record's text under a field's name is passed over, unless it spells that field's numbers. */
static bool may_spell_numbers(const planner *self, size_t index)
{
    const et_arrow_column *column = self->sources[index];
    const et_candidate *candidate = &self->candidates[index];
    return self->lead->lists && candidate->extents && candidate->type == ET_STRING && !candidate->is_mixed &&
           classify(self, column) == ET_NAME_KNOWN;
}

static int describe_the_rest(planner *self, et_offer *offer, et_error *error)
{
    add_the_rest(self);
    et_candidate *leads_candidate = self->candidates;
    while (self->sources[leads_candidate - self->candidates] != self->lead)
        leads_candidate++;
    et_format_into(leads_candidate->shape, sizeof leads_candidate->shape, "[rows%s]",
                   self->lead->lists ? ", items" : "");
    for (size_t i = 0; i < self->count; i++) {
        const et_arrow_column *column = self->sources[i];
        place_beside_lead(self, column, &self->candidates[i]);
        if (may_spell_numbers(self, i) &&
            et_arrow_spells_numbers(&self->plan->file, column, &self->candidates[i].is_mixed, error))
            return -1;
        if (needs_preview(self, i) && preview_list(self, i, leads_candidate, error))
            return -1;
        if (column->values.storage == ET_ARROW_PARTITION && classify(self, column) == ET_NAME_UNKNOWN)
            offer->note = "The folders named NAME=VALUE were read as the partitions of one run. If they are "
                          "separate runs, give each as a dump of its own.";
    }
    return 0;
}

static int choose_columns(planner *self, et_offer *offer, et_error *error)
{
    const et_request *request = self->request;
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        if (*request->paths[slot] && follow_path(self, slot, error))
            return -1;
    if (choose_lead(self, offer, error) || describe_the_rest(self, offer, error))
        return -1;
    et_choice choice;
    if (request->choose_rest(request->self, offer, (et_candidates){self->candidates, self->count}, &choice,
                             error))
        return -1;

    et_arrow_plan *plan = self->plan;
    plan->needs_whole_lists = choice.needs_whole_lists;
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        if (choice.slots[slot].column == ET_NO_COLUMN)
            continue;
        plan->columns[plan->lane_count] = *self->sources[choice.slots[slot].column];
        plan->lanes[plan->lane_count++] = (struct et_arrow_lane){slot, choice.slots[slot]};
    }
    return 0;
}

int et_arrow_make_plan(et_arrow_plan *plan, et_offer *offer, et_error *error)
{
    if (et_arrow_read_schema(&plan->file, &plan->all, error))
        return -1;
    if (et_arrow_offer_stated(&plan->file, &plan->all, error))
        return -1;
    planner self = {plan, plan->file.request, &plan->all,
                    .candidates = calloc(plan->all.count + 1, sizeof *self.candidates),
                    .sources = calloc(plan->all.count + 1, sizeof(et_arrow_column *))};
    int status =
        self.candidates && self.sources ? choose_columns(&self, offer, error) : et_fail_memory(error);
    free(self.candidates);
    free((void *)self.sources);
    return status;
}
