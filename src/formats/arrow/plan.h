/* Offering a file's columns to the request, and keeping those that it chooses. */
#ifndef ET_FORMATS_ARROW_PLAN_H
#define ET_FORMATS_ARROW_PLAN_H

#include "formats/arrow/stream.h"

/* A lane is a column on its way into a slot. The first is the lead's. */
typedef struct et_arrow_plan {
    et_arrow_file file;
    et_arrow_columns all;
    bool needs_whole_lists;

    size_t lane_count;
    et_arrow_column columns[ET_SLOTS];
    struct et_arrow_lane {
        size_t slot;
        et_slot chosen;
    } lanes[ET_SLOTS];
} et_arrow_plan;

/* The plan starts zeroed but for its file. The caller frees plan->all, even after a failure. */
int et_arrow_make_plan(et_arrow_plan *plan, et_offer *offer, et_error *error);

#endif
