#include "formats/json/chunks.h"

#include "formats/text.h"

#include <math.h>
#include <stdlib.h>

/* Lines */

uint32_t et_json_line_at(et_json_chunks *chunks, const char *at)
{
    if (at < chunks->counted_to)
        chunks->lines -= et_count_byte((et_span){at, (size_t)(chunks->counted_to - at)}, '\n');
    else
        chunks->lines +=
            et_count_byte((et_span){chunks->counted_to, (size_t)(at - chunks->counted_to)}, '\n');
    chunks->counted_to = at;
    return chunks->lines;
}

/* Where a row is in the text, even if its value is missing. */
static const char *place_of(const et_json_column *column, size_t row)
{
    while (et_json_kind_of(column->rows.values.at[row]) == ET_JSON_MISSING)
        column = column->parent;
    return column->rows.values.at[row].at;
}

/* Each list, or each cell of a table, is nearly always on the next line. If not, every cell needs its own. */
static bool set_rows(et_json_chunks *chunks, et_chunk *chunk)
{
    const et_json_lane *lead = chunks->lanes;
    et_json_range cells = lead->share.rows;
    bool is_table = lead->column->axes == 1;
    const char *last =
        cells.count ? place_of(lead->column, cells.first + cells.count - 1) : chunks->last_list;
    chunk->row = et_json_line_at(chunks, chunks->first_list);
    size_t lines = et_json_line_at(chunks, ET_MAX(last, chunks->last_list)) - chunk->row + 1;
    if (lines == (is_table ? cells.count : chunk->list_count))
        return true;
    if (!et_reserve(&chunks->cell_rows, cells.count))
        return false;
    for (size_t i = 0; i < cells.count; i++)
        chunks->cell_rows.at[i] =
            lines == 1 ? chunk->row : et_json_line_at(chunks, place_of(lead->column, cells.first + i));
    chunk->cell_rows = chunks->cell_rows.at;
    return true;
}

/* Items */

int et_json_advise(const et_json_chunks *chunks, const et_json_lane *lane, et_error *error)
{
    const char *key = chunks->columns.request->keys[lane->slot];
    if (lane->slot == ET_LEAD)
        return et_remedy(error, "give every record the layout of the first");
    return et_remedy(error, "correct the file, or name another field with %s=PATH or none with %s=none", key,
                     key);
}

int et_json_refuse_value(et_json_chunks *chunks, const et_json_lane *lane, et_json_value value,
                         const char *needed, const char *near, et_error *error)
{
    char path[ET_NAME_SIZE];
    et_json_path(lane->column, path);
    et_json_kind kind = et_json_kind_of(value);
    if (kind == ET_JSON_MISSING)
        et_fail(error, "%s is missing", path);
    else if (et_json_is_container(value))
        et_fail(error, "%s needs %s but has %s", path, needed, kind == ET_JSON_LIST ? "a list" : "an object");
    else
        et_fail(error, "%s needs %s but has '%.*s'", path, needed, ET_SHOW_SPAN(et_span_unquote(value)));
    chunks->columns.fault = kind == ET_JSON_MISSING ? near : value.at;
    return et_json_advise(chunks, lane, error);
}

/* A token's whole object may be null, like its score. */
static int check_scores(et_json_chunks *chunks, double *scores, et_error *error)
{
    const et_json_lane *lead = chunks->lanes;
    const et_json_column *axis = et_json_axis(lead->column, lead->column->axes);
    for (size_t row = lead->share.rows.first, left = lead->share.rows.count; left; row++, left--) {
        et_json_value value = lead->column->rows.values.at[row];
        if (!isnan(scores[row]) || et_json_read_number(value, &scores[row]))
            continue;
        if (chunks->columns.request->lead_takes_truths && et_json_kind_of(value) == ET_JSON_BOOLEAN) {
            scores[row] = value.at[0] == 't';
            continue;
        }
        if (et_json_kind_of(axis->rows.values.at[row]) != ET_JSON_NULL)
            return et_json_refuse_value(chunks, lead, value, "a number", place_of(lead->column, row), error);
        scores[row] = ET_NULL;
    }
    return 0;
}

static int set_scores(et_json_chunks *chunks, et_items *items, et_error *error)
{
    const et_json_lane *lead = chunks->lanes;
    if (!et_json_numbers(lead->column))
        return et_fail_memory(error);
    et_json_rows *rows = &lead->column->rows;
    *items = (et_items){rows->numbers.at + lead->share.rows.first, ET_FLOAT64, .extent = ET_PER_CELL};
    return rows->has_nan ? check_scores(chunks, rows->numbers.at, error) : 0;
}

static const et_json_value *values_of(const et_json_lane *lane)
{
    return lane->plan.takes_keys ? lane->column->rows.keys.at : lane->column->rows.values.at;
}

