/* Says which tokens a list's cells score: their document, group, positions and contexts, less any masked. */
#include "core/text.h"
#include "read/json/list.h"

#define SUSPECT_NATS 50 /* below any sentinel, in any unit */

/* A masked token has its position in the text, and padding has none. */
typedef enum cell_state { SCORED, MASKED, PADDING } cell_state;

/* What holds for a whole list. */
typedef struct frame {
    et_run run;      /* the labels, and flags that the next run takes */
    bool is_placed;  /* the list's place in the text is known: */
    int64_t pos;     /* of its first cell in this piece, less one for each cell of padding since */
    int64_t context; /* likewise, in a window */
    bool is_window;
    bool has_columns; /* a label, pos or context is given for each token */
    bool has_states;  /* else every cell is scored */
} frame;

static const double *cells_of(const et_json_job *job)
{
    return job->batch->loss.at + job->batch->loss.count - job->count;
}

static int gather(et_json_job *job, int slot)
{
    return et_json_gather(job->walk, job->list, slot, job->count, &job->columns->other);
}

static int read_integer(et_json_job *job, int slot, const et_json_node *node, size_t index, int64_t *value)
{
    if (et_json_integer(job->walk->tree, node, value))
        return 0;
    const et_json_node *near =
        index < job->count ? job->columns->values.at[index] : job->list->at[ET_JSON_VALUE];
    return et_json_fail_slot(job->walk, slot, node, near, "a whole number");
}

/* Labels */

static int make_label(et_json_job *job, int slot, const et_json_node *node, const et_json_node *near,
                      uint32_t *label)
{
    *label = ET_NO_LABEL;
    if (slot == ET_FIELD_GROUP && et_json_is_absent(node))
        return 0;
    if (et_json_is_absent(node) || et_json_is_container(node))
        return et_json_fail_slot(job->walk, slot, node, near, "a number or text");
    int64_t number;
    if (node->kind == ET_JSON_NUMBER && et_json_integer(job->walk->tree, node, &number))
        return et_batch_add_number_label(job->batch, number, label) ? 0 : et_fail_memory(job->walk->error);
    et_json_string text = et_json_text(job->walk->tree, node);
    return et_batch_add_label(job->batch, text.at, text.length, label) ? 0 : et_fail_memory(job->walk->error);
}

static bool is_same_label(const et_json_tree *tree, const et_json_node *a, const et_json_node *b)
{
    if (et_json_is(a, ET_JSON_STRING) && et_json_is(b, ET_JSON_STRING))
        return et_json_same(et_json_raw(tree, a), et_json_raw(tree, b));
    /* Larger ids may differ in digits that a double drops. */
    return et_json_is(a, ET_JSON_NUMBER) && et_json_is(b, ET_JSON_NUMBER) && a->number == b->number &&
           fabs(a->number) < 0x1p53;
}

static int read_labels(et_json_job *job, int slot, uint32_t list_label, uint32_t *labels)
{
    bool is_per_token = et_json_is_per_token(job->walk->plan, slot);
    if (is_per_token && gather(job, slot))
        return -1;
    const et_json_node *const *nodes = job->columns->other.at;
    for (size_t i = 0; i < job->count; i++) {
        if (!is_per_token)
            labels[i] = list_label;
        else if (i && is_same_label(job->walk->tree, nodes[i - 1], nodes[i]))
            labels[i] = labels[i - 1];
        else if (make_label(job, slot, nodes[i], job->columns->values.at[i], &labels[i]))
            return -1;
    }
    return 0;
}

/* One request's later choices are documents of their own: "id#1", "id#2"... */
static int label_choice(et_json_job *job, uint32_t *label)
{
    const et_json_plan *plan = job->walk->plan;
    unsigned doc_axes = plan->key_axis ? plan->key_axis + 1 : plan->paths[ET_FIELD_DOC].axes;
    int64_t index = et_json_count(job->walk, job->list, ET_JSON_CHOICE_INDEX);
    index = index < 0 ? (int64_t)job->list->rank : index;
    if (!plan->server || doc_axes == plan->token_axis || job->list->siblings == 1 || !index)
        return 0;
    et_json_string id = et_json_text(job->walk->tree, job->list->at[ET_FIELD_DOC]);
    char text[2 * ET_NAME_SIZE];
    et_format_into(text, sizeof text, "%.*s#%lld", (int)ET_MIN(id.length, sizeof text - 32), id.at,
                   (long long)index);
    return et_batch_add_label(job->batch, text, strlen(text), label) ? 0 : et_fail_memory(job->walk->error);
}

