#include "scores/labels.h"

#include "io/csv_field.h"

static bool add_text_label(et_batch *batch, et_span text, bool is_untyped, uint32_t *label)
{
    int64_t number;
    if (is_untyped && et_csv_is_decimal_name(text, &number))
        return et_batch_add_number_label(batch, number, label);
    if (is_untyped)
        text = et_csv_unguard_name(text);
    return et_batch_add_label(batch, text.at, text.length, label);
}

int et_make_label(et_cells *cells, et_field field, size_t list, size_t cell, et_batch *batch, uint32_t *label,
                  et_error *error)
{
    const et_items *items = et_field_items(cells, field);
    size_t index = et_item_index(items, list, cell);
    *label = ET_NO_LABEL;
    if (items->type == ET_STRING) {
        et_span text = items->point ? et_span_trim(et_item_text(items, index)) : et_item_text(items, index);
        bool may_be_empty = field == ET_FIELD_DOC && !items->point;
        if (!text.at || (!text.length && !may_be_empty))
            return 0;
        return add_text_label(batch, text, items->point, label) ? 0 : et_fail_memory(error);
    }
    int64_t number;
    et_items_wholes(items, index, 1, &number);
    if (number == ET_NO_NUMBER)
        return 0;
    if (number == ET_NOT_WHOLE)
        return et_refuse_item(cells, field, list, cell, "a whole number or text", error);
    return et_batch_add_number_label(batch, number, label) ? 0 : et_fail_memory(error);
}

/* Returns the cell at which it stopped: end, or the first that holds no whole number. The batch has room. */
static size_t add_number_labels(const et_items *items, size_t first, size_t end, et_batch *batch)
{
    int64_t numbers[ET_RANGE_CELLS];
    for (size_t cell = first, count; cell < end; cell += count) {
        count = ET_MIN(end - cell, ET_RANGE_CELLS);
        et_items_wholes(items, cell, count, numbers);
        et_label *labels = batch->labels.at + batch->labels.count;
        size_t added = 0;
        for (; added < count && numbers[added] > ET_NOT_WHOLE; added++)
            labels[added] = (et_label){(uint64_t)numbers[added], ET_NO_LABEL};
        batch->labels.count += added;
        if (added < count)
            return cell + added;
    }
    return end;
}

int et_make_labels(et_cells *cells, et_field field, size_t first, size_t *end, et_batch *batch,
                   et_error *error)
{
    const et_items *items = et_field_items(cells, field);
    if (!et_reserve(&batch->labels, batch->labels.count + (*end - first)))
        return et_fail_memory(error);
    if (items->type != ET_STRING)
        first = add_number_labels(items, first, *end, batch);
    for (size_t cell = first; cell < *end; cell++) {
        uint32_t label;
        if (et_make_label(cells, field, 0, cell, batch, &label, error))
            return -1;
        if (label == ET_NO_LABEL)
            *end = cell;
    }
    return 0;
}
