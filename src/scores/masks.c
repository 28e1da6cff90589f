#include "scores/masks.h"

#include "base/kernels.h"
#include "scores/token_code.h"

#include <math.h>

/* transformers does not score a token with this label, and leaves 0 in its place. */
#define IGNORED_LABEL (-100)
/* Packed rows are padded with this doc. */
#define NO_DOCUMENT (-1)
/* Below any sentinel, in any unit, and above nearly every loss. */
#define LIKELY_LOSS_LIMIT 50.0

static void mark_cells(et_cells *cells, size_t first, size_t end, uint8_t mark)
{
    for (size_t cell = first; cell < end; cell++)
        cells->states.at[cell] |= mark;
}

/* Marks the cells whose number is `hiding`, and returns all the numbers' bits together. */
ET_VECTORISED
static int64_t mark_equal(uint8_t *restrict states, const int64_t *restrict numbers, size_t count,
                          int64_t hiding, uint8_t mark)
{
    int64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        states[i] |= numbers[i] == hiding ? mark : 0;
        bits |= numbers[i];
    }
    return bits;
}

/* A flag need not be given for a cell that another mask hides, nor in a record that is free to leave it out.
 */
static int check_flags(et_cells *cells, et_field field, const et_cell_range *range, const int64_t *flags,
                       et_error *error)
{
    for (size_t i = 0; i < range->count; i++) {
        bool may_be_missing = cells->info->rules.is_open_ended || !et_cell_is_scored(cells, range->first + i);
        if (flags[i] != 0 && flags[i] != 1 && !(flags[i] == ET_NO_NUMBER && may_be_missing))
            return et_refuse_item(cells, field, range->list, range->first + i,
                                  "one of 0 and 1, or true and false", error);
    }
    return 0;
}

/* A mask with an item for the first input too also says which cells were predicted from a hidden token. */
static int apply_mask(et_cells *cells, et_field field, uint8_t mark, uint8_t input_mark, et_error *error)
{
    const et_items *items = et_field_items(cells, field);
    if (!items)
        return 0;
    size_t back = items->extent == ET_PER_CELL_AND_ONE;
    int64_t numbers[ET_RANGE_CELLS + 1];
    for (et_cell_range range = {0}; et_next_range(cells->chunk, &range);) {
        uint8_t *states = cells->states.at + range.first;
        et_items_wholes(items, et_item_index(items, range.list, range.first) - back, range.count + back,
                        numbers);
        int64_t bits = mark_equal(states, numbers + back, range.count,
                                  field == ET_FIELD_LABELS ? IGNORED_LABEL : 0, mark);
        if (field != ET_FIELD_LABELS && bits & ~INT64_C(1) &&
            check_flags(cells, field, &range, numbers + back, error))
            return -1;
        if (back && input_mark)
            mark_equal(states, numbers, range.count, 0, input_mark);
    }
    return 0;
}

/* Whether the left of a row is padding or context is not known here, since the row may have begun in another
 * piece. A packed row is whole, but must be rid of its padding before it is divided into documents. */
static int apply_bare_mask(et_cells *cells, et_error *error)
{
    et_left left = cells->keys->left;
    if (left == ET_LEFT_CONTEXT || et_field_items(cells, ET_FIELD_ATTENTION_MASK))
        return apply_mask(cells, ET_FIELD_MASK, ET_CELL_MASKED, 0, error);
    if (left == ET_LEFT_PADDING &&
        (cells->info->rules.is_packed || et_field_items(cells, ET_FIELD_POSITION_IDS)))
        return apply_mask(cells, ET_FIELD_MASK, ET_CELL_PADDING, ET_CELL_PADDING, error);
    return apply_mask(cells, ET_FIELD_MASK, ET_CELL_HIDDEN, left ? ET_CELL_FOLLOWS_HIDDEN : 0, error);
}

int et_read_length(et_cells *cells, size_t list, size_t first_cell, int64_t *length, et_error *error)
{
    et_items_wholes(et_field_items(cells, ET_FIELD_LENGTH), list, 1, length);
    return *length < 0 ? et_refuse_item(cells, ET_FIELD_LENGTH, list, first_cell, "a length", error) : 0;
}

