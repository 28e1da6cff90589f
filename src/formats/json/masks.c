/* Which of a list's cells are masked, padding or only context. */
#include "formats/json/list.h"

static int is_hidden(et_json_job *job, int slot, const et_json_node *node)
{
    if (!node || (node->kind == ET_JSON_BOOLEAN))
        return node && node->number == 0;
    int64_t value = 0;
    if (slot == ET_FIELD_LOSS_MASK && job->walk->plan->mask_is_labels)
        return et_json_integer(job->walk->tree, node, &value) && value == -100;
    if (et_json_integer(job->walk->tree, node, &value) && (value == 0 || value == 1))
        return !value;
    return et_json_fail_slot(job->walk, slot, node, node, "0 or 1");
}

/* Sets how the cells that a bare mask hides at the left are to be taken. */
static int settle_left(et_json_job *job, size_t hidden, et_json_state *state)
{
    const et_json_plan *plan = job->walk->plan;
    bool is_only_input = hidden == 1 && isnan(et_json_losses(job)[0]);
    bool numbers_cells =
        plan->token_axis && !et_json_is_per_token(plan, ET_FIELD_DOC) && !et_json_reads(plan, ET_FIELD_POS);
    if (!numbers_cells || is_only_input)
        return 0;
    if (plan->keys->left == ET_LEFT_PADDING)
        *state = ET_JSON_PADDED;
    if (plan->keys->left || job->list->from || hidden == job->list->total)
        return 0;
    return et_json_fail_list(job, "the mask hides the left of this list, which could be padding or context",
                             "add left=padding or left=context");
}

static int apply_mask(et_json_job *job, int slot)
{
    if (et_json_gather_column(job, slot))
        return -1;
    char *states = job->columns->states.at;
    et_json_state state = slot == ET_FIELD_ATTENTION_MASK ? ET_JSON_PADDED : ET_JSON_MASKED,
                  left_state = state;
    size_t left = 0;
    for (size_t i = 0; i < job->count; i++) {
        int hidden = is_hidden(job, slot, job->columns->other.at[i]);
        if (hidden < 0)
            return -1;
        left += hidden && left == i;
        states[i] = (char)ET_MAX(states[i], (int)(hidden ? state : ET_JSON_SCORED));
    }
    if (left && slot == ET_FIELD_MASK && settle_left(job, left, &left_state))
        return -1;
    if (left_state != ET_JSON_PADDED)
        return 0;
    /* A mask over the inputs has one more item, and the score of the first real token is made from padding.
     */
    const et_json_node *mask = job->list->at[slot];
    if (!job->list->from && et_json_is(mask, ET_JSON_ARRAY) && mask->count == job->list->total + 1 &&
        is_hidden(job, slot, et_json_first(mask)) == 1)
        left = ET_MIN(left + 1, job->count);
    memset(states, ET_JSON_PADDED, left);
    return 0;
}

/* In a window or a response, nulls before the scores are context. A window's nulls after them are padding. */
static int hide_nulls(et_json_job *job, const et_json_frame *list)
{
    char *states = job->columns->states.at;
    const double *cells = et_json_losses(job);
    size_t first = 0, end = job->count;
    while (first < end && states[first] == ET_JSON_PADDED)
        first++;
    if (first < end && !list->context && list->is_window && !isnan(cells[first]))
        return et_json_fail_list(
            job, "the first list starts with a null but this one does not, so start is ambiguous",
            "give every window a null for its first input, or none");
    if (first < end && !list->pos)
        states[first++] = ET_JSON_MASKED; /* whatever stands in for the score of the first input */
    /* A server writes null for a cached token. Its NaN is an overflow. */
    const et_json_node *const *values = job->columns->values.at;
    while (!job->list->from && first < end &&
           (list->is_window ? isnan(cells[first]) : values[first]->kind == ET_JSON_NULL))
        states[first++] = ET_JSON_MASKED;
    for (; list->is_window && job->list->to == job->list->total && end > first && isnan(cells[end - 1]);
         end--)
        states[end - 1] = ET_JSON_PADDED;
    return 0;
}

/* Masked tokens get no run, so the runs after them must state their positions. */
static int place_masked_list(et_json_job *job, et_json_frame *list)
{
    const et_json_plan *plan = job->walk->plan;
    const char *states = job->columns->states.at;
    bool has_mask = et_json_reads(plan, ET_FIELD_LOSS_MASK) || et_json_reads(plan, ET_FIELD_MASK);
    if (!has_mask || et_json_reads(plan, ET_FIELD_POS))
        return 0;
    if (!plan->lists_are_docs || plan->keys->rows == ET_ROWS_STREAM)
        return memchr(states, ET_JSON_MASKED, job->count)
                   ? et_json_fail_list(
                         job, "some tokens are masked, and nothing gives the positions of the others",
                         "add a pos for each token, or write one list for each document")
                   : 0;
    size_t first = 0;
    while (first + 1 < job->count && states[first] == ET_JSON_PADDED)
        first++;
    bool starts_with_null = job->list->from ? plan->starts_with_null : isnan(et_json_losses(job)[first]);
    if (job->list->to < job->list->total && starts_with_null != plan->starts_with_null)
        return et_json_fail_list(job, "only one of this list and the file's first starts with a null",
                                 "give every list a null for its first input, or none");
    list->is_placed = true;
    list->pos = list->context = (int64_t)job->list->from + !starts_with_null;
    return 0;
}

static int refuse_packing(et_json_job *job)
{
    if (et_json_gather_column(job, ET_FIELD_POSITION_IDS))
        return -1;
    int64_t previous = 0, id;
    for (size_t i = 0; i < job->count; i++) {
        if (job->columns->states.at[i] || !et_json_integer(job->walk->tree, job->columns->other.at[i], &id))
            continue;
        if (id < previous)
            return et_json_fail_list(
                job, "position_ids start again inside this list, so it packs several documents",
                "write a list for each document, or a doc for each token and add position_ids=none");
        previous = id;
    }
    return 0;
}

int et_json_read_states(et_json_job *job, et_json_frame *list)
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
    memset(job->columns->states.at, ET_JSON_SCORED, job->count);
    for (size_t i = 0; i < ET_LENGTH(masks); i++)
        if (et_json_reads(plan, masks[i]) && apply_mask(job, masks[i]))
            return -1;
    if (list->is_placed ? hide_nulls(job, list) : place_masked_list(job, list))
        return -1;
    /* The list's later pieces are numbered without sight of its start. */
    if (list->is_placed && !job->list->from && job->list->to < job->list->total &&
        job->columns->states.at[0] == ET_JSON_PADDED)
        return et_json_fail_list(job, "this list is too long to be numbered past the padding on its left",
                                 "write it without the padding");
    return et_json_reads(plan, ET_FIELD_POSITION_IDS) ? refuse_packing(job) : 0;
}
