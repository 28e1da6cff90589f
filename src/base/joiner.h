/* Makes valid UTF-8 of bytes that come in parts, such as tokens, which may split a character. */
#ifndef ET_BASE_JOINER_H
#define ET_BASE_JOINER_H

#include "base/output.h"

/* Starts zeroed. */
typedef struct et_joiner {
    char pending[5]; /* the start of a character, and a NUL */
    size_t count;
    bool has_begun; /* until then, the end of a character whose start was never seen is dropped */
} et_joiner;

static inline bool et_continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

bool et_is_utf8(const char *text);

/* Adds the characters that end in this part, and U+FFFD for bytes that make none. */
void et_join(et_joiner *joiner, const char *part, et_output *out);

#endif
