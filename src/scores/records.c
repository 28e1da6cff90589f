#include "scores/records.h"

#include "scores/producers.h"

#include <math.h>
#include <strings.h>

enum { MOST_LISTED = 12 };

#define NAME_THEM                                                                                            \
    "name them with nll=PATH for losses or logprob=PATH for log-probabilities, as in logprob=a.b[].c"

/* Which member holds the scores */

/* The likeliest tokens at a position have scores too, which are not the text's. */
static bool holds_runners_up(const char *name)
{
    static const char *const prefixes[] = {"top_",          "topk",       "toplog",
                                           "topcandidates", "input_top",  "output_top",
                                           "alternative",   "candidates", "best_of"};
    for (size_t i = 0; i < ET_LENGTH(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

typedef struct contest {
    const et_member *members;
    size_t count;
    et_rivals *rivals;
} contest;

/* Only an index numbers tokens. Objects under other keys are summaries, as train.loss and eval.loss are. */
static bool could_be_scores(const et_member *member)
{
    return (member->has_numbers || member->is_blank) && !member->has_columns_inside &&
           !member->is_keyed_by_words;
}

static bool stands_beside_a_token(const contest *self, const et_member *member)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->members[i].object == member->object && strcmp(self->members[i].name, "token") == 0)
            return true;
    return false;
}

/* A number beside a list of scores is their mean or sum, unless it belongs to one token. */
static bool is_outranked(const contest *self, size_t index, size_t rival_index)
{
    const et_member *member = &self->members[index], *rival = &self->members[rival_index];
    if (member->has_numbers != rival->has_numbers)
        return rival->has_numbers;
    return rival->axes > member->axes && !member->is_item && !stands_beside_a_token(self, member);
}

static void enter_rival(const contest *self, size_t index)
{
    et_rivals *rivals = self->rivals;
    bool is_out = false;
    size_t kept = 0;
    for (size_t i = 0; i < rivals->count; i++) {
        is_out |= is_outranked(self, index, rivals->at[i]);
        if (!is_outranked(self, rivals->at[i], index))
            rivals->at[kept++] = rivals->at[i];
    }
    rivals->count = kept;
    if (!is_out && rivals->count < ET_MOST_RIVALS)
        rivals->at[rivals->count++] = index;
}

static int refuse_without_scores(const contest *self, et_error *error)
{
    et_fail(error, "found no per-token scores");
    for (size_t i = 0, listed = 0; i < self->count && listed < MOST_LISTED; i++)
        if (!self->members[i].has_columns_inside)
            et_append(error->cause, sizeof error->cause, "%s'%.60s'", listed++ ? ", " : " among ",
                      self->members[i].path);
    return et_remedy(error, NAME_THEM);
}

static int check_rivals(const contest *self, et_error *error)
{
    const et_member *first = &self->members[self->rivals->at[0]];
    for (size_t i = 1; i < self->rivals->count; i++) {
        const et_member *other = &self->members[self->rivals->at[i]];
        if (other->object == first->object && other->axes == first->axes)
            continue;
        et_fail(error, "both '%s' and '%s' could hold the scores", first->path, other->path);
        return et_remedy(error, NAME_THEM);
    }
    if (!first->is_in_sets)
        return 0;
    /* In {"train": [records], "test": [records]} the keys are not documents, and pooling them is not meant.
     */
    et_fail(error, "'%s' holds several sets of documents", first->path);
    return et_remedy(error, NAME_THEM ", with one key in place of *, or with * to pool them");
}

static int find_rivals(const et_request *request, const et_member *members, size_t count, et_rivals *rivals,
                       et_error *error)
{
    contest self = {members, count, rivals};
    rivals->count = 0;
    for (size_t i = 0; i < count; i++)
        if (could_be_scores(&members[i]) &&
            request->classify(request->self, members[i].name) == ET_NAME_LEADS)
            enter_rival(&self, i);
    if (rivals->count)
        return check_rivals(&self, error);
    for (size_t i = 0; i < count; i++)
        if (could_be_scores(&members[i]))
            enter_rival(&self, i);
    return rivals->count == 1 ? check_rivals(&self, error) : refuse_without_scores(&self, error);
}

/* vLLM's prompt_logprobs: for each token, an object from ids to scores that holds the top k tokens too */

const char et_guessed_variants_note[] =
    "scores were taken to be the first of several candidates, as vLLM writes them; if "
    "the keys were sorted since, score again with return_token_ids=true.";

/* vLLM writes the text's token first and the others by rank. Any other order has lost that mark. */
static int64_t infer_own_token(et_variants variants, uint64_t *guesses)
{
    bool keeps_order = true;
    double previous = 0;
    for (size_t i = 0; variants.ranks && i < variants.count; i++) {
        double rank = variants.ranks[i];
        if (isnan(rank))
            continue;
        if (rank > (double)variants.count)
            return (int64_t)i;
        keeps_order &= !i || rank > previous;
        previous = i ? rank : 0;
    }
    ++*guesses;
    return keeps_order ? 0 : -1;
}

static int64_t choose_own_token(et_variants variants, uint64_t *guesses, et_error *error)
{
    if (variants.has_key) {
        et_fail(error, "an entry of prompt_logprobs lacks the token that prompt_token_ids has there");
        return et_remedy(error, "save both lists of each response whole");
    }
    if (variants.count == 1)
        return 0;
    int64_t own = variants.count && !variants.file_has_keys ? infer_own_token(variants, guesses) : -1;
    if (own >= 0)
        return own;
    et_fail(error, "nothing says which candidate in prompt_logprobs is the text's own token");
    return et_remedy(error, "send the requests with return_token_ids=true or prompt_logprobs=0");
}

const et_record_rules et_rules_for_records = {
    .header_attributes = "model tokenizer position_method window train_length unit units",
    .record_attributes = "unit units scored",
    .attribute_objects = "metadata meta config",
    .response_attribute = "model",
    .failure = "error",
    .number_prefix = "token_id:", /* as vLLM can write a token */
    .sets_aside = holds_runners_up,
    .pattern = et_producer_pattern,
    .variant_value = "*.logprob",
    .variant_rank = "*.rank",
    .choose_variant = choose_own_token,
    .find_rivals = find_rivals,
};
