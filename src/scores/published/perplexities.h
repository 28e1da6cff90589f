/* A CSV table of published perplexities. It is long, with a row for each model, window and stride, or wide
 * (published/wide.h). */
#ifndef ET_SCORES_PUBLISHED_PERPLEXITIES_H
#define ET_SCORES_PUBLISHED_PERPLEXITIES_H

#include "io/source.h"
#include "scores/published/cells.h"

/* rows starts zeroed. Free it even if this fails. */
int et_perplexities_read(const et_input *input, et_perplexities *rows, et_error *error);
void et_perplexities_free(et_perplexities *rows);

#endif
