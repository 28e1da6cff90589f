/* SGLang's meta_info, whose items are [logprob, id, text]. */
#include "formats/json/server.h"

/* The list covers the prompt from logprob_start_len on, which the response does not repeat. */
static int measure_prompt(et_json_walk *walk, const et_json_list *list, et_json_extent *extent)
{
    int64_t prompt = et_json_count(walk, list, ET_JSON_PROMPT_TOKENS);
    extent->first_pos = ET_MAX(prompt - (int64_t)list->total, 0);
    return 0;
}

const et_json_server et_json_sglang = {
    .format = "SGLang responses",
    .paths = {[ET_JSON_VALUE] = "input_token_logprobs[][0]",
              [ET_FIELD_TOKEN] = "input_token_logprobs[][1]",
              [ET_JSON_PROMPT_TOKENS] = "prompt_tokens"},
    .measure = measure_prompt,
};
