/* A table of perplexities as papers print it: a row for each model and a column for each window. */
#ifndef ET_SCORES_PUBLISHED_WIDE_H
#define ET_SCORES_PUBLISHED_WIDE_H

#include "io/source.h"
#include "scores/published/cells.h"

/* Returns 1 if it read the table, and -1 if it failed. It returns 0, and leaves the error as it was, if no
 * line near the top has windows for its headings. */
int et_read_wide_table(const et_input *input, et_perplexities *rows, et_error *error);

#endif
