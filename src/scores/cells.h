/* One chunk while it is being given meaning, and the ways of going through its fields. */
#ifndef ET_SCORES_CELLS_H
#define ET_SCORES_CELLS_H

#include "scores/info.h"

/* What the masks say of a cell, as bits. 0 is scored. */
enum {
    ET_CELL_MASKED = 1,        /* it takes up a position */
    ET_CELL_HIDDEN = 2,        /* by a bare mask */
    ET_CELL_PADDING = 4,       /* the model did not see it */
    ET_CELL_FOLLOWS_HIDDEN = 8 /* a bare mask hides its input; this alone leaves it scored */
};

/* A thread keeps one, zeroed at first, for the memory in it. */
typedef struct et_cells {
    const et_info *info;
    const et_keys *keys;
    const struct et_loose_rules *loose_rules; /* as in et_file */
    const et_chunk *chunk;
    const double *loss;
    uint32_t fault_row; /* set by a refusal */

    ET_VECTOR(uint8_t) states;              /* empty if every cell is scored; see scores/masks.h */
    et_integers pos, context, position_ids; /* see et_load_wholes */
    et_integers starts;                     /* of each row; empty if the chunk lacks them */
} et_cells;

/* Frees what an et_cells points to, as et_piece_scratch asks. */
void et_cells_free(void *memory);

/* Turns the values of a measure that leads into losses that no rule objects to. NaN stays, for it marks a
 * cell that has no score. */
void et_make_up_losses(double *values, size_t count);

/* NULL if the chunk lacks the field. */
static inline const et_items *et_field_items(const et_cells *cells, et_field field)
{
    return cells->chunk->slots[field].extent ? &cells->chunk->slots[field] : NULL;
}

static inline bool et_is_per_cell(const et_cells *cells, et_field field)
{
    return cells->chunk->slots[field].extent >= ET_PER_CELL;
}

static inline uint8_t et_cell_state(const et_cells *cells, size_t cell)
{
    return cells->states.count ? cells->states.at[cell] : 0;
}

static inline bool et_cell_is_scored(const et_cells *cells, size_t cell)
{
    return !(et_cell_state(cells, cell) & ~ET_CELL_FOLLOWS_HIDDEN);
}

/* The line or row of a cell in a list, or of the list itself if it has no cells from there on. */
static inline uint32_t et_row_of(const et_cells *cells, size_t list, size_t cell)
{
    const et_chunk *chunk = cells->chunk;
    if (chunk->cell_rows && chunk->cell_count)
        return chunk->cell_rows[ET_MIN(cell, chunk->cell_count - 1)];
    return chunk->row + (uint32_t)(cells->info->rules.rows_are_cells ? cell : list);
}

enum { ET_RANGE_CELLS = 1024 };

/* Some consecutive cells of one list, few enough to convert on the stack. */
typedef struct et_cell_range {
    size_t list, first, count;
    size_t list_first, list_end;
} et_cell_range;

/* Moves a range, which starts zeroed, to the chunk's next cells. False at the end. */
bool et_next_range(const et_chunk *chunk, et_cell_range *range);

/* Fills wholes with a number for each cell, or leaves it empty if the chunk lacks the field. A field that is
 * given for each list counts up from there. takes_inputs picks the item before each cell's, where there is
 * one. False when memory is short. */
bool et_load_wholes(const et_cells *cells, et_field field, bool takes_inputs, et_integers *wholes);

/* Refuses a cell's item of a field for not being what is expected. Returns -1. */
int et_refuse_item(et_cells *cells, et_field field, size_t list, size_t cell, const char *expected,
                   et_error *error);

#endif
