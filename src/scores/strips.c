#include "scores/strips.h"

#include "base/kernels.h"
#include "scores/labels.h"
#include "scores/loose.h"
#include "scores/masks.h"
#include "scores/regular_rows.h"

#include <math.h>

/* Most steady stretches are one cell or very many, so after a few they go on with a vector loop. */
enum { FEW_CELLS = 8 };

/* The label of the item that was looked at last, and where the items that share it end. */
typedef struct last_name {
    uint32_t label;
    size_t end;
} last_name;

typedef struct builder {
    et_cells *cells;
    et_batch *batch;
    et_error *error;
    bool is_window;
    size_t first_cell; /* the chunk's, in the batch */
    size_t list;
    last_name doc, domain;
    /* What the next strip starts as. Its flags are cleared once a strip has taken them. */
    et_strip next;
} builder;

/* Documents and domains */

/* Gives the next strip a cell's doc or domain, and lowers *end to where cells have another. Cells must be
 * asked for in order. */
static int take_name(builder *self, et_field field, size_t cell, size_t *end)
{
    const et_items *items = et_field_items(self->cells, field);
    last_name *last = field == ET_FIELD_DOC ? &self->doc : &self->domain;
    size_t index = et_item_index(items, self->list, cell);
    if (index >= last->end) {
        last->end = et_equal_items_end(items, index, et_item_count(self->cells->chunk, items));
        if (et_make_label(self->cells, field, self->list, cell, self->batch, &last->label, self->error))
            return -1;
    }
    if (items->extent >= ET_PER_CELL)
        *end = ET_MIN(*end, cell + last->end - index);
    *(field == ET_FIELD_DOC ? &self->next.doc : &self->next.domain) = last->label;
    return 0;
}

static int refuse_missing_doc(builder *self, size_t cell)
{
    return et_refuse_item(self->cells, ET_FIELD_DOC, self->list, cell, "a document's id", self->error);
}

static int take_doc(builder *self, size_t cell, size_t *end)
{
    if (take_name(self, ET_FIELD_DOC, cell, end))
        return -1;
    return self->next.doc == ET_NO_LABEL ? refuse_missing_doc(self, cell) : 0;
}

/* Positions and contexts */

/* Where the numbers from first stop rising by step. */
static size_t steady_end(const int64_t *numbers, size_t first, size_t end, uint64_t step)
{
    for (size_t i = first + 1; i < end; i++) {
        if (i - first == FEW_CELLS)
            return first + et_count_steady(numbers + first, end - first, step);
        if ((uint64_t)numbers[i] - (uint64_t)numbers[i - 1] != step)
            return i;
    }
    return end;
}

/* A cell with no score need not say where it is, and at the ends of a window it may say anything. */
static int read_place(builder *self, et_field field, size_t cell, int64_t *place)
{
    et_cells *cells = self->cells;
    *place = (field == ET_FIELD_POS ? cells->pos : cells->context).at[cell];
    if (*place >= 0 && *place <= ET_MOST_POS)
        return 0;
    if (isnan(cells->loss[cell]) && (*place == ET_NO_NUMBER || self->is_window)) {
        *place = 0;
        return 0;
    }
    if (*place <= ET_NOT_WHOLE)
        return et_refuse_item(cells, field, self->list, cell, "a whole number", self->error);
    cells->fault_row = et_row_of(cells, self->list, cell);
    et_fail(self->error, "%s is %lld, outside the limits of 0 and %lld", et_field_name(field),
            (long long)*place, (long long)ET_MOST_POS);
    return et_remedy(self->error, "if that column holds something else, name the right one with %s=",
                     et_field_name(field));
}

/* Where the cells whose pos rises by one from this cell's end, before end. */
static size_t rising_pos_end(const et_cells *cells, size_t cell, size_t end)
{
    int64_t pos = cells->pos.at[cell];
    if (pos < 0 || pos > ET_MOST_POS)
        return cell + 1;
    return steady_end(cells->pos.at, cell, ET_MIN(end, cell + (size_t)(ET_MOST_POS - pos) + 1), 1);
}

