/* One piece of a set in a thread's memory: whole rows, or a part of one long row. */
#ifndef ET_FORMATS_ARRAYS_VIEW_H
#define ET_FORMATS_ARRAYS_VIEW_H

#include "formats/arrays/set.h"

/* What the masks say of a cell. 0 is scored. */
enum {
    ET_CELL_PADDING = 1,  /* the model did not see it */
    ET_CELL_UNSCORED = 2, /* it still takes up a position */
    ET_CELL_AMBIGUOUS = 4 /* hidden by a bare mask, so either */
};

/* The columns of a window row that matter. */
typedef struct et_extent {
    int64_t origin;     /* the first that is not padding */
    int64_t begin, end; /* the first score and one past the last; equal if there is none */
} et_extent;

/* A position in a set. */
typedef struct et_cursor {
    uint64_t row;
    uint64_t cell;   /* from the start of the set */
    uint64_t column; /* 0 unless a row is being read in parts */
} et_cursor;

typedef struct et_view {
    et_array_set *set;
    et_cursor at;
    size_t rows, cells;
    uint64_t row_width;  /* if this is a part of a row, the whole row's cells; else 0 */
    et_extent extent;    /* of such a row in the window layout */
    et_integers lengths; /* of each row, if the set has a length field or is ragged */

    ET_VECTOR(uint8_t) state; /* empty if nothing is masked */
    /* An item a row or a cell, as the set's span says. Doc and group are labels. */
    et_integers numbers[ET_FIELDS];
    ET_VECTOR(uint32_t) doc, group;
    uint32_t set_doc; /* the label of the set's doc_name */

    et_slice ragged_values, slice;
    et_doubles sample;
    et_workspace work;
} et_view;

/* Marks out about size cells from the cursor, and advances it. rows_hint carries what the lengths of earlier
 * rows suggest, and starts at 1. */
int et_view_cut(et_view *view, et_array_set *set, et_cursor *cursor, size_t size, size_t *rows_hint,
                et_error *error);

/* The cells that a row of the view takes up. */
static inline size_t et_view_row_cells(const et_view *view, size_t row)
{
    if (view->rows == 1)
        return view->cells;
    bool is_uneven = view->set->is_flat || view->set->data[ET_VALUES].is_ragged;
    return is_uneven ? (size_t)view->lengths.at[row] : view->set->width;
}

static inline size_t et_view_rows_ended(const et_view *view)
{
    return view->at.column + view->cells < view->row_width ? 0 : view->rows;
}

static inline uint8_t et_view_state(const et_view *view, size_t cell)
{
    return view->state.count ? view->state.at[cell] : 0;
}

/* Reads the masks and position_ids, and the scores into view->sample, for a look ahead of decoding. */
int et_view_sample(et_view *view, et_error *error);

/* Reads every field: the scores, tokens and bytes into the batch, and the rest into the view. */
int et_view_load(et_view *view, et_batch *batch, et_error *error);

/* A run with the doc and group of a row, where they are the same for all its cells. */
static inline et_strip et_view_row_run(const et_view *view, size_t row)
{
    const et_array_set *set = view->set;
    et_strip run = {.pos = ET_POS_NEXT, .doc = ET_NO_LABEL, .group = ET_NO_LABEL};
    et_span doc = set->span[ET_FIELD_DOC], group = set->span[ET_FIELD_DOMAIN];
    if (doc == ET_PER_ROW || doc == ET_PER_SET)
        run.doc = view->doc.at[doc == ET_PER_ROW ? row : 0];
    else if (set->doc_name && !doc)
        run.doc = view->set_doc;
    if (group == ET_PER_ROW || group == ET_PER_SET)
        run.group = view->group.at[group == ET_PER_ROW ? row : 0];
    return run;
}

/* Adds a run over cells of the view, split and overruled by any fields that each cell has. */
int et_view_add_run(const et_view *view, et_batch *batch, et_strip run, et_error *error);

/* Where the stretch of cells that are masked like the one at first ends. */
size_t et_view_stretch_end(const et_view *view, size_t first, size_t end);

void et_view_free(void *scratch);

/* The layouts. */

/* Adds the runs of a loaded view. */
int et_list_decode(const et_view *view, et_batch *batch, et_error *error);
int et_window_decode(const et_view *view, et_batch *batch, et_error *error);

/* Looks at the first rows to see how columns count. */
int et_window_survey(et_array_set *set, et_view *view, et_error *error);

/* Finds the extent of a long row from its two ends, given a view of its first part. */
int et_window_measure(et_view *view, et_extent *extent, et_error *error);

#endif
