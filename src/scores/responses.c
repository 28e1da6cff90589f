#include "scores/responses.h"

#include "base/error.h"
#include "scores/batch.h"
#include "scores/zeros.h"

#include <math.h>
#include <stdlib.h>

enum {
    UNSTATED = -1,
    /* Servers count tokens that they do not list: the end of the text, a stop word, a chat's markup. */
    MOST_UNLISTED = 16
};

/* Facts */

static et_span fact_of(const et_response *response, size_t list, et_fact fact)
{
    return response->chunk->facts[list * ET_FACTS + fact];
}

static bool is_stated(et_span fact)
{
    return fact.at && !et_span_is_one_of(fact, "null false");
}

static bool is_stated_anywhere(const et_response *response, et_fact fact)
{
    for (size_t list = 0; list < response->chunk->list_count; list++)
        if (is_stated(fact_of(response, list, fact)))
            return true;
    return false;
}

static int64_t number_in(et_span fact)
{
    int64_t number;
    bool is_count =
        fact.at && et_span_whole_number(fact, '.', &number) && number >= 0 && number <= ET_MOST_POS;
    return is_count ? number : UNSTATED;
}

static int64_t count_of(const et_response *response, et_fact fact)
{
    return number_in(fact_of(response, 0, fact));
}

static bool finished_by(const et_response *response, size_t list, const char *reasons)
{
    et_span reason = fact_of(response, list, ET_FACT_FINISH);
    return reason.at && et_span_is_one_of(reason, reasons);
}

static const double *scores_of(const et_response *response, const et_response_list *list)
{
    return (const double *)response->chunk->slots[ET_LEAD].at + list->first;
}

/* Lists */

static int by_index(const void *first, const void *second)
{
    const et_response_list *a = first, *b = second;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return a->list < b->list ? -1 : 1;
}

static bool gather_lists(et_response *response)
{
    const et_chunk *chunk = response->chunk;
    response->lists.count = 0;
    if (response->producer->splits_answer)
        return et_push(&response->lists, (et_response_list){.length = chunk->cell_count});
    for (size_t list = 0, first = 0; list < chunk->list_count; first += et_list_length(chunk, list++)) {
        int64_t index = number_in(fact_of(response, list, ET_FACT_INDEX));
        et_response_list next = {list, first, et_list_length(chunk, list),
                                 .index = index < 0 ? (int64_t)list : index};
        if (!et_push(&response->lists, next))
            return false;
    }
    qsort(response->lists.at, response->lists.count, sizeof(et_response_list), by_index);
    return true;
}

uint64_t et_fingerprint_of(const et_response *response, const et_response_list *list)
{
    const et_items *tokens = &response->chunk->slots[ET_FIELD_TOKEN];
    uint64_t hash = 0;
    /* Only some responses give the token at position 0, which has no score. */
    for (size_t i = !list->first_pos; tokens->extent && i < list->kept; i++)
        hash += et_mix(((uint64_t)list->first_pos + i) << 32 | et_token_code_at(tokens, list->first + i));
    return hash;
}

/* Responses without scores */

static bool is_chunk_of_stream(const et_response *response)
{
    et_span done = fact_of(response, 0, ET_FACT_DONE);
    if (response->producer->not_done && done.at && et_span_is_one_of(done, response->producer->not_done))
        return true;
    if (!response->chunk->cell_count || is_stated_anywhere(response, ET_FACT_FINISH))
        return false;
    bool lacks_usage = count_of(response, ET_FACT_PROMPT) == UNSTATED;
    return is_stated_anywhere(response, ET_FACT_NEEDS_FINISH) ||
           (lacks_usage && finished_by(response, 0, "null"));
}

static bool has_failed(const et_response *response)
{
    int64_t status = count_of(response, ET_FACT_STATUS);
    if (is_stated_anywhere(response, ET_FACT_ERROR) || (status != UNSTATED && status != 200))
        return true;
    return is_stated_anywhere(response, ET_FACT_REQUEST) && count_of(response, ET_FACT_PROMPT) == UNSTATED;
}

