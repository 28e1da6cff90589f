/* Reading a view's fields, and bringing them to one form whatever their type and span. */
#include "base/kernels.h"
#include "formats/arrays/view.h"

#include <math.h>
#include <string.h>

enum {
    READ_BYTES = 128 << 10, /* at a time, so that they are still in the processor's cache when widened */
    BLOCK = 1024,           /* items converted at a time */
    IGNORED_LABEL = -100
};

/* Reads a field into view->slice. *extra is 1 if it has one more item than cells in each row. */
static int read_field(et_view *view, et_field field, size_t *extra, et_error *error)
{
    const et_dataset *dataset = &view->set->data[field];
    et_span span = view->set->span[field];
    *extra = span == ET_PER_TOKEN;
    if (span == ET_PER_SET)
        return et_dataset_read(dataset, 0, 1, &view->slice, &view->work, error);
    if (span != ET_PER_ROW && !dataset->is_ragged)
        return et_dataset_read(dataset, view->at.cell + *extra * view->at.row,
                               view->cells + *extra * view->rows, &view->slice, &view->work, error);
    if (et_dataset_read(dataset, view->at.row, view->rows, &view->slice, &view->work, error))
        return -1;
    if (!dataset->is_ragged)
        return 0;
    *extra = view->slice.count > view->cells;
    for (size_t row = 0; row < view->rows; row++)
        if (view->slice.lengths.at[row] != view->lengths.at[row] + (int64_t)*extra) {
            et_fail(error, "'%s' has %lld items in a row where '%s' has %lld", dataset->name,
                    (long long)view->slice.lengths.at[row], view->set->data[ET_VALUES].name,
                    (long long)view->lengths.at[row]);
            return et_remedy(error, "save an item for each score");
        }
    return 0;
}

/* Up to BLOCK items of a field. With an item a token, number[-1] and the text before belong to the input
 * that the first cell was predicted from. */
typedef struct stretch {
    et_field field;
    size_t index, count; /* cells, or rows */
    size_t item;         /* in view->slice */
    bool has_inputs;
    const int64_t *number;
} stretch;

typedef int taker(et_view *view, et_batch *batch, const stretch *items, et_error *error);

static int walk_field(et_view *view, et_batch *batch, et_field field, taker *take, et_error *error)
{
    size_t extra;
    if (!view->set->span[field])
        return 0;
    if (read_field(view, field, &extra, error))
        return -1;
    int64_t numbers[BLOCK + 1];
    stretch items = {.field = field, .has_inputs = extra, .number = numbers + extra};
    for (size_t row = 0; row < (extra ? view->rows : 1); row++) {
        size_t end = items.index + (extra ? et_view_row_cells(view, row) : view->slice.count);
        for (items.item += extra; items.index < end; items.index += items.count, items.item += items.count) {
            items.count = ET_MIN(BLOCK, end - items.index);
            et_slice_integers(&view->slice, items.item - extra, items.count + extra, numbers);
            if (take(view, batch, &items, error))
                return -1;
        }
    }
    return 0;
}

static bool reserve_state(et_view *view)
{
    if (view->state.count || !view->cells)
        return true;
    if (!et_reserve(&view->state, view->cells))
        return false;
    memset(view->state.at, 0, view->cells);
    view->state.count = view->cells;
    return true;
}

/* Marks the cells whose number is `hidden`, and returns all the numbers' bits together. */
ET_VECTORISED
static int64_t mark_cells(uint8_t *restrict state, const int64_t *restrict number, size_t count,
                          int64_t hidden, uint8_t mark)
{
    int64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        state[i] |= number[i] == hidden ? mark : 0;
        bits |= number[i];
    }
    return bits;
}

static int take_mask(et_view *view, et_batch *batch, const stretch *items, et_error *error)
{
    (void)batch;
    const et_array_set *set = view->set;
    if (!reserve_state(view))
        return et_fail_memory(error);
    uint8_t *state = view->state.at + items->index, mark = ET_CELL_UNSCORED;
    if (items->field == ET_FIELD_LOSS_MASK && set->mask_is_labels) {
        mark_cells(state, items->number, items->count, IGNORED_LABEL, mark);
        return 0;
    }
    if (items->field == ET_FIELD_ATTENTION_MASK || (items->field == ET_FIELD_MASK && set->mask_is_padding))
        mark = ET_CELL_PADDING;
    else if (items->field == ET_FIELD_MASK && !set->input->keys->left && !set->span[ET_FIELD_ATTENTION_MASK])
        mark |= ET_CELL_AMBIGUOUS;
    if (mark == ET_CELL_PADDING && items->has_inputs)
        mark_cells(state, items->number - 1, items->count, 0, mark);
    if (!(mark_cells(state, items->number, items->count, 0, mark) & ~INT64_C(1)))
        return 0;
    et_fail(error, "the mask '%s' holds values other than 0 and 1", set->data[items->field].name);
    return et_remedy(error, "save 1 for a real token and 0 for the rest; mark packed documents with "
                            "position_ids or doc");
}

