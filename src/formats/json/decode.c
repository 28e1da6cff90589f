/* The lead's last axis runs over cells and its others over lists. Every other column moves along its axes in
 * step with the lead's: one with as many has an item for each cell, and one with fewer for each list. */
#include "formats/json/decode.h"

#include "base/assert.h"
#include "formats/json/chunks.h"
#include "formats/json/parse.h"
#include "formats/json/variants.h"

#define NO_ROW SIZE_MAX

/* A lane's way down its axes. Both arrays are indexed by the number of axes that have been entered. */
typedef struct way {
    const et_json_column *axes[ET_JSON_MOST_STEPS + 1];
    size_t rows[ET_JSON_MOST_STEPS + 1]; /* NO_ROW where a record lacks the way */
} way;

typedef struct decoder {
    const et_json_plan *plan;
    et_json_chunks *chunks;
    way ways[ET_SLOTS];
    et_error *error;
} decoder;

/* Where the lead's current item of an axis is in the text. */
static const char *place_at(const decoder *self, unsigned level)
{
    const way *lead = self->ways;
    return level ? lead->axes[level]->rows.values.at[lead->rows[level]].at : self->chunks->columns.text.at;
}

/* The container in which a lane's next axis lies. */
static et_json_value container_at(const way *lane, unsigned level)
{
    size_t row = lane->rows[level];
    return row == NO_ROW ? et_json_missing : lane->axes[level + 1]->parent->rows.values.at[row];
}

static int refuse_container(decoder *self, size_t lane, unsigned level)
{
    const char *needed = self->ways[lane].axes[level + 1]->step == ET_JSON_ITEMS ? "a list" : "an object";
    return et_json_refuse_value(self->chunks, &self->chunks->lanes[lane],
                                container_at(&self->ways[lane], level), needed, place_at(self, level),
                                self->error);
}

static int refuse_beside_lead(decoder *self, size_t lane, unsigned level, const char *complaint)
{
    char mine[ET_NAME_SIZE], leads[ET_NAME_SIZE];
    et_fail(self->error, "%s %s %s", et_json_path(self->chunks->lanes[lane].column, mine), complaint,
            et_json_path(self->chunks->lanes[0].column, leads));
    et_json_advise(self->chunks, &self->chunks->lanes[lane], self->error);
    return et_json_blame(&self->chunks->columns, container_at(&self->ways[lane], level));
}

/* Objects that move in step, as pandas' columns do, must have their keys in one order. */
static bool have_same_keys(const et_json_column *a, size_t first_of_a, const et_json_column *b,
                           et_json_range in_b)
{
    for (size_t i = 0; a->step == ET_JSON_MEMBERS && b->step == ET_JSON_MEMBERS && i < in_b.count; i++) {
        et_json_value one = a->rows.keys.at[first_of_a + i], other = b->rows.keys.at[in_b.first + i];
        if (one.length != other.length || memcmp(one.at, other.at, one.length) != 0)
            return false;
    }
    return true;
}

/* Finds the rows of a lane's next axis that go with the lead's. */
static int align(decoder *self, size_t lane, unsigned level, et_json_range leads, et_json_share *share)
{
    const et_json_column *axis = self->ways[lane].axes[level + 1], *lead_axis = self->ways[0].axes[level + 1];
    const et_slot *slot = &self->chunks->lanes[lane].plan.chosen;
    *share = (et_json_share){ET_PER_CELL, leads};
    if (axis == lead_axis)
        return 0;
    et_json_value container = container_at(&self->ways[lane], level);
    if (!et_json_opens(container, axis)) {
        share->extent = leads.count ? ET_ABSENT : ET_PER_CELL;
        bool may_lack = et_json_is_absent(container) && (slot->is_optional || !leads.count);
        return may_lack ? 0 : refuse_container(self, lane, level);
    }
    share->rows = et_json_items_at(axis, self->ways[lane].rows[level]);
    bool is_last_axis = level + 1 == self->chunks->lanes[0].column->axes;
    if (is_last_axis && share->rows.count == leads.count + 1 && slot->extents & ET_PER_CELL_AND_ONE) {
        share->extent = ET_PER_CELL_AND_ONE;
        return 0;
    }
    char complaint[ET_NAME_SIZE];
    if (share->rows.count != leads.count) {
        et_format_into(complaint, sizeof complaint, "has %zu items for the %zu of", share->rows.count,
                       leads.count);
        return refuse_beside_lead(self, lane, level, complaint);
    }
    if (!have_same_keys(axis, share->rows.first, lead_axis, leads))
        return refuse_beside_lead(self, lane, level, "does not have its keys in the order of");
    return 0;
}