static int take_context(builder *self, size_t cell, size_t *end)
{
    const int64_t *contexts = self->cells->context.at;
    int64_t context;
    if (read_place(self, ET_FIELD_CONTEXT, cell, &context))
        return -1;
    bool rises = cell + 1 == *end || contexts[cell + 1] != context;
    /* Context 0 marks an unscored token, and cannot count up since it also stands for none. */
    size_t most = !context ? 1 : rises ? (size_t)(ET_MOST_CONTEXT - context) + 1 : *end - cell;
    *end = steady_end(contexts, cell, ET_MIN(*end, cell + most), rises);
    self->next.context = (uint32_t)context;
    self->next.step = rises;
    return 0;
}

/* Strips */

/* A strip knows its cells' lines only if they are all the same or each the next. That matters only where a
 * message may be about one of them. */
static size_t even_rows_end(const builder *self, size_t first, size_t end)
{
    const uint32_t *rows = self->cells->chunk->cell_rows;
    if (!rows || self->batch->unusual_end <= self->first_cell)
        return end;
    uint32_t step = first + 1 < end && rows[first + 1] != rows[first];
    size_t cell = first + 1;
    while (cell < end && rows[cell] == rows[cell - 1] + step)
        cell++;
    return cell;
}

static int push_strip(builder *self, size_t first, size_t end)
{
    const et_cells *cells = self->cells;
    const uint32_t *rows = cells->chunk->cell_rows;
    if (!et_push(&self->batch->strips, self->next))
        return et_fail_memory(self->error);
    et_strip *strip = &self->batch->strips.at[self->batch->strips.count - 1];
    strip->first = (uint32_t)(self->first_cell + first);
    strip->count = (uint32_t)(end - first);
    strip->row = et_row_of(cells, self->list, first);
    strip->row_step =
        rows && first + 1 < end ? rows[end - 1] != rows[first] : rows || cells->info->rules.rows_are_cells;
    self->next.flags = 0;
    if (!first && cells->info->layout == ET_LAYOUT_TABLE)
        et_batch_join_last_strips(self->batch);
    return 0;
}

/* Adds scored cells of one document, in strips that each have one domain and steady places. */
static int add_scores(builder *self, size_t first, size_t end)
{
    et_cells *cells = self->cells;
    for (size_t cell = first, rising_end = first, stop; cell < end; cell = stop) {
        if (cell == rising_end) {
            rising_end = end;
            if (et_field_items(cells, ET_FIELD_DOMAIN) && take_name(self, ET_FIELD_DOMAIN, cell, &rising_end))
                return -1;
            if (cells->pos.count)
                rising_end = rising_pos_end(cells, cell, rising_end);
            rising_end = even_rows_end(self, cell, rising_end);
        }
        stop = rising_end;
        if (cells->pos.count && read_place(self, ET_FIELD_POS, cell, &self->next.pos))
            return -1;
        if (cells->context.count && take_context(self, cell, &stop))
            return -1;
        if (push_strip(self, cell, stop))
            return -1;
    }
    self->next.pos = ET_POS_NEXT;
    self->next.context = 0;
    self->next.domain = ET_NO_LABEL;
    return 0;
}

static et_strip_kind kind_of(uint8_t state)
{
    if (state & ET_CELL_PADDING)
        return ET_STRIP_PADDING;
    if (state & ET_CELL_HIDDEN)
        return ET_STRIP_HIDDEN;
    return state & ET_CELL_MASKED ? ET_STRIP_MASKED : ET_STRIP_SCORES;
}

/* Adds cells that are all in one state. Outside a window, those that are not scores get a strip only if later
 * cells must count their positions. */
static int add_alike(builder *self, size_t first, size_t end)
{
    et_cells *cells = self->cells;
    uint8_t state = et_cell_state(cells, first);
    et_strip_kind kind = kind_of(state);
    if (!self->is_window && (kind == ET_STRIP_PADDING || (kind != ET_STRIP_SCORES && cells->pos.count))) {
        self->batch->masked += end - first;
        return 0;
    }
    self->next.kind = (uint8_t)kind;
    bool names_each_cell = !self->is_window && et_is_per_cell(cells, ET_FIELD_DOC);
    bool are_scattered = !state && et_are_scattered(cells, first, end);
    for (size_t cell = first, stop; cell < end; cell = stop) {
        stop = are_scattered ? cell + 1 : end;
        if (names_each_cell && take_name(self, ET_FIELD_DOC, cell, &stop))
            return -1;
        if (names_each_cell && self->next.doc == ET_NO_LABEL) {
            if (kind == ET_STRIP_SCORES)
                return refuse_missing_doc(self, cell);
            self->batch->masked += stop - cell;
            continue;
        }
        self->next.flags |= state & ET_CELL_FOLLOWS_HIDDEN ? ET_FOLLOWS_HIDDEN : 0;
        if (kind == ET_STRIP_SCORES ? add_scores(self, cell, stop) : push_strip(self, cell, stop))
            return -1;
        if (are_scattered && et_add_loose_strip(cells, cell, end, self->batch, &stop, self->error))
            return -1;
    }
    return 0;
}