static int take_numbers(et_view *view, et_batch *batch, const stretch *items, et_error *error)
{
    (void)batch;
    et_integers *numbers = &view->numbers[items->field];
    bool keeps_inputs = items->has_inputs && items->field == ET_FIELD_POSITION_IDS;
    if (!et_reserve(numbers, items->index + items->count) || (keeps_inputs && !reserve_state(view)))
        return et_fail_memory(error);
    memcpy(numbers->at + items->index, items->number - keeps_inputs, items->count * sizeof *numbers->at);
    for (size_t i = 0; keeps_inputs && i < items->count; i++)
        if (items->number[i] <= (items->number - 1)[i])
            view->state.at[items->index + i] |= ET_CELL_PADDING;
    return 0;
}

ET_VECTORISED
static bool are_all(const int64_t *numbers, size_t count, int64_t value)
{
    int64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= numbers[i] ^ value;
    return !differences;
}

/* How many items from the i-th on are the same. */
static size_t count_repeats(const et_view *view, const stretch *items, size_t i)
{
    size_t end = i + 1;
    if (view->slice.type == ET_STRING) {
        const char *text = et_slice_text(&view->slice, items->item + i);
        while (end < items->count && !strcmp(text, et_slice_text(&view->slice, items->item + end)))
            end++;
    } else if (!i && are_all(items->number, items->count, items->number[0])) {
        end = items->count;
    } else {
        while (end < items->count && items->number[end] == items->number[i])
            end++;
    }
    return end - i;
}

static bool follows_its_like(const et_view *view, const stretch *items, size_t i)
{
    if (view->slice.type != ET_STRING)
        return items->number[i] == (items->number - 1)[i];
    return !strcmp(et_slice_text(&view->slice, items->item + i),
                   et_slice_text(&view->slice, items->item + i - 1));
}

/* The label of an item, which is the batch's last if that is the same. */
static int find_label(const et_view *view, et_batch *batch, const stretch *items, size_t i, uint32_t *label,
                      et_error *error)
{
    bool is_added;
    if (view->slice.type == ET_STRING) {
        const char *text = et_slice_text(&view->slice, items->item + i);
        is_added = et_batch_add_label(batch, text, strlen(text), label);
    } else if (items->number[i] != ET_NOT_WHOLE) {
        is_added = et_batch_add_number_label(batch, items->number[i], label);
    } else {
        et_fail(error, "'%s' holds an id that is not a whole number", view->set->data[items->field].name);
        return et_remedy(error, "save ids as integers or text");
    }
    if (!is_added)
        return et_fail_memory(error);
    if (items->index + i && batch->labels.at[*label - 1].key == batch->labels.at[*label].key)
        batch->labels.count = (*label)--;
    return 0;
}

static int take_labels(et_view *view, et_batch *batch, const stretch *items, et_error *error)
{
    bool is_doc = items->field == ET_FIELD_DOC;
    size_t end = items->index + items->count;
    if (!(is_doc ? et_reserve(&view->doc, end) : et_reserve(&view->group, end)))
        return et_fail_memory(error);
    uint32_t *labels = (is_doc ? view->doc.at : view->group.at) + items->index;
    bool packs = is_doc && view->set->layout == ET_LAYOUT_WINDOW && et_set_has_cells(view->set, ET_FIELD_DOC);
    for (size_t i = 0, count; i < items->count; i += count) {
        uint32_t label;
        if (find_label(view, batch, items, i, &label, error))
            return -1;
        count = count_repeats(view, items, i);
        for (size_t k = i; k < i + count; k++)
            labels[k] = label;
        /* Packed rows are padded with a doc of -1, and a document's first token follows another document. */
        size_t padding = packs && items->number[i] == -1 ? count : 0;
        if (is_doc && !padding && items->has_inputs && !follows_its_like(view, items, i))
            padding = 1;
        if (padding && !reserve_state(view))
            return et_fail_memory(error);
        if (padding)
            memset(view->state.at + items->index + i, ET_CELL_PADDING, padding);
    }
    return 0;
}

/* Numbers out of range, such as the -100 of a label, become UINT32_MAX, which stands for none. */
ET_VECTORISED
static void narrow(uint32_t *restrict out, const int64_t *restrict number, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (uint64_t)number[i] < ET_TEXT_TOKEN ? (uint32_t)number[i] : UINT32_MAX;
}

static int take_bytes(et_view *view, et_batch *batch, const stretch *items, et_error *error)
{
    (void)view, (void)error;
    narrow(((uint32_t *)batch->carried[ET_FIELD_BYTES].at) + items->index, items->number, items->count);
    return 0;
}

