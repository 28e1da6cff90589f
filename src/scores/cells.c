#include "scores/cells.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

void et_cells_free(void *memory)
{
    et_cells *cells = memory;
    free(cells->states.at);
    free(cells->pos.at);
    free(cells->context.at);
    free(cells->position_ids.at);
    free(cells->starts.at);
}

void et_make_up_losses(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? NAN : 1;
}

bool et_next_range(const et_chunk *chunk, et_cell_range *range)
{
    bool has_begun = range->count;
    range->first += range->count;
    if (range->first == chunk->cell_count)
        return false;
    while (range->first == range->list_end) {
        range->list += has_begun;
        range->list_first = range->first;
        range->list_end += et_list_length(chunk, range->list);
        has_begun = true;
    }
    range->count = ET_MIN(ET_RANGE_CELLS, range->list_end - range->first);
    return true;
}

static void count_up(const et_chunk *chunk, const et_items *items, const et_cell_range *range,
                     int64_t *wholes)
{
    int64_t first;
    et_items_wholes(items, range->list, 1, &first);
    uint64_t before = range->first - range->list_first + (range->list ? 0 : chunk->column);
    for (size_t i = 0; i < range->count; i++)
        wholes[i] = first < 0 ? first : (int64_t)((uint64_t)first + before + i);
}

bool et_load_wholes(const et_cells *cells, et_field field, bool takes_inputs, et_integers *wholes)
{
    const et_chunk *chunk = cells->chunk;
    const et_items *items = et_field_items(cells, field);
    wholes->count = 0;
    if (!items)
        return true;
    if (!et_reserve(wholes, chunk->cell_count))
        return false;
    wholes->count = chunk->cell_count;
    size_t back = takes_inputs && items->extent == ET_PER_CELL_AND_ONE;
    for (et_cell_range range = {0}; et_next_range(chunk, &range);) {
        if (items->extent == ET_PER_LIST)
            count_up(chunk, items, &range, wholes->at + range.first);
        else
            et_items_wholes(items, et_item_index(items, range.list, range.first) - back, range.count,
                            wholes->at + range.first);
    }
    return true;
}

int et_refuse_item(et_cells *cells, et_field field, size_t list, size_t cell, const char *expected,
                   et_error *error)
{
    const et_items *items = &cells->chunk->slots[field];
    size_t index = et_item_index(items, list, cell);
    char shown[48] = "null";
    double value;
    if (items->type != ET_STRING && et_item_real(items, index, &value))
        et_format_into(shown, sizeof shown, "%.15g", value);
    else if (et_item_text(items, index).at)
        et_format_into(shown, sizeof shown, "%.*s", ET_SHOW_SPAN(et_item_text(items, index)));
    const char *key = et_field_name(field), *source = cells->info->source[field];
    cells->fault_row = et_row_of(cells, list, cell);
    et_fail(error, "'%s' in column '%s' is not %s", shown, *source ? source : key, expected);
    return et_remedy(error, "correct it, or if the column means something else, add %s=NAME or %s=none", key,
                     key);
}