static int add_cells(builder *self, size_t first, size_t end)
{
    for (size_t cell = first, stop; cell < end; cell = stop) {
        stop = et_equal_states_end(self->cells, cell, end);
        if (add_alike(self, cell, stop))
            return -1;
    }
    self->next.kind = ET_STRIP_SCORES;
    return self->next.flags ? push_strip(self, first, first) : 0;
}

/* Lists and tables */

static size_t skip_padding(const et_cells *cells, size_t cell, size_t end)
{
    while (cell < end && et_cell_state(cells, cell) & ET_CELL_PADDING)
        cell++;
    return cell;
}

static int refuse_position_id(builder *self, size_t cell)
{
    return et_refuse_item(self->cells, ET_FIELD_POSITION_IDS, self->list, cell,
                          "more than the one before, nor what the file's first document starts with",
                          self->error);
}

/* Each document begins with the same position id. */
static int add_numbered_cells(builder *self, size_t first, size_t end)
{
    const et_cells *cells = self->cells;
    const int64_t *ids = cells->position_ids.at;
    size_t first_real = skip_padding(cells, first, end);
    for (size_t cell = first_real, last = cell; cell < end;
         last = cell, cell = skip_padding(cells, cell + 1, end)) {
        if (ids[cell] == cells->info->rules.first_position_id) {
            if (cell > first_real && add_cells(self, first, cell))
                return -1;
            first = cell > first_real ? cell : first;
            self->next.flags = ET_BEGINS_LIST;
        } else if (cell > last && ids[cell] <= ids[last] && et_cell_is_scored(cells, cell)) {
            return refuse_position_id(self, cell);
        }
    }
    return add_cells(self, first, end);
}

static int add_list(builder *self, size_t first, size_t end, bool begins)
{
    if (begins && self->cells->info->layout == ET_LAYOUT_LIST)
        self->next.flags = ET_BEGINS_LIST;
    return self->cells->position_ids.count ? add_numbered_cells(self, first, end)
                                           : add_cells(self, first, end);
}

/* Windows */

static bool load_starts(et_cells *cells)
{
    const et_items *starts = et_field_items(cells, ET_FIELD_START);
    cells->starts.count = 0;
    if (!starts || cells->info->layout != ET_LAYOUT_WINDOW)
        return true;
    if (!et_reserve(&cells->starts, cells->chunk->list_count))
        return false;
    cells->starts.count = cells->chunk->list_count;
    et_items_wholes(starts, 0, cells->starts.count, cells->starts.at);
    return true;
}

static int take_start(builder *self, size_t first)
{
    self->next.start = ET_START_BY_STRIDE;
    if (!self->cells->starts.count)
        return 0;
    int64_t start = self->cells->starts.at[self->list];
    self->next.start = (uint32_t)start;
    if (start >= 0 && start <= ET_MOST_POS)
        return 0;
    return et_refuse_item(self->cells, ET_FIELD_START, self->list, first,
                          "the index in its document of the row's first input, from 0 to 4000000000",
                          self->error);
}

/* Says where the window of a packed document starts that its row does not place. */
static void place_packed(builder *self, size_t cell)
{
    const et_cells *cells = self->cells;
    self->next.flags = ET_BEGINS_ROW;
    self->next.start = ET_START_FOLLOWS;
    if (!cells->position_ids.count)
        return;
    int64_t id = cells->position_ids.at[cell], first_id = cells->info->rules.first_position_id;
    if (id == first_id && !et_field_items(cells, ET_FIELD_DOC))
        self->next.flags |= ET_BEGINS_LIST;
    if (id > first_id && id <= ET_MOST_POS)
        self->next.start = (uint32_t)(id - first_id);
}