static int take_tokens(et_view *view, et_batch *batch, const stretch *items, et_error *error)
{
    bool wants_code = et_has_field(batch->fields, ET_FIELD_TOKEN),
         wants_text = et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT);
    if (view->slice.type != ET_STRING) {
        if (wants_code)
            narrow(((uint32_t *)batch->carried[ET_FIELD_TOKEN].at) + items->index, items->number,
                   items->count);
        if (wants_text)
            memset(((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at) + items->index, 0xff,
                   items->count * sizeof(uint32_t));
        return 0;
    }
    for (size_t i = 0; i < items->count; i++) {
        const char *text = et_slice_text(&view->slice, items->item + i);
        size_t length = strlen(text);
        if (wants_code)
            ((uint32_t *)batch->carried[ET_FIELD_TOKEN].at)[items->index + i] = et_token_code(text, length);
        if (wants_text &&
            !et_batch_add_text(batch, text, length,
                               &((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at)[items->index + i]))
            return et_fail_memory(error);
    }
    return 0;
}

static int load_masks(et_view *view, et_error *error)
{
    view->state.count = 0;
    for (et_field field = ET_FIELD_LOSS_MASK; field <= ET_FIELD_MASK; field++)
        if (walk_field(view, NULL, field, take_mask, error))
            return -1;
    return walk_field(view, NULL, ET_FIELD_POSITION_IDS, take_numbers, error);
}

int et_view_sample(et_view *view, et_error *error)
{
    const et_dataset *dataset = &view->set->data[ET_VALUES];
    const et_slice *values = dataset->is_ragged ? &view->ragged_values : &view->slice;
    if (!et_reserve(&view->sample, view->cells + 1))
        return et_fail_memory(error);
    if (!dataset->is_ragged &&
        et_dataset_read(dataset, view->at.cell, view->cells, &view->slice, &view->work, error))
        return -1;
    et_widen(view->sample.at, values->at, values->type, view->cells, 1, INFINITY);
    return load_masks(view, error);
}

static int load_values(et_view *view, et_batch *batch, et_error *error)
{
    const et_dataset *dataset = &view->set->data[ET_VALUES];
    if (dataset->is_ragged)
        return et_batch_add_values(batch, view->ragged_values.at, dataset->type, view->cells)
                   ? 0
                   : et_fail_memory(error);
    size_t most = READ_BYTES / dataset->item_size;
    for (size_t done = 0; done < view->cells; done += most) {
        size_t count = ET_MIN(most, view->cells - done);
        if (et_dataset_read(dataset, view->at.cell + done, count, &view->slice, &view->work, error))
            return -1;
        if (!et_batch_add_values(batch, view->slice.at, dataset->type, count))
            return et_fail_memory(error);
    }
    return 0;
}

/* A part may lack a column that the first part had. */
static void blank(uint32_t *column, size_t count)
{
    if (count)
        memset(column, 0xff, count * sizeof *column);
}

int et_view_load(et_view *view, et_batch *batch, et_error *error)
{
    const et_array_set *set = view->set;
    if (set->doc_name && !set->span[ET_FIELD_DOC] &&
        !et_batch_add_label(batch, set->doc_name, set->doc_name_length, &view->set_doc))
        return et_fail_memory(error);
    if (load_values(view, batch, error) || load_masks(view, error))
        return -1;
    if (et_has_field(batch->fields, ET_FIELD_TOKEN) && !set->span[ET_FIELD_TOKEN])
        blank(((uint32_t *)batch->carried[ET_FIELD_TOKEN].at), view->cells);
    if (et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT) && !set->span[ET_FIELD_TOKEN])
        blank(((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at), view->cells);
    if (et_has_field(batch->fields, ET_FIELD_BYTES) && !set->span[ET_FIELD_BYTES])
        blank(((uint32_t *)batch->carried[ET_FIELD_BYTES].at), view->cells);

    bool wants_tokens = batch->fields & (ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT));
    bool fails = walk_field(view, batch, ET_FIELD_DOC, take_labels, error) ||
                 walk_field(view, batch, ET_FIELD_DOMAIN, take_labels, error) ||
                 walk_field(view, batch, ET_FIELD_POS, take_numbers, error) ||
                 walk_field(view, batch, ET_FIELD_CONTEXT, take_numbers, error) ||
                 walk_field(view, batch, ET_FIELD_START, take_numbers, error) ||
                 (wants_tokens && walk_field(view, batch, ET_FIELD_TOKEN, take_tokens, error)) ||
                 (et_has_field(batch->fields, ET_FIELD_BYTES) &&
                  walk_field(view, batch, ET_FIELD_BYTES, take_bytes, error));
    return fails ? -1 : 0;
}
