/* Where the text lies in each row of a padded table, as a first read of it has shown. See scores/pads.h. */
#ifndef ET_SCORES_EXTENTS_H
#define ET_SCORES_EXTENTS_H

#include "base/index.h"

#include <stdlib.h>

/* These are positions, as the file states them. A row of nothing but padding has an end of 0. */
typedef struct et_text_extent {
    int64_t row_first, first, end;
} et_text_extent;

/* Starts zeroed. */
typedef struct et_text_extents {
    bool are_known;
    et_index rows;
    ET_VECTOR(et_text_extent) list;
} et_text_extents;

static inline void et_forget_text_extents(et_text_extents *extents)
{
    et_index_free(&extents->rows);
    free(extents->list.at);
    *extents = (et_text_extents){0};
}

#endif
