/* Says which tokens a list's cells score: their document, group, positions and contexts, less any masked. */
#include "formats/json/list.h"

static int read_integer(et_json_job *job, int slot, const et_json_node *node, size_t index, int64_t *value)
{
    if (et_json_integer(job->walk->tree, node, value))
        return 0;
    const et_json_node *near =
        index < job->count ? job->columns->values.at[index] : job->list->at[ET_JSON_VALUE];
    return et_json_fail_slot(job->walk, slot, node, near, "a whole number");
}

static int place_list(et_json_job *job, et_json_frame *list)
{
    const et_json_plan *plan = job->walk->plan;
    int64_t from = (int64_t)job->list->from, start = job->extent.first_pos;
    list->is_window = et_json_reads(plan, ET_FIELD_START);
    list->is_placed = list->is_window || plan->server;
    if (list->is_window && read_integer(job, ET_FIELD_START, job->list->at[ET_FIELD_START], SIZE_MAX, &start))
        return -1;
    /* A window's first cell has context 1, unless the windows keep a null for their first input. */
    list->context = from + (list->is_window && !plan->starts_with_null);
    list->pos = start + list->context;
    int64_t count = (int64_t)job->count;
    if (list->is_placed &&
        (start < 0 || list->pos + count > ET_MOST_POS || list->context + count > ET_MOST_CONTEXT))
        return et_json_fail_list(job,
                                 "the list starts before position 0 or ends past the limit of 4000000000",
                                 "if start holds something else, add start=none");
    return 0;
}

static int read_integers(et_json_job *job, int slot, int64_t *numbers)
{
    if (et_json_gather_column(job, slot))
        return -1;
    const et_json_node *const *nodes = job->columns->other.at;
    const double *cells = et_json_losses(job);
    for (size_t i = 0; i < job->count; i++) {
        numbers[i] = 0;
        bool is_unscored = slot == ET_FIELD_CONTEXT && et_json_is_absent(nodes[i]) && isnan(cells[i]);
        if (!is_unscored && read_integer(job, slot, nodes[i], i, &numbers[i]))
            return -1;
    }
    return 0;
}

static int read_columns(et_json_job *job, et_json_frame *list)
{
    const et_json_plan *plan = job->walk->plan;
    et_json_columns *columns = job->columns;
    bool has_pos = et_json_reads(plan, ET_FIELD_POS), has_context = et_json_reads(plan, ET_FIELD_CONTEXT);
    list->has_columns = has_pos || has_context || et_json_is_per_token(plan, ET_FIELD_DOC) ||
                        et_json_is_per_token(plan, ET_FIELD_DOMAIN);
    if (!list->has_columns)
        return 0;
    if (!et_reserve(&columns->pos, job->count) || !et_reserve(&columns->context, job->count) ||
        !et_reserve(&columns->doc, job->count) || !et_reserve(&columns->group, job->count))
        return et_fail_memory(job->walk->error);
    if (et_json_read_labels(job, ET_FIELD_DOC, list->run.doc, columns->doc.at) ||
        et_json_read_labels(job, ET_FIELD_DOMAIN, list->run.domain, columns->group.at) ||
        (has_pos && read_integers(job, ET_FIELD_POS, columns->pos.at)))
        return -1;
    return has_context ? read_integers(job, ET_FIELD_CONTEXT, columns->context.at) : 0;
}

static uint32_t row_of(et_json_job *job, const et_json_node *node)
{
    return (uint32_t)et_json_line_at(job->lines, job->walk->tree->text + node->at);
}

static int add_column_runs(et_json_job *job, const et_json_frame *list, size_t from, size_t to)
{
    const et_json_plan *plan = job->walk->plan;
    et_json_columns *columns = job->columns;
    bool has_pos = et_json_reads(plan, ET_FIELD_POS), has_context = et_json_reads(plan, ET_FIELD_CONTEXT);
    for (size_t i = from; list->is_placed && i < to; i++) {
        columns->pos.at[i] = has_pos ? columns->pos.at[i] : list->pos + (int64_t)i;
        columns->context.at[i] = has_context ? columns->context.at[i] : list->context + (int64_t)i;
    }
    et_table_rows rows = {to - from, columns->doc.at + from, columns->group.at + from,
                          has_pos || list->is_placed ? columns->pos.at + from : NULL,
                          has_context || list->is_window ? columns->context.at + from : NULL};
    /* et_batch_add_rows takes the last cells, so those after this stretch are hidden from it. */
    et_batch *batch = job->batch;
    batch->row = 0;
    batch->loss.count -= job->count - to;
    int status = et_batch_add_rows(batch, &rows, job->walk->error);
    batch->loss.count += job->count - to;
    return status ? et_json_blame(job->walk, columns->values.at[ET_MIN(from + batch->row, to - 1)]) : 0;
}

