/* A CSV table of published perplexities: a row for each model, window and stride. */
#ifndef ET_SCORES_PERPLEXITIES_H
#define ET_SCORES_PERPLEXITIES_H

#include "io/source.h"

typedef struct et_perplexity_row {
    char *model;
    int64_t train_length; /* 0 if not given */
    int64_t window, stride;
    double ppl; /* NaN for a cell that the source leaves out */
    uint64_t line;
} et_perplexity_row;

typedef ET_VECTOR(et_perplexity_row) et_perplexities;

/* rows starts zeroed. Free it even if this fails. */
int et_perplexities_read(const et_input *input, et_perplexities *rows, et_error *error);
void et_perplexities_free(et_perplexities *rows);

#endif