static bool is_per_list(const et_json_plan *plan, int slot)
{
    return et_json_reads(plan, slot) && !et_json_is_per_token(plan, slot);
}

static int label_list(et_json_job *job, et_run *run)
{
    const et_json_plan *plan = job->walk->plan;
    const et_json_node *const *at = job->list->at;
    run->doc = run->group = ET_NO_LABEL;
    if (is_per_list(plan, ET_FIELD_GROUP) &&
        make_label(job, ET_FIELD_GROUP, at[ET_FIELD_GROUP], at[ET_JSON_VALUE], &run->group))
        return -1;
    if (plan->has_fingerprints) {
        const et_json_slice *slice = job->walk->slice;
        uint64_t digest = slice->has_digest ? slice->digest : job->digest;
        return et_batch_add_fingerprint(job->batch, digest, &run->doc) ? 0 : et_fail_memory(job->walk->error);
    }
    if (!plan->key_axis && !is_per_list(plan, ET_FIELD_DOC))
        return 0;
    return make_label(job, ET_FIELD_DOC, at[ET_FIELD_DOC], at[ET_JSON_VALUE], &run->doc) ||
                   label_choice(job, &run->doc)
               ? -1
               : 0;
}

/* Positions */

static int fail_list(et_json_job *job, const char *cause, const char *remedy)
{
    et_fail(job->walk->error, "%s", cause);
    et_remedy(job->walk->error, "%s", remedy);
    return et_json_blame(job->walk, job->list->at[ET_JSON_VALUE]);
}

static int place_list(et_json_job *job, frame *list)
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
        return fail_list(job, "the list starts before position 0 or ends past the limit of 4000000000",
                         "if start holds something else, add start=none");
    return 0;
}

static int read_integers(et_json_job *job, int slot, int64_t *numbers)
{
    if (gather(job, slot))
        return -1;
    const et_json_node *const *nodes = job->columns->other.at;
    const double *cells = cells_of(job);
    for (size_t i = 0; i < job->count; i++) {
        numbers[i] = 0;
        bool is_unscored = slot == ET_FIELD_CONTEXT && et_json_is_absent(nodes[i]) && isnan(cells[i]);
        if (!is_unscored && read_integer(job, slot, nodes[i], i, &numbers[i]))
            return -1;
    }
    return 0;
}

static int read_columns(et_json_job *job, frame *list)
{
    const et_json_plan *plan = job->walk->plan;
    et_json_columns *columns = job->columns;
    bool has_pos = et_json_reads(plan, ET_FIELD_POS), has_context = et_json_reads(plan, ET_FIELD_CONTEXT);
    list->has_columns = has_pos || has_context || et_json_is_per_token(plan, ET_FIELD_DOC) ||
                        et_json_is_per_token(plan, ET_FIELD_GROUP);
    if (!list->has_columns)
        return 0;
    if (!et_reserve(&columns->pos, job->count) || !et_reserve(&columns->context, job->count) ||
        !et_reserve(&columns->doc, job->count) || !et_reserve(&columns->group, job->count))
        return et_fail_memory(job->walk->error);
    if (read_labels(job, ET_FIELD_DOC, list->run.doc, columns->doc.at) ||
        read_labels(job, ET_FIELD_GROUP, list->run.group, columns->group.at) ||
        (has_pos && read_integers(job, ET_FIELD_POS, columns->pos.at)))
        return -1;
    return has_context ? read_integers(job, ET_FIELD_CONTEXT, columns->context.at) : 0;
}

/* Masks */

static int is_hidden(et_json_job *job, int slot, const et_json_node *node)
{
    if (!node || (node->kind == ET_JSON_BOOLEAN))
        return node && node->number == 0;
    int64_t value;
    if (et_json_integer(job->walk->tree, node, &value) && (value == 0 || value == 1))
        return !value;
    return et_json_fail_slot(job->walk, slot, node, node, "0 or 1");
}

/* Sets how the cells that a bare mask hides at the left are to be taken. */
static int settle_left(et_json_job *job, size_t hidden, cell_state *state)
{
    const et_json_plan *plan = job->walk->plan;
    bool is_only_input = hidden == 1 && isnan(cells_of(job)[0]);
    bool numbers_cells =
        plan->token_axis && !et_json_is_per_token(plan, ET_FIELD_DOC) && !et_json_reads(plan, ET_FIELD_POS);
    if (!numbers_cells || is_only_input)
        return 0;
    if (plan->keys->left == ET_LEFT_PADDING)
        *state = PADDING;
    if (plan->keys->left || job->list->from || hidden == job->list->total)
        return 0;
    return fail_list(job, "the mask hides the left of this list, which could be padding or context",
                     "add left=padding or left=context");
}

