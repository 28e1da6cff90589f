/* The cells of a table of perplexities, in either of its layouts. */
#ifndef ET_SCORES_PUBLISHED_CELLS_H
#define ET_SCORES_PUBLISHED_CELLS_H

#include "base/error.h"
#include "base/span.h"

/* What a cell's marks or its status say of its figure. Only the first two are read. */
typedef enum et_cell_mark {
    ET_UNMARKED,
    ET_MARKED_SAMPLED,
    ET_MARKED_FEWER_SEEDS, /* than the rest of its row, so that a difference would be partly between seeds */
    ET_MARKED_ESTIMATE,
    ET_MARKED_BOUND,
    ET_MARKED_FAILED,
    ET_MARKED_UNMEASURED /* by any other status */
} et_cell_mark;

typedef struct et_perplexity_row {
    char *model;
    int64_t train_length; /* 0 if not given */
    int64_t window, stride;
    double ppl; /* NaN for a cell that the source leaves out, or whose mark rules it out */
    et_cell_mark mark;
    uint64_t line;
} et_perplexity_row;

typedef ET_VECTOR(et_perplexity_row) et_perplexities;

/* The columns that a header may name. */
typedef enum et_table_column {
    ET_MODEL_COLUMN,
    ET_WINDOW_COLUMN,
    ET_STRIDE_COLUMN,
    ET_PPL_COLUMN,
    ET_TRAINING_COLUMN,
    ET_OTHER_COLUMN
} et_table_column;

extern const char *const et_table_column_names[ET_OTHER_COLUMN];

et_table_column et_table_column_named(const char *name);

typedef struct et_cell_reader {
    et_perplexities *rows;
    char point; /* the decimal mark, once a perplexity has shown it */
    et_error *error;
} et_cell_reader;

/* Whether a cell is empty, or holds a dash or a word for no figure. */
bool et_is_vacant(et_span cell);

/* Sets the row's ppl and mark. status is that of a leaderboard's CSV, or empty. */
int et_read_perplexity(et_cell_reader *reader, et_span cell, et_span status, et_perplexity_row *row);

/* A window, a stride or a training length. Only the last may be left out, which leaves length as it is. */
int et_read_tokens(const et_cell_reader *reader, et_span cell, et_table_column column, int64_t *length);

/* The row takes a copy of the model's name. */
int et_add_perplexity(const et_cell_reader *reader, et_span model, et_perplexity_row row);

#endif
