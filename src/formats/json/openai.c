/* OpenAI's completions and chat completions, which most servers imitate. */
#include "formats/json/server.h"

static int fail_boundary(et_json_walk *walk, const et_json_list *list, const char *why, const char *remedy)
{
    et_fail(walk->error, "cannot tell where the prompt ends: %s", why);
    et_remedy(walk->error, "%s", remedy);
    return et_json_blame(walk, list->at[ET_JSON_VALUE]);
}

static int start_after_prompt(et_json_walk *walk, const et_json_list *list, et_json_extent *extent)
{
    extent->first_pos = et_json_count(walk, list, ET_JSON_PROMPT_TOKENS);
    if (extent->first_pos > 0)
        return 0;
    return fail_boundary(walk, list, "the response has no usage.prompt_tokens", "save the responses whole");
}

static bool reached_limit(et_json_walk *walk, const et_json_list *list)
{
    const et_json_node *reason = list->at[ET_JSON_FINISH_REASON];
    return reason &&
           et_json_same(et_json_text(walk->tree, reason), (et_json_string){"length", strlen("length")});
}

/* The generated tokens at the end of one choice, or -1 if the usage, which sums over choices, does not say.
 */
static int64_t count_generated(et_json_walk *walk, const et_json_list *list, int64_t prompt,
                               int64_t generated)
{
    int64_t choices = (int64_t)list->siblings;
    int64_t items = choices == 1 ? (int64_t)list->total : list->sibling_items;
    /* For max_tokens=0 vLLM counts a token that it does not return. */
    if (items == prompt)
        return 0;
    if (generated < 0)
        return choices == 1 && items > prompt ? items - prompt : -1;
    int64_t each = generated / choices;
    bool is_even = choices == 1 || (generated % choices == 0 && (each <= 1 || reached_limit(walk, list)));
    /* Some servers count a BOS that they do not echo. */
    int64_t kept = (int64_t)list->total - each;
    bool adds_up = choices > 1 ? kept > 0 : kept == prompt || kept == prompt - 1;
    return is_even && adds_up ? each : -1;
}

static int measure_echo(et_json_walk *walk, const et_json_list *list, et_json_extent *extent)
{
    const et_json_plan *plan = walk->plan;
    int64_t prompt = et_json_count(walk, list, ET_JSON_PROMPT_TOKENS);
    int64_t generated = et_json_count(walk, list, ET_JSON_COMPLETION_TOKENS);
    if (prompt < 0 && *plan->keys->field[ET_FIELD_LOGPROB])
        return 0;
    if (prompt < 0)
        return fail_boundary(walk, list, "the response has no usage.prompt_tokens",
                             "save the responses whole or, if max_tokens was 0, add logprob=token_logprobs");
    if (!plan->starts_with_null && list->siblings == 1 && generated == (int64_t)list->total)
        return start_after_prompt(walk, list, extent); /* echo was off */
    int64_t dropped = count_generated(walk, list, prompt, generated);
    if (dropped < 0)
        return fail_boundary(walk, list, "the response's usage does not fit the lengths of its choices",
                             "send the requests with echo=true and max_tokens of 0 or 1");
    extent->count -= (uint64_t)dropped;
    extent->is_copy = et_json_repeats_prompt(walk, list, extent->count);
    return 0;
}

const et_json_server et_json_openai_echo = {
    .format = "OpenAI-style completions",
    .paths = {[ET_JSON_VALUE] = "choices[].logprobs.token_logprobs[]",
              [ET_FIELD_TOKEN] = "choices[].logprobs.tokens[]",
              [ET_JSON_CHOICE_INDEX] = "choices[].index",
              [ET_JSON_FINISH_REASON] = "choices[].finish_reason",
              [ET_JSON_PROMPT_TOKENS] = "usage.prompt_tokens",
              [ET_JSON_COMPLETION_TOKENS] = "usage.completion_tokens"},
    .measure = measure_echo,
};

const et_json_server et_json_openai_chat = {
    .format = "OpenAI-style chat responses",
    .paths = {[ET_JSON_VALUE] = "choices[].logprobs.content[].logprob",
              [ET_FIELD_TOKEN] = "choices[].logprobs.content[].token",
              [ET_FIELD_BYTES] = "choices[].logprobs.content[].bytes",
              [ET_JSON_CHOICE_INDEX] = "choices[].index",
              [ET_JSON_PROMPT_TOKENS] = "usage.prompt_tokens"},
    .note = "Chat responses score only the tokens that the model generated, so this is not its perplexity on "
            "a given text.",
    .needs_prompt_tokens = true,
    .measure = start_after_prompt,
};
