/* The context of a fairseq log's scores. Each block carries some of the text before it, and the log's lines
 * do not show how much. */
#ifndef ET_SCORES_FAIRSEQ_H
#define ET_SCORES_FAIRSEQ_H

#include "scores/info.h"

/* The log's attributes. */
typedef struct et_fairseq_clues {
    int64_t context_window; /* -1 if the log does not state it */
    int64_t tokens_per_sample, add_bos_token, blocks, longest_block, tokens;
} et_fairseq_clues;

#define ET_NO_FAIRSEQ_CLUES ((et_fairseq_clues){.context_window = -1})

/* Ignores any other attribute. */
void et_take_fairseq_clue(et_fairseq_clues *clues, const char *key, const char *text);

/* Completes the info of a log. */
int et_describe_fairseq(const et_fairseq_clues *clues, const et_keys *keys, et_info *info, et_error *error);

/* Gives the chunk of one block a context, which is kept in *context. */
void et_add_block_context(const et_cell_rules *rules, et_chunk *chunk, int64_t *context);

#endif
