/* The window layout: a row is a forward pass, and a cell's context is its distance from the row's first real
 * cell. Each document of a packed row counts as a row of its own. */
#include "formats/arrays/view.h"

#include <math.h>

enum {
    SUSPECT_ZEROS = 8,
    SAMPLE_CELLS = 1 << 13,
    CONVINCING_ROWS = 256 /* that start with one NaN; the later rows are checked as they are decoded */
};

#define NOT_FOUND INT64_MAX
#define NO_EXTENT ((et_extent){NOT_FOUND, NOT_FOUND, NOT_FOUND})

/* Some cells of one row. A column plus `base` is a cell of the view. */
typedef struct row_part {
    const et_view *view;
    const double *loss;
    int64_t base;
    int64_t from, to; /* columns */
} row_part;

static uint8_t state_at(const row_part *part, int64_t column)
{
    return et_view_state(part->view, (size_t)(part->base + column));
}

static double loss_at(const row_part *part, int64_t column)
{
    return part->loss[part->base + column];
}

static bool is_scored(const row_part *part, int64_t column)
{
    return !state_at(part, column) && !isnan(loss_at(part, column));
}

/* The row's cells in the view, less any that its length rules out. */
static row_part part_of_row(const et_view *view, const double *loss, size_t row, size_t first_cell)
{
    const et_array_set *set = view->set;
    int64_t from = (int64_t)view->at.column, cells = (int64_t)et_view_row_cells(view, row);
    row_part part = {view, loss, (int64_t)first_cell - from, from, from + cells};
    if (!set->span[ET_FIELD_LENGTH] || set->is_flat || set->data[ET_VALUES].is_ragged ||
        set->span[ET_FIELD_ATTENTION_MASK])
        return part;
    if (set->input->keys->left == ET_LEFT_PADDING)
        part.from = ET_MIN(part.to, ET_MAX(part.from, (int64_t)set->width - view->lengths.at[row]));
    else
        part.to = ET_MAX(part.from, ET_MIN(part.to, view->lengths.at[row]));
    return part;
}

static int64_t first_real(const row_part *part)
{
    int64_t column = part->from;
    while (column < part->to && state_at(part, column) & ET_CELL_PADDING)
        column++;
    return column;
}

static int refuse_zeros(const row_part *part, int64_t begin, et_error *error)
{
    int64_t end = begin;
    while (end < part->to && loss_at(part, end) == 0 && !state_at(part, end))
        end++;
    if (end - begin < SUSPECT_ZEROS)
        return 0;
    et_fail(error, "the row starts with %lld exact zeros, which look like padding or unwritten data",
            (long long)(end - begin));
    return et_remedy(error,
                     "add zeros=padding if they are left padding, zeros=padding,left=context if the model "
                     "saw those tokens, or zeros=keep if they are real scores");
}

/* Sets the extent's origin and begin, if they lie in this part and were not in an earlier one. */
static int find_start(const row_part *part, et_extent *extent, et_error *error)
{
    const et_array_set *set = part->view->set;
    const et_keys *keys = set->input->keys;
    if (extent->origin == NOT_FOUND) {
        int64_t origin = first_real(part);
        if (origin == part->to)
            return 0;
        extent->origin = origin;
        if (set->shift && origin == 0 && is_scored(part, 0)) {
            et_fail(error, "column 0 holds a score here, but is NaN in the rows before");
            return et_remedy(error, "save every row with its first token unscored, or every row without it");
        }
    }
    int64_t first = ET_MAX(part->from, extent->origin + set->shift), column = first;
    bool zeros_pad = keys->zeros == ET_ZEROS_PADDING, is_ambiguous = false;
    for (; column < part->to && (!is_scored(part, column) || (zeros_pad && loss_at(part, column) == 0));
         column++) {
        is_ambiguous |= state_at(part, column) & ET_CELL_AMBIGUOUS;
        if (is_scored(part, column) && keys->left != ET_LEFT_CONTEXT)
            extent->origin = column + 1 - set->shift;
    }
    if (column >= part->to)
        return 0;
    extent->begin = column;
    if (is_ambiguous)
        return et_set_refuse_bare_mask(set, error);
    if (set->mask_is_padding && !set->span[ET_FIELD_MASK])
        extent->origin = column - set->shift;
    return !keys->zeros && column == extent->origin + set->shift ? refuse_zeros(part, column, error) : 0;
}