/* Each document of a packed row counts as a row of its own. */
static int add_packed_row(builder *self, size_t first, size_t end)
{
    et_cells *cells = self->cells;
    const int64_t *ids = cells->position_ids.at;
    bool is_placed = cells->info->rules.places_by_row;
    self->batch->masked += end - first;
    for (size_t cell = first, stop; (cell = skip_padding(cells, cell, end)) < end;
         cell = stop, is_placed = false) {
        if (!is_placed)
            place_packed(self, cell);
        stop = end;
        if (et_is_per_cell(cells, ET_FIELD_DOC) && take_doc(self, cell, &stop))
            return -1;
        for (size_t later = cell + 1; cells->position_ids.count && later < stop; later++)
            if (ids[later] <= ids[later - 1])
                stop = later;
        /* A first input with nothing after it is how a row is padded. */
        if (!is_placed && cells->info->rules.keeps_first_input && stop == cell + 1)
            continue;
        self->batch->masked -= stop - cell;
        if (add_cells(self, cell, stop))
            return -1;
    }
    self->next.flags = 0;
    return 0;
}

static int check_first_column(builder *self, size_t cell)
{
    et_cells *cells = self->cells;
    if (et_cell_state(cells, cell) || isnan(cells->loss[cell]))
        return 0;
    cells->fault_row = et_row_of(cells, self->list, cell);
    et_fail(self->error, "column 0 holds a score here, but is NaN in the rows before");
    return et_remedy(self->error, "save every row with its first token unscored, or every row without it");
}

static int add_row(builder *self, size_t first, size_t end, bool begins)
{
    const et_cell_rules *rules = &self->cells->info->rules;
    if (begins) {
        bool begins_section = self->cells->chunk->begins_section && !self->list;
        self->next.flags = ET_BEGINS_ROW | (begins_section ? ET_BEGINS_LIST : 0);
        if (take_start(self, first) ||
            (rules->keeps_first_input && first < end && check_first_column(self, first)))
            return -1;
    }
    return rules->is_packed ? add_packed_row(self, first, end) : add_cells(self, first, end);
}

/* Adds any regular rows that follow the one in hand, whose cells end at *end, and moves on to their last. */
static int add_regular_rows(builder *self, size_t *end)
{
    const et_cells *cells = self->cells;
    size_t row = self->list, rows_end = cells->chunk->list_count, first = *end;
    if (cells->chunk->slots[ET_FIELD_DOC].extent == ET_PER_LIST)
        rows_end = ET_MIN(rows_end, self->doc.end);
    if (cells->chunk->slots[ET_FIELD_DOMAIN].extent == ET_PER_LIST)
        rows_end = ET_MIN(rows_end, self->domain.end);
    size_t count = rows_end > row + 1 ? et_count_regular_rows(cells, self->batch, row, rows_end) : 0;
    if (!count)
        return 0;
    self->next.flags = ET_MORE_ROWS;
    self->next.start =
        cells->starts.count ? (uint32_t)(cells->starts.at[row + 1] - cells->starts.at[row]) : 0;
    self->list += count;
    *end += count * et_list_length(cells->chunk, row);
    return push_strip(self, first, *end);
}

int et_add_strips(et_cells *cells, et_batch *batch, et_error *error)
{
    const et_chunk *chunk = cells->chunk;
    if (!et_load_wholes(cells, ET_FIELD_POS, false, &cells->pos) ||
        !et_load_wholes(cells, ET_FIELD_CONTEXT, false, &cells->context) || !load_starts(cells))
        return et_fail_memory(error);
    builder self = {cells,
                    batch,
                    error,
                    .is_window = cells->info->layout == ET_LAYOUT_WINDOW,
                    .first_cell = batch->loss.count - chunk->cell_count,
                    .next = {.pos = ET_POS_NEXT, .doc = ET_NO_LABEL, .domain = ET_NO_LABEL, .step = true}};
    bool names_each_list = et_field_items(cells, ET_FIELD_DOC) && !et_is_per_cell(cells, ET_FIELD_DOC);
    bool may_be_regular = et_may_have_regular_rows(cells);
    for (size_t first = 0, end; self.list < chunk->list_count; self.list++, first = end) {
        end = first + et_list_length(chunk, self.list);
        bool begins = self.list || !chunk->continues_list;
        if (names_each_list && take_doc(&self, first, &end))
            return -1;
        if (self.is_window ? add_row(&self, first, end, begins) : add_list(&self, first, end, begins))
            return -1;
        if (may_be_regular && add_regular_rows(&self, &end))
            return -1;
    }
    return 0;
}
