/* A token's code: one number that stands for it, whether a file or a key gives its id or its text. */
#ifndef ET_SCORES_TOKEN_CODE_H
#define ET_SCORES_TOKEN_CODE_H

#include "formats/format.h"

#define ET_TEXT_TOKEN 0x80000000U /* set in a token's code when that is a hash of its text, not an id */

/* Whether a number can stand for the text. "007" and "7" are different names. */
bool et_is_plain_integer(const char *text, size_t length, int64_t *number);

/* The number that text spells, if it is an id; else a hash with ET_TEXT_TOKEN set. */
uint32_t et_token_code(const char *text, size_t length);

/* The same for an item of any type; ET_MISSING if it is no token. */
uint32_t et_token_code_at(const et_items *tokens, size_t item);

#endif
