/* What is known of each server's responses. A response may lie anywhere inside a record. */
#ifndef ET_FORMATS_JSON_SERVER_H
#define ET_FORMATS_JSON_SERVER_H

#include "formats/json/walk.h"

/* Which items of a list are the text's scores, and where in the text they lie. */
typedef struct et_json_extent {
    uint64_t count;
    int64_t first_pos; /* of item 0 */
    bool is_copy;      /* another choice holds the same prompt */
} et_json_extent;

struct et_json_server {
    const char *format;
    const char *paths[ET_JSON_SLOTS]; /* from the response */
    const char *note;
    bool needs_prompt_tokens; /* without them the scores are read as plain lists */

    /* Corrects an extent that starts as the whole list from pos 0. May be NULL. */
    int (*measure)(et_json_walk *walk, const et_json_list *list, et_json_extent *extent);
    /* For a server whose items are objects of candidates: replaces each with the text's own score. The tokens
     * are NULL where the response does not list them, and are then filled in. Adds to *guesses. */
    int (*pick)(et_json_walk *walk, et_json_cells *values, et_json_cells *tokens, uint64_t *guesses);
    const char *guess_note; /* see et_info.counted_note */
};

extern const et_json_server et_json_vllm_completion, et_json_vllm_prompt, et_json_openai_echo,
    et_json_openai_chat, et_json_sglang, et_json_tgi;

/* The server whose scores the file holds, with the response and the scores, or NULL. If named is not NULL,
 * the scores must be those. */
const et_json_server *et_json_find_server(const et_json_shapes *shapes, const et_json_shape *named,
                                          et_json_found *response, et_json_found *scores);

/* Fails on a known kind of file that lacks the scores of a text, whatever other numbers it holds. */
int et_json_refuse_known(const et_json_shapes *shapes, bool has_server, et_error *error);

/* If the record reports a failed request, starts an error with the server's words and returns true. */
bool et_json_explain_failure(et_json_tree *tree, const et_json_node *record, et_error *error);

/* Whether a choice that holds count prompt tokens repeats the first choice's prompt, as when n > 1. */
bool et_json_repeats_prompt(const et_json_walk *walk, const et_json_list *list, uint64_t count);

/* A slot's whole number, or -1 if the response lacks it. */
int64_t et_json_count(const et_json_walk *walk, const et_json_list *list, int slot);

#endif