/* A record's length may count words or characters, so unless a key names it, it cuts off nothing but padding.
 */
static int check_cut_cells(et_cells *cells, size_t list, size_t first, size_t end, et_error *error)
{
    if (!cells->info->rules.is_open_ended || cells->keys->field_given[ET_FIELD_LENGTH])
        return 0;
    for (size_t cell = first; cell < end; cell++)
        if (cells->loss[cell] != 0 && fabs(cells->loss[cell] / cells->info->scale) < LIKELY_LOSS_LIMIT) {
            cells->fault_row = et_row_of(cells, list, cell);
            et_fail(error, "the list has scores past its length, which could be padding or text");
            return et_remedy(error, "add length=NAME if they are padding, or length=none if not");
        }
    return 0;
}

/* The cell of a list's part, from first to end, that lies at a column of the whole list. */
static size_t cell_at(int64_t column, int64_t first_column, size_t first, size_t end)
{
    return first + ET_MIN((size_t)ET_MAX(column - first_column, 0), end - first);
}

static int apply_lengths(et_cells *cells, et_error *error)
{
    const et_chunk *chunk = cells->chunk;
    bool pads_left = cells->keys->left == ET_LEFT_PADDING && chunk->width;
    for (size_t list = 0, first = 0, end; list < chunk->list_count; list++, first = end) {
        end = first + et_list_length(chunk, list);
        int64_t length, column = list ? 0 : (int64_t)chunk->column;
        if (et_read_length(cells, list, first, &length, error))
            return -1;
        length = ET_MAX(length - cells->info->rules.length_excess, 0);
        if (pads_left) {
            mark_cells(cells, first, cell_at((int64_t)chunk->width - length, column, first, end),
                       ET_CELL_PADDING);
            continue;
        }
        size_t cut = cell_at(length, column, first, end);
        if (check_cut_cells(cells, list, cut, end, error))
            return -1;
        mark_cells(cells, cut, end, ET_CELL_PADDING);
    }
    return 0;
}

/* A document's first token is predicted from the document before, which makes no score. */
static void mark_document_edges(et_cells *cells)
{
    const et_items *docs = et_field_items(cells, ET_FIELD_DOC);
    for (et_cell_range range = {0}; et_next_range(cells->chunk, &range);) {
        size_t first = et_item_index(docs, range.list, range.first), end = first + range.count;
        for (size_t item = first, next; item < end; item = next) {
            next = et_equal_items_end(docs, item, end);
            size_t cell = range.first + item - first;
            int64_t doc = 0;
            if (cells->info->rules.is_packed && docs->type != ET_STRING)
                et_items_wholes(docs, item, 1, &doc);
            if (doc == NO_DOCUMENT)
                mark_cells(cells, cell, cell + next - item, ET_CELL_PADDING);
            else if (docs->extent == ET_PER_CELL_AND_ONE &&
                     et_equal_items_end(docs, item - 1, item + 1) == item)
                cells->states.at[cell] |= ET_CELL_PADDING;
        }
    }
}

/* The same, where position_ids show it: by not rising from the input, or by coming before a first score's. */
static int mark_position_edges(et_cells *cells, et_error *error)
{
    const et_items *ids = et_field_items(cells, ET_FIELD_POSITION_IDS);
    int64_t targets[ET_RANGE_CELLS];
    for (et_cell_range range = {0}; et_next_range(cells->chunk, &range);) {
        et_items_wholes(ids, et_item_index(ids, range.list, range.first), range.count, targets);
        for (size_t i = 0; i < range.count; i++) {
            size_t cell = range.first + i;
            int64_t own = cells->position_ids.at[cell];
            if (own <= ET_NOT_WHOLE && et_cell_is_scored(cells, cell) && !isnan(cells->loss[cell]))
                return et_refuse_item(cells, ET_FIELD_POSITION_IDS, range.list, cell, "a whole number",
                                      error);
            bool crosses = ids->extent == ET_PER_CELL_AND_ONE && targets[i] <= own;
            if (crosses || own < cells->info->rules.first_position_id)
                cells->states.at[cell] |= ET_CELL_PADDING;
        }
    }
    return 0;
}