static void find_end(const row_part *part, et_extent *extent)
{
    int64_t least = ET_MAX(part->from, extent->begin), column = part->to;
    while (column > least && !is_scored(part, column - 1))
        column--;
    if (column > least)
        extent->end = column;
}

/* run holds the labels, the flags of the first run, and in pos the row's start or how to find it. */
static int add_scores(const row_part *part, et_extent extent, et_strip run, et_batch *batch, et_error *error)
{
    const et_view *view = part->view;
    int64_t start = run.pos, first = ET_MIN(extent.origin, part->to) + view->set->shift;
    bool counts_on = start == ET_POS_NEXT && !view->set->span[ET_FIELD_POS];
    int64_t column = ET_MAX(part->from, counts_on ? first : extent.begin);
    int64_t end = counts_on || extent.begin == NOT_FOUND ? part->to : ET_MIN(part->to, extent.end);
    run.step = 1;
    for (int64_t stop; column < end; column = stop) {
        bool is_inside = column >= extent.begin && column < extent.end;
        stop = ET_MIN(end, is_inside ? extent.end : column < extent.begin ? extent.begin : end);
        stop =
            (int64_t)et_view_stretch_end(view, (size_t)(part->base + column), (size_t)(part->base + stop)) -
            part->base;
        uint8_t state = state_at(part, column);
        bool is_masked = state || !is_inside;
        if (is_masked && (!counts_on || state & ET_CELL_PADDING))
            continue;
        run.context = (uint32_t)(column - first + 1);
        run.pos = start < 0 ? start : start + run.context;
        run.first = (uint32_t)(part->base + column);
        run.count = (uint32_t)(stop - column);
        run.flags |= is_masked ? ET_STRIP_MASKED : 0;
        batch->masked -= is_masked ? 0 : run.count;
        if (is_masked)
            batch->loss.at[run.first] = 0; /* a NaN would pass for the document's first input */
        if (et_view_add_run(view, batch, run, error))
            return -1;
        run.flags = 0;
    }
    if (!(run.flags & ET_BEGINS_ROW))
        return 0;
    run.context = 1;
    run.pos = start < 0 ? start : start + 1;
    run.first = run.count = 0;
    return et_view_add_run(view, batch, run, error);
}

static int add_whole(const row_part *part, et_strip run, et_batch *batch, et_error *error)
{
    et_extent extent = NO_EXTENT;
    if (find_start(part, &extent, error))
        return -1;
    find_end(part, &extent);
    return add_scores(part, extent, run, batch, error);
}

static int64_t document_end(const row_part *part)
{
    const et_view *view = part->view;
    int64_t first = part->base + part->from, end = part->base + part->to, cell = first + 1;
    if (et_set_has_cells(view->set, ET_FIELD_DOC)) {
        while (cell < end && view->doc.at[cell] == view->doc.at[first])
            cell++;
        end = cell;
    }
    if (view->set->span[ET_FIELD_POSITION_IDS]) {
        const int64_t *ids = view->numbers[ET_FIELD_POSITION_IDS].at;
        for (cell = first + 1; cell < end && ids[cell] > ids[cell - 1];)
            cell++;
        end = cell;
    }
    return end - part->base;
}

/* Whether the rows' own starts place a row's first document, as when windows overlap. */
static bool places_by_row(const et_array_set *set)
{
    return set->span[ET_FIELD_START] || (set->span[ET_FIELD_DOC] && !et_set_has_cells(set, ET_FIELD_DOC)) ||
           set->is_document || set->has_stride;
}