/* Whether the model itself gave no text: it refused, called a tool, was filtered or had nothing to say. */
static bool gave_no_answer(const et_response *response)
{
    bool ended_oddly =
        is_stated_anywhere(response, ET_FACT_FINISH) && !finished_by(response, 0, "stop length max_tokens");
    return ended_oddly || is_stated_anywhere(response, ET_FACT_DECLINED) ||
           is_stated_anywhere(response, ET_FACT_CALL);
}

/* Follows a cause that has been set. */
static int skip_or_refuse(et_response *response, const char *remedy, et_error *error)
{
    response->scored = 0;
    if (response->may_be_left_out && response->keys->invalid == ET_INVALID_SKIP)
        return 0;
    return et_remedy(error, "%s, or %s", remedy,
                     response->may_be_left_out ? "leave it out with invalid=skip"
                                               : "remove it from the file");
}

static int pass_empty_response(et_response *response, et_error *error)
{
    if (!has_failed(response)) {
        if (response->producer->covers != ET_COVERS_PROMPT && gave_no_answer(response))
            return 0;
        et_fail(error, "this response holds no log-probabilities");
        return skip_or_refuse(response, "send that request again with the others' settings", error);
    }
    et_span request = fact_of(response, 0, ET_FACT_REQUEST), words = fact_of(response, 0, ET_FACT_MESSAGE);
    words = is_stated(words) ? words : fact_of(response, 0, ET_FACT_ERROR);
    et_fail(error, "the request");
    if (is_stated(request))
        et_append(error->cause, sizeof error->cause, " %.*s", ET_SHOW_SPAN(request));
    et_append(error->cause, sizeof error->cause, " failed");
    if (is_stated(words) && words.length > 1)
        et_append(error->cause, sizeof error->cause, ": %.*s", (int)ET_MIN(words.length, 200), words.at);
    return skip_or_refuse(response, "send that request again", error);
}

/* Prompts */

static bool hold_same_prompt(const et_response *response, const et_response_list *a,
                             const et_response_list *b)
{
    if (a->kept != b->kept)
        return false;
    if (response->chunk->slots[ET_FIELD_TOKEN].extent)
        return et_fingerprint_of(response, a) == et_fingerprint_of(response, b);
    return memcmp(scores_of(response, a), scores_of(response, b), a->kept * sizeof(double)) == 0;
}

/* With n choices for each prompt, how many tokens the lists lack of the usage's. Negative if they have too
 * many, or do not repeat so. */
static int64_t shortfall_with(const et_response *response, size_t n)
{
    int64_t shortfall = ET_MAX(count_of(response, ET_FACT_PROMPT), 0);
    const et_response_list *lists = response->lists.at;
    if (response->lists.count % n)
        return -1;
    for (size_t i = 0; i < response->lists.count; i++) {
        if (i % n && !hold_same_prompt(response, &lists[i - 1], &lists[i]))
            return -1;
        shortfall -= i % n ? 0 : (int64_t)lists[i].kept;
    }
    return count_of(response, ET_FACT_PROMPT) == UNSTATED ? 0 : shortfall;
}

/* How many tokens each prompt's list lacks at its front, or -1 if nothing explains the shortfall. */
static int64_t explain_shortfall(const et_response *response, int64_t shortfall, size_t prompts)
{
    /* llama-cpp-python counts a BOS that it does not echo. */
    if (shortfall == 0 || shortfall == (int64_t)prompts)
        return shortfall > 0;
    bool was_cached = response->producer->may_lack_start || shortfall <= count_of(response, ET_FACT_CACHED);
    return prompts == 1 && was_cached ? shortfall : -1;
}

/* Places the kept cells of all lists, if they add up to the usage's prompts. That counts each prompt once,
 * however many choices it has. Without it, equal neighbours are taken for one prompt's choices. */
static bool place_prompts(et_response *response)
{
    size_t count = response->lists.count;
    bool has_usage = count_of(response, ET_FACT_PROMPT) != UNSTATED;
    for (size_t tried = 0; tried < count; tried++) {
        size_t n = has_usage ? tried + 1 : count - tried;
        int64_t lacking = explain_shortfall(response, shortfall_with(response, n), count / n);
        if (lacking < 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            response->lists.at[i].first_pos = lacking;
            response->lists.at[i].is_copy = i % n;
        }
        return true;
    }
    return false;
}