/* A row with a single pad at its left shows it only in its first input, from which no score is made. */
static void mark_padded_inputs(et_cells *cells)
{
    const et_items *tokens = et_field_items(cells, ET_FIELD_TOKEN);
    for (et_cell_range range = {0}; et_next_range(cells->chunk, &range);) {
        if (range.first > range.list_first || (!range.list && cells->chunk->continues_list))
            continue;
        size_t target = et_item_index(tokens, range.list, range.first);
        if (et_token_code_at(tokens, target - 1) == cells->keys->pad &&
            et_token_code_at(tokens, target) != cells->keys->pad)
            cells->states.at[range.first] |= ET_CELL_PADDING;
    }
}

static bool may_have_padded_inputs(const et_cells *cells)
{
    return et_names_pad(cells->keys) && cells->keys->left == ET_LEFT_PADDING &&
           cells->chunk->slots[ET_FIELD_TOKEN].extent == ET_PER_CELL_AND_ONE;
}

/* A list that opens with a null has a cell for its first input. If that is padding, the text's first token
 * has a cell too, which was predicted from padding. A list that has nulls for all its padding may not. */
static void mark_first_inputs(et_cells *cells)
{
    const et_chunk *chunk = cells->chunk;
    for (size_t list = 0, first = 0, end; list < chunk->list_count; list++, first = end) {
        end = first + et_list_length(chunk, list);
        size_t real = first;
        while (real < end && cells->states.at[real] & ET_CELL_PADDING)
            real++;
        if (real == first || real == end || !isnan(cells->loss[first]) || (!list && chunk->continues_list))
            continue;
        if (!isnan(cells->loss[real]) && (real == first + 1 || !isnan(cells->loss[real - 1])))
            cells->states.at[real] |= ET_CELL_PADDING;
    }
}

static bool has_document_edges(const et_cells *cells)
{
    et_extent docs = cells->chunk->slots[ET_FIELD_DOC].extent;
    return docs == ET_PER_CELL_AND_ONE || (docs == ET_PER_CELL && cells->info->rules.is_packed);
}

static bool may_hide_cells(const et_cells *cells)
{
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (et_field_items(cells, field) && et_fields[field].role == ET_ROLE_MASK)
            return true;
    return has_document_edges(cells) || may_have_padded_inputs(cells) ||
           et_field_items(cells, ET_FIELD_POSITION_IDS);
}

int et_read_masks(et_cells *cells, et_error *error)
{
    size_t count = cells->chunk->cell_count;
    cells->states.count = cells->position_ids.count = 0;
    if (!count || !may_hide_cells(cells))
        return 0;
    if (!et_extend(&cells->states, count) ||
        !et_load_wholes(cells, ET_FIELD_POSITION_IDS, true, &cells->position_ids))
        return et_fail_memory(error);
    if (has_document_edges(cells))
        mark_document_edges(cells);
    if (may_have_padded_inputs(cells))
        mark_padded_inputs(cells);
    /* An attention mask says exactly where the padding is, which a length does not. */
    bool has_lengths =
        et_field_items(cells, ET_FIELD_LENGTH) && !et_field_items(cells, ET_FIELD_ATTENTION_MASK);
    if (has_lengths && apply_lengths(cells, error))
        return -1;
    if (apply_mask(cells, ET_FIELD_ATTENTION_MASK, ET_CELL_PADDING, ET_CELL_PADDING, error) ||
        apply_mask(cells, ET_FIELD_LABELS, ET_CELL_MASKED, 0, error))
        return -1;
    if (cells->info->layout == ET_LAYOUT_LIST &&
        cells->chunk->slots[ET_FIELD_ATTENTION_MASK].extent == ET_PER_CELL)
        mark_first_inputs(cells);
    if (apply_mask(cells, ET_FIELD_LOSS_MASK, ET_CELL_MASKED, 0, error) || apply_bare_mask(cells, error))
        return -1;
    return cells->position_ids.count ? mark_position_edges(cells, error) : 0;
}

size_t et_equal_states_end(const et_cells *cells, size_t first, size_t end)
{
    if (!cells->states.count)
        return end;
    return et_equal_items_end(&(et_items){.at = cells->states.at, .type = ET_UINT8}, first, end);
}