static int add_facts(decoder *self, unsigned level)
{
    et_json_columns *columns = &self->chunks->columns;
    for (size_t fact = 0; fact < ET_FACTS; fact++) {
        et_json_value value = et_json_missing;
        for (int i = 0; i < self->plan->facts[fact].count && et_json_is_absent(value); i++) {
            const et_json_column *column = &columns->at[self->plan->facts[fact].columns[i]];
            if (column->axes <= level &&
                et_json_axis(column, column->axes) == self->ways[0].axes[column->axes])
                value = column->rows.values.at[self->ways[0].rows[column->axes]];
        }
        bool is_missing = et_json_kind_of(value) == ET_JSON_MISSING;
        if (!et_push(&self->chunks->facts, is_missing ? (et_span){0} : et_json_text(columns, value)))
            return et_fail_memory(self->error);
    }
    return 0;
}

/* Finds the one row of a lane that has an item for each list. A response that failed may lack anything. */
static int find_item(decoder *self, size_t lane, unsigned level, bool may_lack, et_json_share *share)
{
    const et_json_lane *own = &self->chunks->lanes[lane];
    size_t row = own->column->axes <= level ? self->ways[lane].rows[own->column->axes] : NO_ROW;
    *share = (et_json_share){.extent = ET_PER_LIST};
    if (row == NO_ROW)
        return 0;
    share->rows = (et_json_range){row, 1};
    et_json_value value = own->column->rows.values.at[row];
    if (et_json_kind_of(value) != ET_JSON_MISSING || own->plan.chosen.is_optional || may_lack)
        return 0;
    return et_json_refuse_value(self->chunks, own, value, "", place_at(self, level), self->error);
}

/* A response may have no scores at any level, and then has one empty list. */
static int add_list(decoder *self, unsigned level, et_json_range cells, const char *at)
{
    et_json_chunks *chunks = self->chunks;
    unsigned lead_axes = chunks->lanes[0].column->axes;
    et_json_share shares[ET_SLOTS];
    for (size_t lane = 0; lane < chunks->lane_count; lane++) {
        bool is_per_cell = chunks->lanes[lane].column->axes == lead_axes;
        shares[lane] = (et_json_share){.extent = ET_PER_CELL};
        if (is_per_cell && level + 1 == lead_axes && align(self, lane, level, cells, &shares[lane]))
            return -1;
        if (!is_per_cell && find_item(self, lane, level, self->plan->pattern && !cells.count, &shares[lane]))
            return -1;
    }
    if (et_json_add_list(chunks, at, shares, self->error))
        return -1;
    return self->plan->pattern ? add_facts(self, level) : 0;
}

static int visit(decoder *self, unsigned level);

static int visit_items(decoder *self, unsigned level, et_json_range items)
{
    et_json_chunks *chunks = self->chunks;
    et_json_share shares[ET_SLOTS] = {0};
    for (size_t lane = 0; lane < chunks->lane_count; lane++)
        if (chunks->lanes[lane].column->axes > level && align(self, lane, level, items, &shares[lane]))
            return -1;
    bool are_responses = self->plan->pattern && level + 1 == chunks->columns.at[self->plan->response].axes;
    for (size_t i = 0; i < items.count; i++) {
        for (size_t lane = 0; lane < chunks->lane_count; lane++)
            self->ways[lane].rows[level + 1] = shares[lane].extent ? shares[lane].rows.first + i : NO_ROW;
        if (visit(self, level + 1) || (are_responses && et_json_end_chunk(chunks, self->error)))
            return -1;
    }
    return 0;
}

