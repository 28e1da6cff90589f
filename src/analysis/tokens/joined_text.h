/* The text of each token of a frame, as valid UTF-8. A character that is split belongs to the last of its
 * tokens, so that they join into the right text. */
#ifndef ET_ANALYSIS_TOKENS_JOINED_TEXT_H
#define ET_ANALYSIS_TOKENS_JOINED_TEXT_H

#include "analysis/tokens/notation.h"
#include "base/joiner.h"

/* What one frame leaves for the next. Starts zeroed. */
typedef struct et_text_carry {
    et_joiner joiner;
    uint32_t doc;
    int64_t end;
} et_text_carry;

/* For each id of a table of spellings, whether it stands for whole characters. */
typedef ET_VECTOR(bool) et_whole_ids;

/* False when memory is short. */
bool et_find_whole_ids(const et_spellings *table, et_whole_ids *whole);

/* If so, the frame's text needs the carry of the frame before it. */
bool et_starts_inside_character(const et_token_text *text, const et_frame *frame);

/* ids has an item for each token. The text is NULL for a token that the table spells as it is, which is much
 * the commonest case, and "" for one that has none. Returns NULL when memory is short. */
const char **et_join_frame(const et_token_text *text, et_whole_ids whole, const et_frame *frame,
                           const uint32_t *ids, et_text_carry *carry, et_arena *arena);

#endif
