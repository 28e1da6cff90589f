#include "formats/json/scores.h"

#include "base/text.h"
#include "formats/json/list.h"

#include <stdlib.h>

void et_json_columns_free(et_json_columns *columns)
{
    void *arrays[] = {columns->values.at,  columns->tokens.at, columns->other.at,
                      columns->numbers.at, columns->pos.at,    columns->context.at,
                      columns->doc.at,     columns->group.at,  columns->states.at};
    for (size_t i = 0; i < ET_LENGTH(arrays); i++)
        free(arrays[i]);
}

/* vLLM can write an id as the text "token_id:7". */
static et_json_string without_id_prefix(et_json_string text)
{
    static const char prefix[] = "token_id:";
    size_t length = sizeof prefix - 1;
    bool has_prefix = text.length > length && !memcmp(text.at, prefix, length);
    return has_prefix ? (et_json_string){text.at + length, text.length - length} : text;
}

bool et_json_is_token_id(et_json_tree *tree, const et_json_node *token)
{
    if (!et_json_is(token, ET_JSON_STRING))
        return true;
    et_json_string text = et_json_text(tree, token);
    return without_id_prefix(text).length < text.length;
}

static bool is_scalar(const et_json_node *node)
{
    return !et_json_is_absent(node) && !et_json_is_container(node);
}

static uint32_t token_code(et_json_tree *tree, const et_json_node *token)
{
    if (!is_scalar(token))
        return ET_MISSING;
    int64_t id;
    if (token->kind == ET_JSON_NUMBER && et_json_integer(tree, token, &id) && id >= 0 && id < ET_TEXT_TOKEN)
        return (uint32_t)id;
    et_json_string text = without_id_prefix(et_json_text(tree, token));
    return et_token_code(text.at, text.length);
}

static int measure(et_json_job *job, const et_json_list *list)
{
    const et_json_plan *plan = job->walk->plan;
    job->list = list;
    job->extent = (et_json_extent){.count = list->total};
    if (plan->server && plan->server->measure && plan->server->measure(job->walk, list, &job->extent))
        return -1;
    if (et_json_reads(plan, ET_FIELD_LENGTH)) {
        int64_t length = et_json_count(job->walk, list, ET_FIELD_LENGTH);
        if (length < 0)
            return et_json_fail_slot(job->walk, ET_FIELD_LENGTH, list->at[ET_FIELD_LENGTH],
                                     list->at[ET_JSON_VALUE], "a whole number");
        job->extent.count = ET_MIN(job->extent.count, (uint64_t)length);
    }
    uint64_t to = ET_MIN(list->to, job->extent.count);
    job->count = to > list->from ? (size_t)(to - list->from) : 0;
    return 0;
}

static int gather_tokens(et_json_job *job)
{
    et_json_cells *tokens = &job->columns->tokens;
    if (et_json_reads(job->walk->plan, ET_FIELD_TOKEN))
        return et_json_gather(job->walk, job->list, ET_FIELD_TOKEN, job->count, tokens);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a vector of pointers
    if (!et_reserve(tokens, job->count))
        return et_fail_memory(job->walk->error);
    for (tokens->count = 0; tokens->count < job->count; tokens->count++)
        tokens->at[tokens->count] = NULL;
    return 0;
}

/* Finds the nodes of the scores, and of the tokens if they are read. */
static int gather_scores(et_json_job *job, uint64_t *guesses)
{
    const et_json_plan *plan = job->walk->plan;
    et_json_columns *columns = job->columns;
    if (et_json_gather(job->walk, job->list, ET_JSON_VALUE, job->count, &columns->values))
        return -1;
    if ((plan->server || et_json_reads(plan, ET_FIELD_TOKEN)) && gather_tokens(job))
        return -1;
    if (plan->server && plan->server->pick &&
        plan->server->pick(job->walk, &columns->values, &columns->tokens, guesses))
        return -1;
    job->digest = 0;
    for (size_t i = 0; plan->has_fingerprints && i < job->count; i++) {
        uint64_t pos = (uint64_t)job->extent.first_pos + job->list->from + i;
        /* Only some responses give the id of the first token, which has no score. */
        if (pos)
            job->digest += et_mix(pos << 32 | token_code(job->walk->tree, columns->tokens.at[i]));
    }
    return 0;
}

static int fail_value(et_json_job *job, size_t index)
{
    const et_json_node *container = job->list->at[ET_JSON_VALUE], *item = et_json_first(container);
    for (size_t i = 0; i < index; i++)
        item = et_json_next(container, item);
    return et_json_fail_slot(job->walk, ET_JSON_VALUE, job->columns->values.at[index], item, "a number");
}

