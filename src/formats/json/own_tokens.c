#include "formats/json/own_tokens.h"

#include <math.h>

#define NO_ROW SIZE_MAX

typedef struct picker {
    et_json_columns *columns;
    et_json_column *lead;
    const et_json_column *members, *scores, *ranks;
    uint64_t *guesses; /* NULL if none are allowed */
} picker;

static size_t find_id(const picker *self, et_json_range members, double id)
{
    for (size_t row = members.first; row < members.first + members.count; row++) {
        et_json_value key = self->members->rows.keys.at[row];
        int64_t number;
        if (et_parse_integer(key.at + 1, key.length - 2, &number) && (double)number == id)
            return row;
    }
    return NO_ROW;
}

/* vLLM writes the text's token first and the others by rank. Any other order has lost that mark. */
static size_t infer(const picker *self, et_json_range members)
{
    if (members.count <= 1 || !self->guesses)
        return members.count == 1 ? members.first : NO_ROW;
    bool keeps_order = true;
    double previous = 0, rank;
    for (size_t row = members.first; self->ranks && row < members.first + members.count; row++) {
        if (!et_json_read_number(self->ranks->rows.values.at[row], &rank) || isnan(rank))
            continue;
        if (rank > (double)members.count)
            return row;
        keeps_order &= row == members.first || rank > previous;
        previous = row == members.first ? 0 : rank;
    }
    ++*self->guesses;
    return keeps_order ? members.first : NO_ROW;
}

static int fail_unmarked(bool has_id, et_error *error)
{
    if (has_id) {
        et_fail(error, "an entry of prompt_logprobs lacks the token that prompt_token_ids has there");
        return et_remedy(error, "save both lists of each response whole");
    }
    et_fail(error, "nothing says which candidate in prompt_logprobs is the text's own token");
    return et_remedy(error, "send the requests with return_token_ids=true or prompt_logprobs=0");
}

static int pick(const picker *self, size_t row, et_json_value id, double id_number, et_error *error)
{
    et_json_rows *lead = &self->lead->rows;
    lead->keys.at[row] = id;
    if (et_json_kind_of(lead->values.at[row]) != ET_JSON_OBJECT)
        return 0;
    bool has_id = !et_json_is_absent(id);
    et_json_range members = et_json_items_at(self->members, row);
    size_t own = has_id ? find_id(self, members, id_number) : infer(self, members);
    if (own == NO_ROW) {
        fail_unmarked(has_id, error);
        return et_json_blame(self->columns, lead->values.at[row]);
    }
    lead->keys.at[row] = has_id ? id : self->members->rows.keys.at[own];
    /* Early releases give the number alone. */
    et_json_value score = self->members->rows.values.at[own];
    if (et_json_kind_of(score) == ET_JSON_OBJECT && self->scores &&
        !et_json_is_absent(self->scores->rows.values.at[own]))
        score = self->scores->rows.values.at[own];
    lead->values.at[row] = score;
    return 0;
}

int et_json_pick_own_tokens(et_json_columns *columns, et_json_column *lead, const et_json_column *ids,
                            uint64_t *guesses, et_error *error)
{
    const et_json_column *members = et_json_child(lead, ET_JSON_MEMBERS, (et_span){0});
    picker self = {columns,
                   lead,
                   members,
                   et_json_member(members, "logprob"),
                   et_json_member(members, "rank"),
                   ids ? NULL : guesses};
    const double *numbers = ids ? et_json_numbers((et_json_column *)ids) : NULL;
    if (!members || (ids && !numbers) || !et_json_fill(&lead->rows.keys, lead->rows.values.count))
        return et_fail_memory(error);
    for (size_t list = 0; list < lead->parent->rows.values.count; list++) {
        et_json_range cells = et_json_items_at(lead, list);
        et_json_range own = ids ? et_json_items_at(ids, list) : (et_json_range){0};
        /* A prefix cache shortens the scores at the front, and not the ids. */
        for (size_t i = 0; i < cells.count; i++) {
            bool has_id = own.count >= cells.count;
            size_t id = own.first + own.count - cells.count + i;
            if (pick(&self, cells.first + i, has_id ? ids->rows.values.at[id] : et_json_missing,
                     has_id ? numbers[id] : 0, error))
                return -1;
        }
    }
    lead->rows.numbers.count = 0;
    return 0;
}
