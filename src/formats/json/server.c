#include "formats/json/server.h"

#include "base/text.h"

/* vLLM's prompt_logprobs come first: beside an echo, they say exactly where the prompt ends. */
static const et_json_server *const servers[] = {&et_json_vllm_completion, &et_json_vllm_prompt,
                                                &et_json_openai_echo,     &et_json_openai_chat,
                                                &et_json_sglang,          &et_json_tgi};

static const struct {
    bool has_scores; /* and so may look like a server's usable response */
    const char *path, *cause, *remedy;
} known[] = {
    {false, "filtered_resps", "lm-eval samples hold one sum for each document and no per-token values",
     "score the text with earlytok's Python package, or save a server's responses with prompt "
     "log-probabilities"},
    {true, "choices[].delta", "these are the chunks of a streamed response",
     "send the requests with stream=false"},
    {false, "choices[].finish_reason", "these responses hold no per-token log-probabilities",
     "send completion requests with echo=true and logprobs=1, or to vLLM with prompt_logprobs=0"},
    {false, "meta_info.prompt_tokens",
     "these SGLang responses hold no per-token log-probabilities of the prompt",
     "send the requests with return_logprob=true and logprob_start_len=0"},
    {false, "details.prefill", "these TGI responses hold no per-token log-probabilities of the prompt",
     "launch with --enable-prefill-logprobs and send decoder_input_details=true, or read the generated "
     "tokens "
     "with logprob=details.tokens[].logprob"},
    {false, "start_indices", "vLLM's flat log-probabilities mix the text's tokens with their alternatives",
     "score with flat_logprobs=False"},
};

/* Starts at an object, so that the path does not pass through any list on its own. */
static bool resolve_at(const et_json_shape *shape, const char *path, et_json_found *found)
{
    if (!shape->child || et_json_is_axis(&shape->child->step))
        return false;
    et_json_locate(shape, NULL, found);
    return et_json_resolve(found, path);
}

const et_json_server *et_json_find_server(const et_json_shapes *shapes, const et_json_shape *named,
                                          et_json_found *response, et_json_found *scores)
{
    for (size_t i = 0; i < ET_LENGTH(servers); i++) {
        const et_json_server *server = servers[i];
        for (const et_json_shape *shape = shapes->at; shape < shapes->at + shapes->count; shape++) {
            if (!resolve_at(shape, server->paths[ET_JSON_VALUE], scores) || !scores->shape->visits ||
                (named && named != scores->shape) ||
                et_json_holds(scores->shape, ET_JSON_OBJECT) != (server->pick != NULL))
                continue;
            et_json_locate(shape, NULL, response);
            return server;
        }
    }
    return NULL;
}

int et_json_refuse_known(const et_json_shapes *shapes, bool has_server, et_error *error)
{
    et_json_found found;
    for (size_t i = 0; i < ET_LENGTH(known); i++)
        for (const et_json_shape *shape = shapes->at; shape < shapes->at + shapes->count; shape++)
            if ((!has_server || known[i].has_scores) && resolve_at(shape, known[i].path, &found)) {
                et_fail(error, "%s", known[i].cause);
                return et_remedy(error, "%s", known[i].remedy);
            }
    return 0;
}

static const et_json_node *find_failure(et_json_tree *tree, const et_json_node *node)
{
    for (const et_json_node *inner; node; node = inner) {
        const et_json_node *failure = et_json_member(tree, node, "error");
        const et_json_node *kind = et_json_member(tree, node, "object");
        if (!et_json_is_absent(failure))
            return failure;
        if (kind && et_json_same(et_json_text(tree, kind), (et_json_string){"error", strlen("error")}))
            return node;
        inner = et_json_member(tree, node, "response");
        inner = inner ? inner : et_json_member(tree, node, "body");
    }
    return NULL;
}

static void append_text(et_error *error, const char *before, et_json_tree *tree, const et_json_node *node)
{
    if (et_json_is_absent(node) || et_json_is_container(node))
        return;
    et_json_string text = et_json_text(tree, node);
    et_append(error->cause, sizeof error->cause, "%s%.*s", before, (int)ET_MIN(text.length, 200), text.at);
}

bool et_json_explain_failure(et_json_tree *tree, const et_json_node *record, et_error *error)
{
    const et_json_node *failure = find_failure(tree, record);
    const et_json_node *id = et_json_member(tree, record, "custom_id");
    const et_json_node *response = et_json_member(tree, record, "response");
    int64_t status = 0;
    bool has_status = et_json_integer(tree, et_json_member(tree, response, "status_code"), &status);
    if (!failure && !(has_status && status != 200) && !(id && et_json_is(response, ET_JSON_NULL)))
        return false;
    et_fail(error, "the request");
    append_text(error, " ", tree, id);
    et_append(error->cause, sizeof error->cause, " failed");
    const et_json_node *message = et_json_member(tree, failure, "message");
    append_text(error, ": ", tree, message ? message : failure);
    return true;
}

int64_t et_json_count(const et_json_walk *walk, const et_json_list *list, int slot)
{
    int64_t count;
    return et_json_integer(walk->tree, list->at[slot], &count) && count >= 0 ? count : -1;
}

bool et_json_repeats_prompt(const et_json_walk *walk, const et_json_list *list, uint64_t count)
{
    /* The usage counts each prompt once, so a choice that accounts for all of it has the only prompt. */
    return et_json_count(walk, list, ET_JSON_CHOICE_INDEX) > 0 && list->siblings > 1 &&
           et_json_count(walk, list, ET_JSON_PROMPT_TOKENS) == (int64_t)count;
}