static int add_values(et_json_job *job)
{
    et_doubles *numbers = &job->columns->numbers;
    if (!et_reserve(numbers, job->count))
        return et_fail_memory(job->walk->error);
    const et_json_node *const *values = job->columns->values.at;
    for (size_t i = 0; i < job->count; i++) {
        if (et_json_is(values[i], ET_JSON_NUMBER))
            numbers->at[i] = values[i]->number;
        else if (!values[i] || !et_json_number(job->walk->tree, values[i], &numbers->at[i]))
            return fail_value(job, i);
    }
    return et_batch_add_values(job->batch, numbers->at, ET_FLOAT64, job->count)
               ? 0
               : et_fail_memory(job->walk->error);
}

static int add_tokens(et_json_job *job)
{
    et_batch *batch = job->batch;
    size_t first = batch->loss.count - job->count;
    const et_json_node *const *tokens = job->columns->tokens.at;
    for (size_t i = 0; et_has_field(batch->fields, ET_FIELD_TOKEN) && i < job->count; i++)
        ((uint32_t *)batch->carried[ET_FIELD_TOKEN].at)[first + i] = token_code(job->walk->tree, tokens[i]);
    for (size_t i = 0; et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT) && i < job->count; i++) {
        uint32_t *offset = &((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at)[first + i];
        *offset = ET_NO_LABEL;
        if (!is_scalar(tokens[i]))
            continue;
        et_json_string text = et_json_text(job->walk->tree, tokens[i]);
        if (!et_batch_add_text(batch, text.at, text.length, offset))
            return et_fail_memory(job->walk->error);
    }
    return 0;
}

/* A token's bytes are a count or, as OpenAI gives them, a list. */
static int add_bytes(et_json_job *job)
{
    et_batch *batch = job->batch;
    et_json_cells *cells = &job->columns->other;
    if (!et_has_field(batch->fields, ET_FIELD_BYTES))
        return 0;
    if (et_json_gather(job->walk, job->list, ET_FIELD_BYTES, job->count, cells))
        return -1;
    for (size_t i = 0, cell = batch->loss.count - job->count; i < job->count; i++, cell++) {
        const et_json_node *node = cells->at[i];
        int64_t count = et_json_is(node, ET_JSON_ARRAY) ? node->count : ET_MISSING;
        if (!et_json_is_absent(node) && node->kind != ET_JSON_ARRAY &&
            (!et_json_integer(job->walk->tree, node, &count) || count < 0 || count >= ET_MISSING))
            return et_json_fail_slot(job->walk, ET_FIELD_BYTES, node, node, "a count of bytes");
        ((uint32_t *)batch->carried[ET_FIELD_BYTES].at)[cell] = (uint32_t)count;
    }
    return 0;
}

/* A length may count words or characters, so unless the user names it, it cuts off nothing but padding. */
static int pass_padding(et_json_job *job)
{
    size_t held = (size_t)(job->list->to - job->list->from);
    job->batch->masked += held - job->count;
    if (held == job->count || *job->walk->plan->keys->field[ET_FIELD_LENGTH])
        return 0;
    et_json_cells *cells = &job->columns->other;
    if (et_json_gather(job->walk, job->list, ET_JSON_VALUE, held, cells))
        return -1;
    for (size_t i = job->count; i < held; i++) {
        double value;
        if (cells->at[i] && et_json_number(job->walk->tree, cells->at[i], &value) && value != 0 &&
            fabs(value) < ET_JSON_SUSPECT)
            return et_json_fail_list(job,
                                     "the list has scores past its length, which could be padding or text",
                                     "add length=NAME if they are padding, or length=none if not");
    }
    return 0;
}

static int add_list(et_json_walk *walk, const et_json_list *list)
{
    et_json_job *job = walk->context;
    if (measure(job, list))
        return -1;
    if (job->extent.is_copy)
        return 0;
    if (et_json_reads(walk->plan, ET_FIELD_LENGTH) && pass_padding(job))
        return -1;
    if (gather_scores(job, &job->batch->noted) || add_values(job) || add_tokens(job) || add_bytes(job))
        return -1;
    return et_json_add_runs(job);
}

int et_json_add_scores(et_json_walk *walk, et_json_columns *columns, et_json_lines *lines, et_batch *batch)
{
    et_json_job job = {.walk = walk, .columns = columns, .lines = lines, .batch = batch};
    walk->visit = add_list;
    walk->context = &job;
    int status = et_json_walk_lists(walk);
    walk->context = NULL;
    batch->noted += walk->failed_requests;
    return status;
}

static int digest_list(et_json_walk *walk, const et_json_list *list)
{
    uint64_t guesses = 0;
    return measure(walk->context, list) || gather_scores(walk->context, &guesses) ? -1 : 0;
}

int et_json_digest(et_json_walk *walk, et_json_columns *columns, uint64_t *digest)
{
    et_json_job job = {.walk = walk, .columns = columns};
    walk->visit = digest_list;
    walk->context = &job;
    int status = et_json_walk_lists(walk);
    walk->context = NULL;
    *digest += job.digest;
    return status;
}
