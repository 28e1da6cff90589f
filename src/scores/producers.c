#include "scores/producers.h"

_Static_assert((int)ET_FACT_COUNT == (int)ET_FACTS, "a pattern has room for every fact");

// clang-format off
#define FAILURES \
    [ET_FACT_ERROR] = "^error", [ET_FACT_MESSAGE] = "^error.message", \
    [ET_FACT_STATUS] = "^status_code", [ET_FACT_REQUEST] = "^custom_id"

#define OPENAI_USAGE \
    [ET_FACT_PROMPT] = "usage.prompt_tokens", [ET_FACT_CACHED] = "usage.prompt_tokens_details.cached_tokens", \
    [ET_FACT_GENERATED] = "usage.completion_tokens", \
    [ET_FACT_REASONING] = "usage.completion_tokens_details.reasoning_tokens", FAILURES

#define OPENAI_CHOICES \
    [ET_FACT_INDEX] = "choices[].index", [ET_FACT_FINISH] = "choices[].finish_reason", OPENAI_USAGE

#define SGLANG_COUNTS \
    [ET_FACT_PROMPT] = "prompt_tokens", [ET_FACT_CACHED] = "cached_tokens", \
    [ET_FACT_GENERATED] = "completion_tokens", [ET_FACT_DONE] = "finish_reason", FAILURES

#define STREAMED .cause = "these are the chunks of a streamed response", .remedy = "send the requests with stream=false"

#define ASK_SGLANG \
    "send the requests with return_logprob=true and logprob_start_len=0, or read the generated tokens with " \
    "logprob=output_token_logprobs[][0]"

#define NO_SCORES "these responses hold no per-token log-probabilities"

