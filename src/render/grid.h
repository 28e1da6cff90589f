/* A table as people see it: the visible columns, with rounded numbers, as visible text. */
#ifndef ET_RENDER_GRID_H
#define ET_RENDER_GRID_H

#include "base/output.h"
#include "result/model.h"

typedef struct et_grid_column {
    const char *label;
    size_t source; /* the table's column */
    et_kind kind;  /* for an interval, that of its ends */
    bool is_interval;
    size_t width; /* in terminal columns, of the label and cells as et_grid_fit wraps them */
    size_t natural_width, least_width;
} et_grid_column;

typedef struct et_grid {
    const et_table *table;
    bool is_record;   /* a row for each of the table's columns, label then value, and no header */
    size_t key_count; /* leading columns that several rows share, and that are empty where they repeat */
    size_t row_count;
    ET_VECTOR(et_grid_column) columns;
    ET_VECTOR(size_t) cells; /* offsets in text, by rows */
    et_output text;
} et_grid;

/* False when memory is short. The grid must be freed either way. */
bool et_grid_build(et_grid *grid, const et_table *table);
void et_grid_free(et_grid *grid);

/* NULL for a null. */
const char *et_grid_cell(const et_grid *grid, size_t row, size_t column);
/* Whether the row's first column is a key that differs from the row above. */
bool et_grid_starts_key(const et_grid *grid, size_t row);

/* A table too wide for the page is shown as several panels. Each has the table's leading columns, as many as
 * repeated, and then those from first up to end. */
typedef struct et_panel {
    size_t repeated, first, end;
} et_panel;

/* Moves panel, which starts zeroed, on to the next columns that fit in width with gap between them, and sets
 * their widths. False when none are left. */
bool et_grid_fit(et_grid *grid, et_panel *panel, size_t width, size_t gap);
/* The column after this one in the panel, or panel->end. The first is column 0. */
size_t et_panel_next(const et_panel *panel, size_t column);

#endif