static int add_packed(row_part row, et_strip run, et_batch *batch, et_error *error)
{
    const et_view *view = row.view;
    const et_array_set *set = view->set;
    for (bool is_first = true; (row.from = first_real(&row)) < row.to;) {
        size_t cell = (size_t)(row.base + row.from);
        int64_t id = set->span[ET_FIELD_POSITION_IDS] ? view->numbers[ET_FIELD_POSITION_IDS].at[cell] : 0;
        if (set->span[ET_FIELD_POSITION_IDS] && id < set->first_position_id) {
            row.from++;
            continue;
        }
        if (!is_first || !places_by_row(set)) {
            bool begins = set->span[ET_FIELD_POSITION_IDS] && id == set->first_position_id;
            run.pos = ET_POS_NEXT;
            run.flags = begins && run.doc == ET_NO_LABEL && !set->span[ET_FIELD_DOC] ? ET_BEGINS_LIST : 0;
            if (id > set->first_position_id && id <= ET_MOST_POS)
                run.pos = id - set->first_position_id;
        }
        row_part document = row;
        document.to = document_end(&row);
        et_strip labelled = run;
        if (et_set_has_cells(set, ET_FIELD_DOC))
            labelled.doc = view->doc.at[cell];
        if (add_whole(&document, labelled, batch, error))
            return -1;
        row.from = document.to;
        is_first = false;
    }
    return 0;
}

static int begin_row(const et_view *view, size_t row, et_strip *run, et_error *error)
{
    *run = et_view_row_run(view, row);
    run->flags = view->at.column ? 0 : ET_BEGINS_ROW;
    if (view->set->is_document && !view->at.row && !row && !view->at.column)
        run->flags |= ET_BEGINS_LIST;
    run->pos = ET_POS_IN_WINDOW;
    if (!view->set->span[ET_FIELD_START])
        return 0;
    run->pos = view->numbers[ET_FIELD_START].at[row];
    if (run->pos >= 0 && run->pos <= ET_MOST_POS - (int64_t)view->set->width)
        return 0;
    et_fail(error, "'%s' is not a whole number from 0 to %lld", view->set->data[ET_FIELD_START].name,
            (long long)(ET_MOST_POS - (int64_t)view->set->width));
    return et_remedy(error, "save the index in its document of each row's first input token");
}

/* Most rows are scores from end to end, and there is nothing to look for. */
static bool is_full(const row_part *part)
{
    return part->from < part->to && loss_at(part, part->from) > 0 && !isnan(loss_at(part, part->to - 1));
}

static int add_row(const row_part *part, size_t row, et_batch *batch, et_error *error)
{
    const et_view *view = part->view;
    et_strip run;
    if (begin_row(view, row, &run, error))
        return -1;
    if (view->row_width)
        return add_scores(part, view->extent, run, batch, error);
    return et_set_is_packed(view->set) ? add_packed(*part, run, batch, error)
                                       : add_whole(part, run, batch, error);
}

/* Builds the run in its place, since copying one costs more than the rest of a short row. */
static int add_full_row(const row_part *part, size_t row, et_batch *batch, et_error *error)
{
    if (!et_reserve(&batch->strips, batch->strips.count + 1))
        return et_fail_memory(error);
    et_strip *run = &batch->strips.at[batch->strips.count];
    if (begin_row(part->view, row, run, error))
        return -1;
    run->pos += run->pos >= 0;
    run->context = run->step = 1;
    run->first = (uint32_t)(part->base + part->from);
    run->count = (uint32_t)(part->to - part->from);
    run->row = batch->row;
    batch->strips.count++;
    batch->masked -= run->count;
    return 0;
}

int et_window_decode(const et_view *view, et_batch *batch, et_error *error)
{
    const et_array_set *set = view->set;
    bool is_plain = !view->state.count && !view->row_width && !set->shift && !et_set_is_packed(set) &&
                    !et_set_has_cells(set, ET_FIELD_DOMAIN) && !set->span[ET_FIELD_POS] &&
                    !set->span[ET_FIELD_CONTEXT];
    batch->masked += view->cells;
    for (size_t row = 0, first = 0; row < view->rows; first += et_view_row_cells(view, row++)) {
        batch->row = (uint32_t)row;
        row_part part = part_of_row(view, batch->loss.at, row, first);
        if (is_plain && is_full(&part) ? add_full_row(&part, row, batch, error)
                                       : add_row(&part, row, batch, error))
            return -1;
    }
    batch->row = (uint32_t)et_view_rows_ended(view);
    return 0;
}