static int apply_mask(et_json_job *job, int slot)
{
    if (gather(job, slot))
        return -1;
    char *states = job->columns->states.at;
    cell_state state = slot == ET_FIELD_ATTENTION_MASK ? PADDING : MASKED, left_state = state;
    size_t left = 0;
    for (size_t i = 0; i < job->count; i++) {
        int hidden = is_hidden(job, slot, job->columns->other.at[i]);
        if (hidden < 0)
            return -1;
        left += hidden && left == i;
        states[i] = (char)ET_MAX(states[i], (int)(hidden ? state : SCORED));
    }
    if (left && slot == ET_FIELD_MASK && settle_left(job, left, &left_state))
        return -1;
    if (left_state != PADDING)
        return 0;
    /* A mask over the inputs has one more item, and the score of the first real token is made from padding.
     */
    const et_json_node *mask = job->list->at[slot];
    if (!job->list->from && et_json_is(mask, ET_JSON_ARRAY) && mask->count == job->list->total + 1 &&
        is_hidden(job, slot, et_json_first(mask)) == 1)
        left = ET_MIN(left + 1, job->count);
    memset(states, PADDING, left);
    return 0;
}

/* In a window or a response, nulls before the scores are context. A window's nulls after them are padding. */
static int hide_nulls(et_json_job *job, const frame *list)
{
    char *states = job->columns->states.at;
    const double *cells = cells_of(job);
    size_t first = 0, end = job->count;
    while (first < end && states[first] == PADDING)
        first++;
    if (first < end && !list->context && list->is_window && !isnan(cells[first]))
        return fail_list(job,
                         "the first list starts with a null but this one does not, so start is ambiguous",
                         "give every window a null for its first input, or none");
    if (first < end && !list->pos)
        states[first++] = MASKED; /* whatever stands in for the score of the first input */
    for (; !job->list->from && first < end && isnan(cells[first]); first++)
        states[first] = MASKED;
    for (; list->is_window && job->list->to == job->list->total && end > first && isnan(cells[end - 1]);
         end--)
        states[end - 1] = PADDING;
    return 0;
}

/* Masked tokens get no run, so the runs after them must state their positions. */
static int place_masked_list(et_json_job *job, frame *list)
{
    const et_json_plan *plan = job->walk->plan;
    const char *states = job->columns->states.at;
    bool has_mask = et_json_reads(plan, ET_FIELD_LOSS_MASK) || et_json_reads(plan, ET_FIELD_MASK);
    if (!has_mask || et_json_reads(plan, ET_FIELD_POS))
        return 0;
    if (!plan->lists_are_docs || plan->keys->rows == ET_ROWS_STREAM)
        return memchr(states, MASKED, job->count)
                   ? fail_list(job, "some tokens are masked, and nothing gives the positions of the others",
                               "add a pos for each token, or write one list for each document")
                   : 0;
    size_t first = 0;
    while (first + 1 < job->count && states[first] == PADDING)
        first++;
    bool starts_with_null = job->list->from ? plan->starts_with_null : isnan(cells_of(job)[first]);
    if (job->list->to < job->list->total && starts_with_null != plan->starts_with_null)
        return fail_list(job, "only one of this list and the file's first starts with a null",
                         "give every list a null for its first input, or none");
    list->is_placed = true;
    list->pos = list->context = (int64_t)job->list->from + !starts_with_null;
    return 0;
}

static int refuse_packing(et_json_job *job)
{
    if (gather(job, ET_FIELD_POSITION_IDS))
        return -1;
    int64_t previous = 0, id;
    for (size_t i = 0; i < job->count; i++) {
        if (job->columns->states.at[i] || !et_json_integer(job->walk->tree, job->columns->other.at[i], &id))
            continue;
        if (id < previous)
            return fail_list(
                job, "position_ids start again inside this list, so it packs several documents",
                "write a list for each document, or a doc for each token and add position_ids=none");
        previous = id;
    }
    return 0;
}