static int add_plain_run(et_json_job *job, const et_json_frame *list, size_t from, size_t to)
{
    et_strip run = list->run;
    run.pos = list->is_placed && from < to ? list->pos + (int64_t)from : ET_POS_NEXT;
    run.context = list->is_window ? (uint32_t)(list->context + (int64_t)from) : 0;
    run.first = (uint32_t)(job->batch->loss.count - job->count + from);
    run.count = (uint32_t)(to - from);
    run.step = 1;
    job->batch->row = row_of(job, job->list->at[ET_JSON_VALUE]);
    return et_batch_add_strip(job->batch, run) ? 0 : et_fail_memory(job->walk->error);
}

static int add_empty_run(et_json_job *job, et_json_frame *list)
{
    int status = add_plain_run(job, list, 0, 0);
    list->run.flags = 0;
    return status;
}

static int add_stretch(et_json_job *job, et_json_frame *list, size_t from, size_t to)
{
    et_batch *batch = job->batch;
    size_t first_run = batch->strips.count, first_cell = batch->loss.count - job->count;
    if (list->has_columns ? add_column_runs(job, list, from, to) : add_plain_run(job, list, from, to))
        return -1;
    for (et_strip *run = batch->strips.at + first_run; run < batch->strips.at + batch->strips.count; run++) {
        const et_json_node *const *values = job->columns->values.at + (run->first - first_cell);
        run->row = row_of(job, values[0]);
        run->row_step = row_of(job, values[run->count - 1]) - run->row == run->count - 1;
        run->flags = list->run.flags;
        list->run.flags = 0;
    }
    return 0;
}

/* Whether a message about a value must get its line from a run of its own, not from its place in a longer. */
static bool isolates_unusual(const et_json_job *job, const et_json_frame *list)
{
    if (!job->batch->unusual_end || !job->count)
        return false;
    const et_json_node *first = job->columns->values.at[0], *last = job->columns->values.at[job->count - 1];
    return job->list->from || list->has_states || list->has_columns ||
           memchr(job->walk->tree->text + first->at, '\n', last->at - first->at);
}

static size_t stretch_end(const et_json_job *job, const et_json_frame *list, size_t from, bool isolates)
{
    const char *states = job->columns->states.at;
    const double *cells = et_json_losses(job);
    if (!list->has_states && !isolates)
        return job->count;
    isolates = isolates && !(list->has_states && states[from]);
    size_t end = from;
    for (; end < job->count && (!list->has_states || states[end] == states[from]); end++)
        if (isolates && !(cells[end] >= 0 && cells[end] < ET_JSON_SUSPECT))
            return end + (end == from);
    return end;
}

static int add_scored(et_json_job *job, et_json_frame *list, size_t from, size_t to)
{
    /* A null that follows masked cells must not pass for the list's unscored first token. */
    bool is_late_null =
        list->is_placed && from && list->pos + (int64_t)from && isnan(et_json_losses(job)[from]);
    if (is_late_null && list->run.flags && add_empty_run(job, list))
        return -1;
    return add_stretch(job, list, from, to);
}

static void pass_unscored(et_json_job *job, et_json_frame *list, size_t from, size_t to)
{
    bool is_padding = job->columns->states.at[from] == ET_JSON_PADDED;
    bool has_first_input = !is_padding && list->is_placed && list->context + (int64_t)from == 0;
    job->batch->masked += to - from - has_first_input;
    list->pos -= is_padding ? (int64_t)(to - from) : 0;
    list->context -= is_padding ? (int64_t)(to - from) : 0;
}

int et_json_add_runs(et_json_job *job)
{
    const et_json_plan *plan = job->walk->plan;
    et_json_frame list = {.run.flags = plan->lists_are_docs && !job->list->from ? ET_BEGINS_LIST : 0};
    if (et_json_label_list(job, &list.run))
        return -1;
    if (job->count && (place_list(job, &list) || read_columns(job, &list) || et_json_read_states(job, &list)))
        return -1;
    bool isolates = isolates_unusual(job, &list);
    for (size_t from = 0, to; from < job->count; from = to) {
        to = stretch_end(job, &list, from, isolates);
        if (list.has_states && job->columns->states.at[from] != ET_JSON_SCORED)
            pass_unscored(job, &list, from, to);
        else if (add_scored(job, &list, from, to))
            return -1;
    }
    /* A list without scores is a document all the same, or those after it would be numbered wrongly. */
    return list.run.flags ? add_empty_run(job, &list) : 0;
}