/* Goes through the lead's next axis, after `level` of them have been entered. */
static int visit(decoder *self, unsigned level)
{
    const et_json_plan *plan = self->plan;
    const way *lead = self->ways;
    bool is_last_axis = level + 1 == self->chunks->lanes[0].column->axes;
    ET_ASSERT(lead->axes[level] && lead->axes[level + 1]);
    et_json_value container = container_at(lead, level);
    et_json_range items = et_json_items_at(lead->axes[level + 1], lead->rows[level]);
    bool is_in_response = plan->pattern && level >= self->chunks->columns.at[plan->response].axes;
    if (!et_json_opens(container, lead->axes[level + 1])) {
        if (plan->passes_strays && lead->axes[level]->step == ET_JSON_MEMBERS) {
            self->chunks->noted++;
            return 0;
        }
        if (!is_in_response || !et_json_is_absent(container))
            return refuse_container(self, 0, level);
    }
    if (is_last_axis || (is_in_response && !items.count))
        return add_list(self, level, items, items.count ? container.at : place_at(self, level));
    return visit_items(self, level, items);
}

static int visit_records(decoder *self)
{
    et_json_chunks *chunks = self->chunks;
    for (size_t lane = 0; lane < chunks->lane_count; lane++)
        for (unsigned nth = 1; nth <= chunks->lanes[lane].column->axes; nth++)
            self->ways[lane].axes[nth] = et_json_axis(chunks->lanes[lane].column, nth);
    const et_json_values *records = &chunks->columns.at->rows.values;
    if (!records->count)
        return 0;
    et_json_range all = {0, records->count};
    bool is_table = chunks->lanes[0].column->axes == 1;
    if (is_table ? add_list(self, 0, all, records->at[0].at) : visit_items(self, 0, all))
        return -1;
    return et_json_end_chunk(chunks, self->error);
}

static int decode_text(const et_json_plan *plan, et_json_chunks *chunks, et_bytes *text, const et_sink *sink,
                       et_error *error)
{
    et_json_columns *columns = &chunks->columns;
    et_json_slot slots[ET_SLOTS];
    memcpy(slots, plan->slots, sizeof slots);
    if (et_json_parse(columns, text, error) || et_json_offer_new_columns(plan, columns, slots, error))
        return -1;
    et_json_start_chunks(chunks, slots, sink);
    et_json_column *keys = plan->variant_keys == ET_NO_COLUMN ? NULL : &columns->at[plan->variant_keys];
    if (plan->pattern && plan->pattern->variant_keys &&
        et_json_take_variants(columns, chunks->lanes[0].column, keys, &chunks->noted, error))
        return -1;
    return visit_records(&(decoder){plan, chunks, .error = error});
}

int et_json_decode(const et_json_plan *plan, et_piece *piece, const et_sink *sink, et_error *error)
{
    piece->rows = 0;
    et_json_chunks *chunks = et_piece_scratch(piece, sizeof *chunks, et_json_chunks_free);
    if (!chunks)
        return et_fail_memory(error);
    if (et_json_columns_reset(&chunks->columns, &plan->columns, plan->columns.request, error))
        return -1;
    if (!et_json_pad(&piece->bytes))
        return et_fail_memory(error);
    chunks->counted_to = piece->bytes.at;
    chunks->lines = 0;
    int status = decode_text(plan, chunks, &piece->bytes, sink, error);
    piece->rows =
        et_json_line_at(chunks, status ? chunks->columns.fault : piece->bytes.at + piece->bytes.count);
    return status;
}