/* Moves a view of a long row to the step of cells that starts at column, and reads them. */
static int sample_at(et_view *view, uint64_t column, size_t step, row_part *part, et_error *error)
{
    view->at.cell += column - view->at.column;
    view->at.column = column;
    view->cells = ET_MIN(step, view->row_width - column);
    if (et_view_sample(view, error))
        return -1;
    *part = part_of_row(view, view->sample.at, 0, 0);
    return 0;
}

int et_window_measure(et_view *view, et_extent *extent, et_error *error)
{
    et_cursor at = view->at;
    size_t cells = view->cells;
    row_part part;
    *extent = NO_EXTENT;
    for (uint64_t column = 0; extent->begin == NOT_FOUND && column < view->row_width; column += SAMPLE_CELLS)
        if (sample_at(view, column, SAMPLE_CELLS, &part, error) || find_start(&part, extent, error))
            return -1;
    for (uint64_t end = view->row_width; extent->begin != NOT_FOUND && extent->end == NOT_FOUND && end;) {
        size_t step = ET_MIN(SAMPLE_CELLS, end);
        end -= step;
        if (sample_at(view, end, step, &part, error))
            return -1;
        find_end(&part, extent);
    }
    view->at = at;
    view->cells = cells;
    return 0;
}

/* What the rows seen so far start with. */
typedef struct survey {
    uint64_t rows, lone_nans;
    uint64_t short_rows, zero_ends; /* rows that a length cuts short, and those whose last cell is then 0 */
    bool real_is_nan;               /* the first real cell, in every row */
    bool left_is_nan;               /* column 0, in every row */
    bool some_row_is_full;
} survey;

static void survey_row(et_array_set *set, const row_part *part, survey *seen)
{
    int64_t origin = first_real(part);
    if (origin == part->to)
        return;
    if (!seen->rows++ && set->span[ET_FIELD_POSITION_IDS] == ET_PER_CELL)
        set->first_position_id = part->view->numbers[ET_FIELD_POSITION_IDS].at[part->base + origin] == 1;
    seen->real_is_nan &= isnan(loss_at(part, origin)) != 0;
    seen->left_is_nan &= isnan(loss_at(part, 0)) != 0;
    if (!part->view->row_width && set->span[ET_FIELD_LENGTH] && !set->is_flat &&
        part->to < (int64_t)set->width) {
        seen->short_rows++;
        seen->zero_ends += loss_at(part, part->to - 1) == 0;
    }
    seen->some_row_is_full |= origin == 0;
    seen->lone_nans += isnan(loss_at(part, origin)) && origin + 1 < part->to && is_scored(part, origin + 1);
}

static bool is_settled(const survey *seen)
{
    return (!seen->real_is_nan && !seen->left_is_nan) || seen->lone_nans >= CONVINCING_ROWS;
}

int et_window_survey(et_array_set *set, et_view *view, et_error *error)
{
    if (set->width > ET_MOST_CONTEXT) {
        et_fail(error, "a row has %llu cells, and the limit on context is %lld",
                (unsigned long long)set->width, (long long)ET_MOST_CONTEXT);
        return et_remedy(error, "if the row is not one window, save it flat and give window=");
    }
    survey seen = {.real_is_nan = true, .left_is_nan = true};
    size_t rows_hint = 1;
    for (et_cursor cursor = {0}; cursor.row < set->rows && !is_settled(&seen);) {
        if (et_view_cut(view, set, &cursor, SAMPLE_CELLS, &rows_hint, error) || et_view_sample(view, error))
            return -1;
        for (size_t row = 0, first = 0; row < view->rows; first += et_view_row_cells(view, row++)) {
            row_part part = part_of_row(view, view->sample.at, row, first);
            survey_row(set, &part, &seen);
        }
        if (cursor.column)
            cursor = (et_cursor){cursor.row + 1, view->at.cell + view->row_width, 0};
    }
    /* Lengths that count tokens take in one cell of padding, which shows where no row is full. */
    if (seen.short_rows > 1 && seen.zero_ends == seen.short_rows && set->input->keys->zeros != ET_ZEROS_KEEP)
        set->length_excess = 1;
    set->shift =
        seen.rows && !set->has_inputs && (seen.real_is_nan || (seen.left_is_nan && seen.some_row_is_full));
    return 0;
}
