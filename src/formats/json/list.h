/* One list on its way into a batch: scores.c adds its cells, and runs.c its runs. */
#ifndef ET_FORMATS_JSON_LIST_H
#define ET_FORMATS_JSON_LIST_H

#include "formats/json/scores.h"
#include "formats/json/server.h"

enum { ET_JSON_SUSPECT = 50 }; /* below any sentinel, in any unit, and above nearly every loss */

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

/* A masked token has its position in the text, and padding has none. */
typedef enum et_json_state { ET_JSON_SCORED, ET_JSON_MASKED, ET_JSON_PADDED } et_json_state;

/* What holds for a whole list. */
typedef struct et_json_frame {
    et_strip run;    /* the labels, and flags that the next run takes */
    bool is_placed;  /* the list's place in the text is known: */
    int64_t pos;     /* of its first cell in this piece, less one for each cell of padding since */
    int64_t context; /* likewise, in a window */
    bool is_window;
    bool has_columns; /* a label, pos or context is given for each token */
    bool has_states;  /* else every cell is scored */
} et_json_frame;

static inline const double *et_json_losses(const et_json_job *job)
{
    return job->batch->loss.at + job->batch->loss.count - job->count;
}

static inline int et_json_gather_column(et_json_job *job, int slot)
{
    return et_json_gather(job->walk, job->list, slot, job->count, &job->columns->other);
}

static inline int et_json_fail_list(et_json_job *job, const char *cause, const char *remedy)
{
    et_fail(job->walk->error, "%s", cause);
    et_remedy(job->walk->error, "%s", remedy);
    return et_json_blame(job->walk, job->list->at[ET_JSON_VALUE]);
}

int et_json_label_list(et_json_job *job, et_strip *run);

/* Gives each cell its own label if the slot is per token, else the list's. */
int et_json_read_labels(et_json_job *job, int slot, uint32_t list_label, uint32_t *labels);

/* Fills the columns' states, where any cell could be other than scored. */
int et_json_read_states(et_json_job *job, et_json_frame *list);

int et_json_add_runs(et_json_job *job);

#endif