/* Keeps all but the last `generated` cells of each list, and tries to place them. */
static bool place_before(et_response *response, int64_t generated)
{
    for (size_t i = 0; i < response->lists.count; i++) {
        et_response_list *list = &response->lists.at[i];
        if ((int64_t)list->length <= generated)
            return false;
        list->kept = list->length - (size_t)generated;
    }
    return place_prompts(response);
}

/* Keeps the first `prompt` cells of each list, as when the choices of one prompt have answers of any length.
 */
static bool place_one_prompt(et_response *response, int64_t prompt)
{
    int64_t generated = count_of(response, ET_FACT_GENERATED), rest = (int64_t)response->chunk->cell_count;
    for (size_t i = 0; i < response->lists.count; i++) {
        et_response_list *list = &response->lists.at[i];
        if (prompt < 1 || (int64_t)list->length < prompt)
            return false;
        list->kept = (size_t)prompt;
        rest -= prompt;
    }
    return (generated == UNSTATED || rest == generated) && place_prompts(response);
}

static bool place_echo(et_response *response)
{
    int64_t prompt = count_of(response, ET_FACT_PROMPT), generated = count_of(response, ET_FACT_GENERATED);
    int64_t choices = (int64_t)response->lists.count;
    /* A list as long as the prompt, with one token generated, lacks either that token or the BOS. Only
     * llama-cpp-python leaves out the BOS, and it gives one choice. */
    bool may_count_unshown =
        generated == choices && (choices > 1 || fact_of(response, 0, ET_FACT_COUNTS_UNSHOWN).at);
    if ((may_count_unshown || generated == UNSTATED) && place_before(response, 0) &&
        !response->lists.at->first_pos)
        return true;
    bool are_even = generated != UNSTATED && generated % choices == 0;
    for (size_t list = 0; choices > 1 && generated > choices && list < response->chunk->list_count; list++)
        are_even &= finished_by(response, list, "length");
    if (are_even && place_before(response, generated / choices))
        return true;
    return place_one_prompt(response, prompt) || place_one_prompt(response, prompt - 1);
}

/* Finds what comes before a prompt's first score: its first token, and any that a prefix cache served. */
static int find_lead_in(et_response *response, et_response_list *list, et_error *error)
{
    const double *scores = scores_of(response, list);
    /* A first token with a real score followed a BOS that the server neither lists nor counts. */
    if (!list->first_pos && list->kept && scores[0] != 0 && !isnan(scores[0]))
        list->first_pos = 1;
    size_t nulls = list->kept && !list->first_pos, zeros = 0;
    while (nulls < list->kept && et_is_null(scores[nulls]))
        nulls++;
    while (nulls + zeros < list->kept && scores[nulls + zeros] == 0)
        zeros++;
    int64_t cached = count_of(response, ET_FACT_CACHED), end = list->first_pos + (int64_t)(nulls + zeros);
    bool are_suspect = zeros >= ET_CACHED_ZEROS && !list->first_pos && response->keys->zeros != ET_ZEROS_KEEP;
    bool are_explained =
        response->keys->zeros == ET_ZEROS_PADDING || (cached > 0 && end >= cached && end <= cached + 1);
    if (are_suspect && !are_explained)
        return et_refuse_cached_zeros(zeros, error);
    list->lead_in = nulls + (are_suspect ? zeros : 0);
    /* A prompt of one token has no score, even after a BOS. */
    if (list->lead_in < list->kept || (list->kept <= 1 && list->first_pos <= 1))
        return 0;
    if (list->kept <= 1 && response->producer->asking) {
        et_fail(error, "the response lists only the last of its prompt's tokens, which has no score");
        return et_remedy(error, "%s", response->producer->asking);
    }
    et_fail(error, "all %zu of the prompt's scores are null%s", list->kept, are_suspect ? " or zero" : "");
    return skip_or_refuse(response, "use a server that scores prompts, with prefix caching off", error);
}

