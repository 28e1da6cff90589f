/* Reconciling a server's response with its own counts of tokens, to find which of its cells are scores,
 * whether those are of the prompt or of the answer, and at what positions. */
#ifndef ET_SCORES_RESPONSES_H
#define ET_SCORES_RESPONSES_H

#include "scores/keys.h"
#include "scores/producers.h"

/* One list of a response: a choice, or a prompt. */
typedef struct et_response_list {
    size_t list;          /* in the chunk */
    size_t first, length; /* its cells there */
    int64_t index;        /* its place among the choices */

    size_t kept;       /* how many of its first cells are the document's */
    int64_t first_pos; /* of the first of those */
    size_t lead_in;    /* how many of those come before the first score */
    bool is_copy;      /* another choice holds the same prompt */
} et_response_list;

typedef struct et_response {
    const et_chunk *chunk;
    const et_producer *producer;
    const et_keys *keys;
    bool may_be_left_out; /* there is a note to count it in */

    ET_VECTOR(et_response_list) lists; /* in the order of their choices */
    et_scored scored;                  /* 0 if the response is left out */
    bool is_placed;                    /* it says how long the prompt was */
} et_response;

/* Fills the members after the first four. The caller frees lists.at, even after a failure. */
int et_reconcile_response(et_response *response, et_error *error);

/* A hash of a list's kept tokens and their positions, which is the same whichever server scored them. */
uint64_t et_fingerprint_of(const et_response *response, const et_response_list *list);

#endif