static int set_items(et_json_chunks *chunks, et_json_lane *lane, et_items *items, et_error *error)
{
    const et_json_rows *rows = &lane->column->rows;
    et_json_cells cells = {lane->per_list.at, lane->per_list.count, NULL};
    if (lane->share.extent != ET_PER_LIST && lane->share.rows.count) {
        bool has_numbers = !lane->plan.takes_keys && rows->numbers.count;
        cells = (et_json_cells){values_of(lane) + lane->share.rows.first, lane->share.rows.count,
                                has_numbers ? rows->numbers.at + lane->share.rows.first : NULL};
    }
    items->extent = lane->share.extent;
    const et_slot *slot = &lane->plan.chosen;
    et_json_kind least_refused = slot->counts_lists ? ET_JSON_OBJECT : ET_JSON_LIST;
    for (size_t i = 0; rows->has_containers && i < cells.count; i++)
        if (et_json_kind_of(cells.values[i]) >= least_refused)
            return et_json_refuse_value(chunks, lane, cells.values[i], "a number or text", NULL, error);
    return et_json_make_items(&chunks->columns, cells, slot->use, &lane->room, items) ? 0
                                                                                      : et_fail_memory(error);
}

/* Chunks */

static void empty(et_json_chunks *chunks)
{
    chunks->lengths.count = chunks->facts.count = 0;
    chunks->noted = 0;
    for (size_t i = 0; i < chunks->lane_count; i++)
        chunks->lanes[i].per_list.count = 0;
}

void et_json_start_chunks(et_json_chunks *chunks, const et_json_slot *slots, const et_sink *sink)
{
    chunks->sink = sink;
    chunks->lane_count = 0;
    for (int slot = 0; slot < ET_SLOTS; slot++) {
        if (slots[slot].chosen.column == ET_NO_COLUMN)
            continue;
        et_json_lane *lane = &chunks->lanes[chunks->lane_count++];
        lane->slot = slot;
        lane->plan = slots[slot];
        lane->column = &chunks->columns.at[slots[slot].chosen.column];
    }
    empty(chunks);
}

int et_json_end_chunk(et_json_chunks *chunks, et_error *error)
{
    et_chunk chunk = {.list_count = chunks->lengths.count,
                      .lengths = chunks->lengths.at,
                      .noted = chunks->noted,
                      .facts = chunks->facts.count ? chunks->facts.at : NULL};
    if (!chunk.list_count)
        return 0;
    chunk.cell_count = chunks->lanes[0].share.rows.count;
    if (set_scores(chunks, &chunk.slots[ET_LEAD], error))
        return -1;
    for (et_json_lane *lane = chunks->lanes + 1; lane < chunks->lanes + chunks->lane_count; lane++)
        if (lane->share.extent && set_items(chunks, lane, &chunk.slots[lane->slot], error))
            return -1;
    if (!set_rows(chunks, &chunk))
        return et_fail_memory(error);
    empty(chunks);
    return chunks->sink->take(chunks->sink->self, &chunk, error);
}

/* A chunk's items are taken from the columns where they lie, so its lists must follow one another there. */
static bool continues(et_json_share gathered, et_json_share next)
{
    if (gathered.extent != next.extent)
        return false;
    bool adjoins = gathered.rows.first + gathered.rows.count == next.rows.first;
    return next.extent < ET_PER_CELL || adjoins || !gathered.rows.count || !next.rows.count;
}

int et_json_add_list(et_json_chunks *chunks, const char *at, const et_json_share *shares, et_error *error)
{
    for (size_t i = 0; i < chunks->lane_count; i++)
        if (!continues(chunks->lanes[i].share, shares[i]) && et_json_end_chunk(chunks, error))
            return -1;
    bool is_first = !chunks->lengths.count;
    for (size_t i = 0; i < chunks->lane_count; i++) {
        et_json_lane *lane = &chunks->lanes[i];
        if (is_first || !lane->share.rows.count)
            lane->share = shares[i];
        else
            lane->share.rows.count += shares[i].rows.count;
        if (shares[i].extent != ET_PER_LIST)
            continue;
        if (!et_push(&lane->per_list,
                     shares[i].rows.count ? values_of(lane)[shares[i].rows.first] : et_json_missing))
            return et_fail_memory(error);
    }
    chunks->first_list = is_first ? at : chunks->first_list;
    chunks->last_list = at;
    return et_push(&chunks->lengths, (int64_t)shares[0].rows.count) ? 0 : et_fail_memory(error);
}

void et_json_chunks_free(void *memory)
{
    et_json_chunks *chunks = memory;
    et_json_columns_free(&chunks->columns);
    for (size_t i = 0; i < ET_SLOTS; i++) {
        free(chunks->lanes[i].per_list.at);
        free(chunks->lanes[i].room.numbers.at);
        free(chunks->lanes[i].room.texts.at);
    }
    free(chunks->lengths.at);
    free(chunks->facts.at);
    free(chunks->cell_rows.at);
}
