/* Turning a part of a record batch into chunks. */
#ifndef ET_FORMATS_ARROW_DECODE_H
#define ET_FORMATS_ARROW_DECODE_H

#include "formats/arrow/plan.h"
#include "formats/arrow/view.h"

/* What cut leaves for decode: some whole rows, or some cells of one long list. */
typedef struct et_arrow_part {
    et_arrow_batch *batch; /* which it holds */
    et_arrow_range rows;
    et_arrow_range cells; /* counted from the list's first; empty for whole rows */
} et_arrow_part;

/* The thread's part, which lies in its piece. NULL when memory is short. */
et_arrow_part *et_arrow_part_of(et_piece *piece);

/* Decodes that part, and lets go of its batch. */
int et_arrow_decode(const et_arrow_plan *plan, et_piece *piece, const et_sink *sink, et_error *error);

#endif
