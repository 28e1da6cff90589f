#include "formats/arrays/view.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PACKED_WIDTH = 1 << 22,
    MOST_RAGGED_ROWS = 256 /* at a time, since their size is not known until they are read */
};

static int cut_ragged(et_view *view, size_t size, size_t *rows_hint, et_error *error)
{
    const et_array_set *set = view->set;
    et_slice *values = &view->ragged_values;
    view->rows = ET_MIN(*rows_hint, set->rows - view->at.row);
    if (et_dataset_read(&set->data[ET_VALUES], view->at.row, view->rows, values, &view->work, error))
        return -1;
    if (!et_reserve(&view->lengths, view->rows))
        return et_fail_memory(error);
    memcpy(view->lengths.at, values->lengths.at, view->rows * sizeof *view->lengths.at);
    view->cells = values->count;
    size_t fitting = ET_MIN(size * view->rows / (view->cells + 1), 2 * view->rows);
    *rows_hint = ET_MAX(1, ET_MIN(fitting, MOST_RAGGED_ROWS));
    return 0;
}

/* Takes whole rows, at least one. */
static int cut_rows(et_view *view, size_t size, size_t *rows_hint, et_error *error)
{
    const et_array_set *set = view->set;
    size_t rows = set->is_flat ? *rows_hint : ET_MAX(1, size / ET_MAX(set->width, 1));
    view->rows = ET_MIN(rows, set->rows - view->at.row);
    view->cells = view->rows * set->width;
    if (!set->span[ET_FIELD_LENGTH])
        return 0;
    if (et_set_lengths(set, view->at.row, view->rows, &view->lengths, &view->slice, &view->work, error))
        return -1;
    if (set->is_flat) {
        view->cells = (size_t)view->lengths.at[0];
        for (rows = 1; rows < view->rows && view->cells + (size_t)view->lengths.at[rows] <= size; rows++)
            view->cells += (size_t)view->lengths.at[rows];
        view->rows = rows;
        *rows_hint = ET_MIN(2 * rows, size);
    }
    return 0;
}

int et_view_cut(et_view *view, et_array_set *set, et_cursor *cursor, size_t size, size_t *rows_hint,
                et_error *error)
{
    view->set = set;
    view->at = *cursor;
    view->row_width = 0;
    bool is_ragged = set->data[ET_VALUES].is_ragged;
    if ((is_ragged ? cut_ragged : cut_rows)(view, size, rows_hint, error))
        return -1;

    if (et_set_is_packed(set) && view->cells > ET_MAX(size, MOST_PACKED_WIDTH)) {
        et_fail(error, "a packed row has %zu cells, and the limit is %d", view->cells, MOST_PACKED_WIDTH);
        return et_remedy(error, "save the scores as a table: flat arrays with doc and context");
    }
    bool stays_whole = is_ragged || et_set_is_packed(set) || view->rows > 1 || view->cells <= 2 * size;
    if (cursor->column || !stays_whole) {
        view->row_width = view->cells;
        view->rows = 1;
        view->cells = ET_MIN(size, view->row_width - cursor->column);
        cursor->column = et_view_rows_ended(view) ? 0 : cursor->column + view->cells;
    }
    cursor->cell += view->cells;
    cursor->row += cursor->column ? 0 : view->rows;
    return 0;
}

/* Gives a run that et_batch_add_rows made from some of whole's cells what the cells did not state. */
static void inherit(et_strip *run, const et_strip *whole, const et_table_rows *stated)
{
    uint32_t skipped = run->first - whole->first;
    run->flags = skipped ? whole->flags & ~(ET_BEGINS_ROW | ET_BEGINS_LIST) : whole->flags;
    run->row = whole->row + skipped * whole->row_step;
    run->row_step = whole->row_step;
    if (!stated->doc)
        run->doc = whole->doc;
    if (!stated->group)
        run->group = whole->group;
    if (!stated->pos)
        run->pos = whole->pos < 0 ? whole->pos : whole->pos + skipped;
    if (!stated->context) {
        run->context = whole->context + skipped * whole->step;
        run->step = whole->step;
    }
}

int et_view_add_run(const et_view *view, et_batch *batch, et_strip run, et_error *error)
{
    const et_array_set *set = view->set;
    et_table_rows rows = {.count = run.count};
    if (et_set_has_cells(set, ET_FIELD_DOC) && run.count)
        rows.doc = view->doc.at + run.first;
    if (et_set_has_cells(set, ET_FIELD_DOMAIN) && run.count)
        rows.group = view->group.at + run.first;
    if (set->span[ET_FIELD_POS] && run.count && !(run.flags & ET_STRIP_MASKED))
        rows.pos = view->numbers[ET_FIELD_POS].at + run.first;
    if (set->span[ET_FIELD_CONTEXT] && run.count && !(run.flags & ET_STRIP_MASKED))
        rows.context = view->numbers[ET_FIELD_CONTEXT].at + run.first;
    if (!rows.doc && !rows.group && !rows.pos && !rows.context)
        return et_batch_add_strip(batch, run) ? 0 : et_fail_memory(error);

    /* et_batch_add_rows takes the batch's last cells, so the later ones are hidden from it. */
    size_t cells = batch->loss.count, first_run = batch->strips.count;
    run.row = batch->row;
    batch->loss.count = (size_t)run.first + run.count;
    int status = et_batch_add_rows(batch, &rows, error);
    batch->loss.count = cells;
    if (!status || !run.row_step)
        batch->row = run.row;
    for (size_t i = first_run; i < batch->strips.count; i++)
        inherit(&batch->strips.at[i], &run, &rows);
    return status;
}

size_t et_view_stretch_end(const et_view *view, size_t first, size_t end)
{
    if (!view->state.count)
        return end;
    const uint8_t *state = view->state.at;
    uint64_t eight = state[first] * UINT64_C(0x0101010101010101);
    size_t cell = first;
    while (cell + sizeof eight <= end && !memcmp(state + cell, &eight, sizeof eight))
        cell += sizeof eight;
    while (cell < end && state[cell] == state[first])
        cell++;
    return cell;
}

void et_view_free(void *scratch)
{
    et_view *view = scratch;
    free(view->lengths.at);
    free(view->state.at);
    for (int field = 0; field < ET_FIELDS; field++)
        free(view->numbers[field].at);
    free(view->doc.at);
    free(view->group.at);
    free(view->sample.at);
    et_slice_free(&view->ragged_values);
    et_slice_free(&view->slice);
    et_workspace_free(&view->work);
}