static int reconcile_prompts(et_response *response, et_error *error)
{
    int64_t prompt = count_of(response, ET_FACT_PROMPT);
    bool is_echo = response->producer->covers == ET_COVERS_EITHER;
    bool is_vouched = *et_named_scores(response->keys) || response->keys->metadata.scored == ET_SCORED_TEXT;
    if (is_echo && prompt == UNSTATED && !is_vouched) {
        et_fail(error, "cannot tell where the prompt ends: the response has no usage.prompt_tokens");
        return et_remedy(error, "save the responses whole or, if max_tokens was 0, add scored=text");
    }
    response->scored = ET_SCORED_TEXT;
    response->is_placed = true;
    for (size_t i = 0; i < response->lists.count; i++)
        response->lists.at[i].kept = response->lists.at[i].length;
    if (!(is_echo && prompt != UNSTATED ? place_echo(response) : place_prompts(response))) {
        et_fail(
            error,
            "the response's usage does not fit its lists: it counts %lld prompt tokens, and they hold %zu%s",
            (long long)prompt, response->chunk->cell_count, is_echo ? " with the answers" : "");
        return skip_or_refuse(
            response, "send one prompt a request, with prefix caching off and max_tokens of 1", error);
    }
    for (size_t i = 0; i < response->lists.count && response->scored; i++)
        if (!response->lists.at[i].is_copy && find_lead_in(response, &response->lists.at[i], error))
            return -1;
    return 0;
}

/* Answers */

static int reconcile_answers(et_response *response, et_error *error)
{
    int64_t prompt = count_of(response, ET_FACT_PROMPT), generated = count_of(response, ET_FACT_GENERATED);
    int64_t listed = (int64_t)response->chunk->cell_count, choices = (int64_t)response->lists.count;
    int64_t unlisted = generated == UNSTATED ? 0 : generated - listed;
    int64_t reasoning = ET_MAX(ET_MIN(count_of(response, ET_FACT_REASONING), unlisted), 0);
    bool has_more =
        is_stated_anywhere(response, ET_FACT_CALL) || is_stated_anywhere(response, ET_FACT_DECLINED);
    bool adds_up = unlisted >= 0 && (unlisted - reasoning <= MOST_UNLISTED * choices || has_more);
    if (!adds_up && response->keys->metadata.scored != ET_SCORED_GENERATED) {
        et_fail(error, "the response's usage counts %lld generated tokens, but it lists %lld",
                (long long)generated, (long long)listed);
        return et_remedy(
            error,
            "send the requests with stream=false, or add scored=generated to take those that are listed");
    }
    int64_t hidden = reasoning + ET_MAX(count_of(response, ET_FACT_THOUGHTS), 0);
    /* The counts are sums, so they place several choices only if those all follow the same tokens. */
    bool is_shared = choices == 1 || (!hidden && !response->producer->batches_prompts);
    response->scored = ET_SCORED_GENERATED;
    response->is_placed = prompt > 0 && is_shared;
    for (size_t i = 0; i < response->lists.count; i++) {
        response->lists.at[i].kept = response->lists.at[i].length;
        response->lists.at[i].first_pos = response->is_placed ? prompt + hidden : 1;
    }
    return 0;
}

static bool holds_prompt(const et_response *response)
{
    if (response->producer->covers != ET_COVERS_EITHER)
        return response->producer->covers == ET_COVERS_PROMPT;
    int64_t prompt = count_of(response, ET_FACT_PROMPT), generated = count_of(response, ET_FACT_GENERATED);
    int64_t listed = (int64_t)response->chunk->cell_count;
    if (generated != UNSTATED && listed <= generated)
        return false;
    const double *scores = response->chunk->slots[ET_LEAD].at;
    if (isnan(scores[0]) || (generated != UNSTATED && listed >= prompt + generated - 1))
        return true;
    return generated == UNSTATED && response->keys->metadata.scored == ET_SCORED_TEXT;
}

int et_reconcile_response(et_response *response, et_error *error)
{
    response->scored = 0;
    if (!gather_lists(response))
        return et_fail_memory(error);
    if (is_chunk_of_stream(response)) {
        et_fail(error, "this is a chunk of a streamed response");
        return et_remedy(error, "send the requests with stream=false");
    }
    if (!response->chunk->cell_count)
        return pass_empty_response(response, error);
    return holds_prompt(response) ? reconcile_prompts(response, error) : reconcile_answers(response, error);
}
