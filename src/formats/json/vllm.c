/* vLLM's prompt_logprobs: for each token, an object from ids to scores that holds the top k tokens too. */
#include "base/text.h"
#include "formats/json/server.h"

static const et_json_node *find_id(const et_json_walk *walk, const et_json_node *candidates,
                                   const et_json_node *id)
{
    int64_t wanted, number;
    if (!et_json_integer(walk->tree, id, &wanted))
        return NULL;
    ET_JSON_EACH (candidate, candidates) {
        et_json_string key = et_json_raw(walk->tree, et_json_key(candidate));
        if (et_parse_integer(key.at, key.length, &number) && number == wanted)
            return candidate;
    }
    return NULL;
}

/* Without the prompt's ids. NULL if nothing marks the text's token. */
static const et_json_node *infer(const et_json_tree *tree, const et_json_node *candidates, uint64_t *guesses)
{
    const et_json_node *first = et_json_first(candidates);
    if (candidates->count <= 1)
        return candidates->count ? first : NULL;
    /* vLLM writes the text's token first and the others by rank. Any other order has lost that mark. */
    bool keeps_order = true;
    int64_t previous = 0, rank;
    ET_JSON_EACH (candidate, candidates) {
        if (!et_json_integer(tree, et_json_member(tree, candidate, "rank"), &rank))
            continue;
        if (rank > candidates->count)
            return candidate;
        if (candidate != first) {
            keeps_order = keeps_order && rank > previous;
            previous = rank;
        }
    }
    ++*guesses;
    return keeps_order ? first : NULL;
}

static int fail_unmarked(et_json_walk *walk, const et_json_node *candidates, bool has_id)
{
    if (has_id) {
        et_fail(walk->error, "an entry of prompt_logprobs lacks the token that prompt_token_ids has there");
        et_remedy(walk->error, "save both lists of each response whole");
    } else {
        et_fail(walk->error, "nothing says which candidate in prompt_logprobs is the text's own token");
        et_remedy(walk->error, "send the requests with return_token_ids=true or prompt_logprobs=0");
    }
    return et_json_blame(walk, candidates);
}

static int pick_own_tokens(et_json_walk *walk, et_json_cells *values, et_json_cells *tokens,
                           uint64_t *guesses)
{
    for (size_t i = 0; i < values->count; i++) {
        const et_json_node *candidates = values->at[i];
        if (!et_json_is(candidates, ET_JSON_OBJECT))
            continue;
        bool has_id = !et_json_is_absent(tokens->at[i]);
        const et_json_node *own =
            has_id ? find_id(walk, candidates, tokens->at[i]) : infer(walk->tree, candidates, guesses);
        if (!own)
            return fail_unmarked(walk, candidates, has_id);
        tokens->at[i] = has_id ? tokens->at[i] : et_json_key(own);
        /* Early releases give the number alone. */
        values->at[i] = own->kind == ET_JSON_OBJECT ? et_json_member(walk->tree, own, "logprob") : own;
    }
    return 0;
}

static int measure_choice(et_json_walk *walk, const et_json_list *list, et_json_extent *extent)
{
    extent->is_copy = et_json_repeats_prompt(walk, list, extent->count);
    return 0;
}

static const char guess_note[] =
    "scores were taken to be the first of several candidates, as vLLM writes them; "
    "if the keys were sorted since, score again with return_token_ids=true.";

const et_json_server et_json_vllm_completion = {
    .format = "vLLM responses",
    .paths = {[ET_JSON_VALUE] = "choices[].prompt_logprobs[]",
              [ET_FIELD_TOKEN] = "choices[].prompt_token_ids[]",
              [ET_JSON_CHOICE_INDEX] = "choices[].index",
              [ET_JSON_PROMPT_TOKENS] = "usage.prompt_tokens"},
    .measure = measure_choice,
    .pick = pick_own_tokens,
    .guess_note = guess_note,
};

/* Chat responses and offline results. */
const et_json_server et_json_vllm_prompt = {
    .format = "vLLM responses",
    .paths = {[ET_JSON_VALUE] = "prompt_logprobs[]", [ET_FIELD_TOKEN] = "prompt_token_ids[]"},
    .pick = pick_own_tokens,
    .guess_note = guess_note,
};