static int read_states(et_json_job *job, frame *list)
{
    static const int masks[] = {ET_FIELD_ATTENTION_MASK, ET_FIELD_LOSS_MASK, ET_FIELD_MASK};
    const et_json_plan *plan = job->walk->plan;
    list->has_states = list->is_placed || et_json_reads(plan, ET_FIELD_POSITION_IDS);
    for (size_t i = 0; i < ET_LENGTH(masks); i++)
        list->has_states = list->has_states || et_json_reads(plan, masks[i]);
    if (!list->has_states || !job->count)
        return 0;
    if (!et_reserve(&job->columns->states, job->count))
        return et_fail_memory(job->walk->error);
    memset(job->columns->states.at, SCORED, job->count);
    for (size_t i = 0; i < ET_LENGTH(masks); i++)
        if (et_json_reads(plan, masks[i]) && apply_mask(job, masks[i]))
            return -1;
    if (list->is_placed ? hide_nulls(job, list) : place_masked_list(job, list))
        return -1;
    /* The list's later pieces are numbered without sight of its start. */
    if (list->is_placed && !job->list->from && job->list->to < job->list->total &&
        job->columns->states.at[0] == PADDING)
        return fail_list(job, "this list is too long to be numbered past the padding on its left",
                         "write it without the padding");
    return et_json_reads(plan, ET_FIELD_POSITION_IDS) ? refuse_packing(job) : 0;
}

/* Runs */

static uint32_t row_of(et_json_job *job, const et_json_node *node)
{
    return (uint32_t)et_json_line_at(job->lines, job->walk->tree->text + node->at);
}

static int add_column_runs(et_json_job *job, const frame *list, size_t from, size_t to)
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

static int add_plain_run(et_json_job *job, const frame *list, size_t from, size_t to)
{
    et_run run = list->run;
    run.pos = list->is_placed && from < to ? list->pos + (int64_t)from : ET_POS_NEXT;
    run.context = list->is_window ? (uint32_t)(list->context + (int64_t)from) : 0;
    run.first = (uint32_t)(job->batch->loss.count - job->count + from);
    run.count = (uint32_t)(to - from);
    run.step = 1;
    job->batch->row = row_of(job, job->list->at[ET_JSON_VALUE]);
    return et_batch_add_run(job->batch, run) ? 0 : et_fail_memory(job->walk->error);
}

static int add_stretch(et_json_job *job, frame *list, size_t from, size_t to)
{
    et_batch *batch = job->batch;
    size_t first_run = batch->runs.count, first_cell = batch->loss.count - job->count;
    if (list->has_columns ? add_column_runs(job, list, from, to) : add_plain_run(job, list, from, to))
        return -1;
    for (et_run *run = batch->runs.at + first_run; run < batch->runs.at + batch->runs.count; run++) {
        const et_json_node *const *values = job->columns->values.at + (run->first - first_cell);
        run->row = row_of(job, values[0]);
        run->row_step = row_of(job, values[run->count - 1]) - run->row == run->count - 1;
        run->flags = list->run.flags;
        list->run.flags = 0;
    }
    return 0;
}

/* Whether a message about a value must get its line from a run of its own, not from its place in a longer. */
static bool isolates_unusual(const et_json_job *job, const frame *list)
{
    if (!job->batch->has_unusual || !job->count)
        return false;
    const et_json_node *first = job->columns->values.at[0], *last = job->columns->values.at[job->count - 1];
    return job->list->from || list->has_states || list->has_columns ||
           memchr(job->walk->tree->text + first->at, '\n', last->at - first->at);
}

static size_t stretch_end(const et_json_job *job, const frame *list, size_t from, bool isolates)
{
    const char *states = job->columns->states.at;
    const double *cells = cells_of(job);
    if (!list->has_states && !isolates)
        return job->count;
    isolates = isolates && !(list->has_states && states[from]);
    size_t end = from;
    for (; end < job->count && (!list->has_states || states[end] == states[from]); end++)
        if (isolates && !(cells[end] >= 0 && cells[end] < SUSPECT_NATS))
            return end + (end == from);
    return end;
}

int et_json_add_runs(et_json_job *job)
{
    const et_json_plan *plan = job->walk->plan;
    frame list = {.run.flags = plan->lists_are_docs && !job->list->from ? ET_BEGINS_LIST : 0};
    if (label_list(job, &list.run) || place_list(job, &list) || read_columns(job, &list) ||
        read_states(job, &list))
        return -1;
    bool isolates = isolates_unusual(job, &list);
    for (size_t from = 0, to; from < job->count; from = to) {
        to = stretch_end(job, &list, from, isolates);
        cell_state state = list.has_states ? (cell_state)job->columns->states.at[from] : SCORED;
        if (state == SCORED) {
            if (add_stretch(job, &list, from, to))
                return -1;
            continue;
        }
        bool has_first_input = state == MASKED && list.is_placed && list.context + (int64_t)from == 0;
        job->batch->masked += to - from - has_first_input;
        list.pos -= state == PADDING ? (int64_t)(to - from) : 0;
        list.context -= state == PADDING ? (int64_t)(to - from) : 0;
    }
    /* A list without scores is a document all the same, or those after it would be numbered wrongly. */
    return list.run.flags ? add_plain_run(job, &list, 0, 0) : 0;
}