static const et_producer producers[] = {
    {.pattern = {"choices[].delta", STREAMED}},
    {.pattern = {"sequence_number", .also = "delta", STREAMED}},
    {.pattern = {"token.special", .also = "token.logprob", STREAMED}},
    {.pattern = {"logprobs.token_ids", .also = "delta", STREAMED}},

    /* A prompt's own list comes before an echo, since it says exactly where the prompt ends. */
    {{.lead = "choices[].prompt_logprobs[]", .variant_keys = "choices[].prompt_token_ids[]", .facts = {OPENAI_CHOICES}},
     "vLLM responses", ET_COVERS_PROMPT, .may_lack_start = true},
    /* Chat responses and offline results. */
    {{.lead = "prompt_logprobs[]", .variant_keys = "prompt_token_ids[]", .facts = {OPENAI_USAGE}},
     "vLLM responses", ET_COVERS_PROMPT, .may_lack_start = true},
    {{.lead = "prompt[].logprobs.token_logprobs[]", .beside = {{"token", "prompt[].logprobs.tokens[]"}},
      .facts = {OPENAI_USAGE}},
     "Together responses", .covers = ET_COVERS_PROMPT},
    /* The list covers the prompt from logprob_start_len on, which the response does not repeat. By default that is
     * the last token alone, which has no score. */
    {{.lead = "input_token_logprobs[][0]", .beside = {{"token", "input_token_logprobs[][1]"}},
      .facts = {SGLANG_COUNTS}},
     "SGLang responses", ET_COVERS_PROMPT, .may_lack_start = true, .repeats_prompt = true, .not_done = "null",
     .asking = ASK_SGLANG},
    {{.lead = "prefill[].logprob", .beside = {{"token", "prefill[].id"}}, .facts = {FAILURES}},
     "TGI responses", .covers = ET_COVERS_PROMPT},

    {{.lead = "choices[].logprobs.token_logprobs[]", .beside = {{"token", "choices[].logprobs.tokens[]"}},
      .facts = {OPENAI_CHOICES, [ET_FACT_COUNTS_UNSHOWN] = "choices[].stop_reason"}},
     "OpenAI-style completions", ET_COVERS_EITHER, .batches_prompts = true},
    /* llama-server's completions have this form too, and Fireworks echoes in it. */
    {{.lead = "choices[].logprobs.content[].logprob",
      .beside = {{"token", "choices[].logprobs.content[].token"},
                 {"bytes", "choices[].logprobs.content[].bytes"}},
      .facts = {OPENAI_CHOICES, [ET_FACT_DECLINED] = "choices[].logprobs.refusal",
                [ET_FACT_CALL] = "choices[].message.tool_calls"}},
     "OpenAI-style chat responses", .covers = ET_COVERS_EITHER},

    {{.lead = "output[].content[].logprobs[].logprob",
      .beside = {{"token", "output[].content[].logprobs[].token"},
                 {"bytes", "output[].content[].logprobs[].bytes"}},
      .facts = {[ET_FACT_PROMPT] = "usage.input_tokens", [ET_FACT_GENERATED] = "usage.output_tokens",
                [ET_FACT_REASONING] = "usage.output_tokens_details.reasoning_tokens",
                [ET_FACT_DECLINED] = "output[].content[].refusal", [ET_FACT_CALL] = "output[].call_id", FAILURES}},
     "OpenAI Responses API responses", ET_COVERS_ANSWER, .splits_answer = true},
    {{.lead = "candidates[].logprobsResult.chosenCandidates[].logProbability",
      .beside = {{"token", "candidates[].logprobsResult.chosenCandidates[].token"}},
      .facts = {[ET_FACT_PROMPT] = "usageMetadata.promptTokenCount",
                [ET_FACT_GENERATED] = "usageMetadata.candidatesTokenCount",
                [ET_FACT_THOUGHTS] = "usageMetadata.thoughtsTokenCount", [ET_FACT_INDEX] = "candidates[].index",
                [ET_FACT_FINISH] = "candidates[].finishReason", [ET_FACT_NEEDS_FINISH] = "responseId",
                [ET_FACT_DECLINED] = "promptFeedback.blockReason", FAILURES}},
     "Gemini responses", .covers = ET_COVERS_ANSWER},
    /* The same, as its Python package saves it. */
    {{.lead = "candidates[].logprobs_result.chosen_candidates[].log_probability",
      .beside = {{"token", "candidates[].logprobs_result.chosen_candidates[].token"}},
      .facts = {[ET_FACT_PROMPT] = "usage_metadata.prompt_token_count",
                [ET_FACT_GENERATED] = "usage_metadata.candidates_token_count",
                [ET_FACT_THOUGHTS] = "usage_metadata.thoughts_token_count", [ET_FACT_INDEX] = "candidates[].index",
                [ET_FACT_FINISH] = "candidates[].finish_reason", [ET_FACT_NEEDS_FINISH] = "response_id",
                [ET_FACT_DECLINED] = "prompt_feedback.block_reason", FAILURES}},
     "Gemini responses", .covers = ET_COVERS_ANSWER},
    {{"done", .lead = "logprobs[].logprob",
      .beside = {{"token", "logprobs[].token"}, {"bytes", "logprobs[].bytes"}},
      .facts = {[ET_FACT_PROMPT] = "prompt_eval_count", [ET_FACT_GENERATED] = "eval_count",
                [ET_FACT_CALL] = "message.tool_calls", [ET_FACT_DONE] = "done", FAILURES}},
     "Ollama responses", ET_COVERS_ANSWER, .not_done = "false"},
    {{.lead = "completion_probabilities[].logprob",
      .beside = {{"token", "completion_probabilities[].token"},
                 {"bytes", "completion_probabilities[].bytes"}},
      .facts = {[ET_FACT_PROMPT] = "tokens_evaluated", [ET_FACT_GENERATED] = "tokens_predicted",
                [ET_FACT_DONE] = "stop", FAILURES}},
     "llama-server responses", ET_COVERS_ANSWER, .not_done = "false"},
    /* Each item is a piece of the answer's text, with a list of its tokens. */
    {{"logprobs[].token_ids", .lead = "logprobs[].logprobs[]", .beside = {{"token", "logprobs[].token_ids[]"}},
      .facts = {[ET_FACT_PROMPT] = "usage.tokens.input_tokens", [ET_FACT_GENERATED] = "usage.tokens.output_tokens",
                [ET_FACT_CALL] = "message.tool_calls", FAILURES}},
     "Cohere responses", ET_COVERS_ANSWER, .splits_answer = true},
    /* Its older /generate. That counts only the tokens that it bills, which place nothing. */
    {{.lead = "generations[].token_likelihoods[].likelihood",
      .beside = {{"token", "generations[].token_likelihoods[].token"}},
      .facts = {[ET_FACT_INDEX] = "generations[].index", FAILURES}},
     "Cohere responses", .covers = ET_COVERS_EITHER},

    /* What is often kept of a chat's response: LangChain's metadata, one choice, or only its logprobs. */
    {{.lead = "logprobs.content[].logprob",
      .beside = {{"token", "logprobs.content[].token"}, {"bytes", "logprobs.content[].bytes"}},
      .facts = {[ET_FACT_PROMPT] = "token_usage.prompt_tokens", [ET_FACT_GENERATED] = "token_usage.completion_tokens",
                [ET_FACT_REASONING] = "token_usage.completion_tokens_details.reasoning_tokens",
                [ET_FACT_FINISH] = "finish_reason", [ET_FACT_DECLINED] = "logprobs.refusal"}},
     "OpenAI-style chat responses", .covers = ET_COVERS_EITHER},
    {{"content[].top_logprobs", .lead = "content[].logprob", .beside = {{"token", "content[].token"}, {"bytes", "content[].bytes"}},
      .facts = {[ET_FACT_DECLINED] = "refusal"}},
     "OpenAI-style chat responses", .covers = ET_COVERS_EITHER},
    /* One choice of a completion, which is also LangChain's generation_info. */
    {{"finish_reason", .lead = "logprobs.token_logprobs[]", .beside = {{"token", "logprobs.tokens[]"}},
      .facts = {[ET_FACT_FINISH] = "finish_reason"}},
     "OpenAI-style completions", .covers = ET_COVERS_EITHER},

    /* Files that lack the scores of a text, whatever other numbers they hold. */
    {.pattern = {"filtered_resps", .cause = "lm-eval samples hold one sum for each document and no per-token values",
                 .remedy = "score the text with earlytok's Python package, or save a server's responses with "
                           "prompt log-probabilities"}},
    {.pattern = {"choices[].finish_reason", .cause = NO_SCORES,
                 .remedy = "send completion requests with echo=true and logprobs=1, or to vLLM with "
                           "prompt_logprobs=0"}},
    {.pattern = {"outputs[].cumulative_logprob", .also = "prompt_token_ids[]",
                 .cause = "these vLLM results hold no per-token log-probabilities of the prompt",
                 .remedy = "generate with prompt_logprobs=0"}},
    {.pattern = {"prompt_eval_count", .also = "done", .cause = NO_SCORES,
                 .remedy = "send Ollama the requests with logprobs=true, for the scores of generated tokens"}},
    {.pattern = {"usageMetadata.candidatesTokenCount", .cause = NO_SCORES,
                 .remedy = "send Gemini the requests with responseLogprobs=true, for the scores of generated tokens"}},
    {.pattern = {"usage_metadata.candidates_token_count", .cause = NO_SCORES,
                 .remedy = "send Gemini the requests with response_logprobs=True, for the scores of generated tokens"}},
    {.pattern = {"usage.billed_units", .also = "finish_reason", .cause = NO_SCORES,
                 .remedy = "send Cohere the requests with logprobs=true, for the scores of generated tokens"}},
    {.pattern = {"meta_info.prompt_tokens",
                 .cause = "these SGLang responses hold no per-token log-probabilities of the prompt",
                 .remedy = ASK_SGLANG}},
    {.pattern = {"details.prefill", .cause = "these TGI responses hold no per-token log-probabilities of the prompt",
                 .remedy = "launch with --enable-prefill-logprobs and send decoder_input_details=true, or read the "
                           "generated tokens with logprob=details.tokens[].logprob"}},
    {.pattern = {"start_indices", .cause = "vLLM's flat log-probabilities mix the text's tokens with their alternatives",
                 .remedy = "score with flat_logprobs=False"}},
    {.pattern = {"completion_probabilities[]",
                 .cause = "these llama-server responses hold probabilities after sampling, and not the model's own",
                 .remedy = "send the requests with post_sampling_probs=false, to a release from 2025 or later"}},
    {.pattern = {"error.message", .cause = "the first requests failed: ", .remedy = "send them again",
                 .quotes_marker = true}},

    /* These come after the refusals, so they are read when a key names them. */
    {{.lead = "output_token_logprobs[][0]", .beside = {{"token", "output_token_logprobs[][1]"}},
      .facts = {SGLANG_COUNTS}},
     "SGLang responses", ET_COVERS_ANSWER, .not_done = "null"},
    {{"generated_tokens", .lead = "tokens[].logprob", .beside = {{"token", "tokens[].id"}},
      .facts = {[ET_FACT_GENERATED] = "generated_tokens", FAILURES}},
     "TGI responses", .covers = ET_COVERS_ANSWER},
};
// clang-format on

const et_pattern *et_producer_pattern(size_t index)
{
    return index < ET_LENGTH(producers) ? &producers[index].pattern : NULL;
}
