/* vLLM's prompt_logprobs: for each token, an object from ids to scores that holds the top k tokens too. */
#ifndef ET_FORMATS_JSON_OWN_TOKENS_H
#define ET_FORMATS_JSON_OWN_TOKENS_H

#include "formats/json/columns.h"

/* Replaces each such object in the lead with the score of the text's own token, and makes that token's id the
 * row's key. ids is NULL if the file does not list them. *guesses then counts where only their order decided.
 */
int et_json_pick_own_tokens(et_json_columns *columns, et_json_column *lead, const et_json_column *ids,
                            uint64_t *guesses, et_error *error);

#endif
