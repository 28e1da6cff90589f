/* One list on its way into a batch: what scores.c, which adds its cells, hands to runs.c. */
#ifndef ET_READ_JSON_LIST_H
#define ET_READ_JSON_LIST_H

#include "read/json/scores.h"
#include "read/json/server.h"

typedef struct et_json_job {
    et_json_walk *walk;
    et_json_columns *columns;
    et_json_lines *lines;
    et_batch *batch;

    const et_json_list *list;
    et_json_extent extent;
    size_t count;    /* the items of the extent that the piece holds: the batch's last cells */
    uint64_t digest; /* of their tokens */
} et_json_job;

int et_json_add_runs(et_json_job *job);

#endif
