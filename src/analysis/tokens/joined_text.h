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

/* If so, the frame's text needs the carry of the frame before it. */
bool et_starts_inside_character(const et_token_text *text, const et_frame *frame);

/* Gives "" for a token that has no text. NULL when memory is short. */
const char **et_join_frame(const et_token_text *text, const et_frame *frame, et_text_carry *carry,
                           et_arena *arena);

#endif
