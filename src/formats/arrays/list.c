/* The table and list layouts, where a cell's place in its row says nothing of its context. */
#include "formats/arrays/view.h"

#include <math.h>

/* Where position_ids next start again. */
static size_t document_end(const et_view *view, size_t first, size_t end)
{
    if (!view->set->span[ET_FIELD_POSITION_IDS])
        return end;
    const int64_t *ids = view->numbers[ET_FIELD_POSITION_IDS].at;
    size_t cell = first + 1;
    while (cell < end && ids[cell])
        cell++;
    return cell;
}

/* Hiding only the NaN of the first input says nothing of padding. */
static bool has_ambiguous_left(const et_view *view, const et_batch *batch, size_t first, size_t end)
{
    if (view->set->layout != ET_LAYOUT_LIST || view->at.column || view->set->span[ET_FIELD_POS] ||
        first == end || !(et_view_state(view, first) & ET_CELL_AMBIGUOUS))
        return false;
    size_t hidden_end = et_view_stretch_end(view, first, end);
    return (hidden_end < end || view->row_width) && (hidden_end > first + 1 || !isnan(batch->loss.at[first]));
}

static int add_row(const et_view *view, et_batch *batch, size_t row, size_t first, size_t end,
                   et_error *error)
{
    const et_array_set *set = view->set;
    et_strip run = et_view_row_run(view, row);
    run.row_step = set->layout == ET_LAYOUT_TABLE;
    bool begins = set->layout == ET_LAYOUT_LIST && !view->at.column;
    for (size_t cell = first, stretch_end = first; cell < end; cell += run.count) {
        if (cell == stretch_end)
            stretch_end = et_view_stretch_end(view, cell, end);
        run.first = (uint32_t)cell;
        run.count = (uint32_t)(document_end(view, cell, stretch_end) - cell);
        uint8_t state = et_view_state(view, cell);
        batch->masked += state ? run.count : 0;
        if (state & ET_CELL_PADDING || (state && set->span[ET_FIELD_POS]))
            continue;
        begins |= set->span[ET_FIELD_POSITION_IDS] && !view->numbers[ET_FIELD_POSITION_IDS].at[cell];
        run.flags = (begins ? ET_BEGINS_LIST : 0) | (state ? ET_STRIP_MASKED : 0);
        begins = false;
        batch->row = (uint32_t)(run.row_step ? cell : row);
        if (et_view_add_run(view, batch, run, error))
            return -1;
    }
    /* A list with no scores is still counted, so that the others keep their numbers. */
    run.first = (uint32_t)first;
    run.count = 0;
    run.flags = ET_BEGINS_LIST;
    batch->row = (uint32_t)row;
    return begins && !et_set_has_cells(set, ET_FIELD_DOC) ? et_view_add_run(view, batch, run, error) : 0;
}

int et_list_decode(const et_view *view, et_batch *batch, et_error *error)
{
    for (size_t row = 0, first = 0; row < view->rows; row++) {
        size_t end = first + et_view_row_cells(view, row);
        batch->row = (uint32_t)row;
        if (has_ambiguous_left(view, batch, first, end))
            return et_set_refuse_bare_mask(view->set, error);
        if (add_row(view, batch, row, first, end, error))
            return -1;
        first = end;
    }
    batch->row = (uint32_t)(view->set->layout == ET_LAYOUT_TABLE ? view->cells : et_view_rows_ended(view));
    return 0;
}
