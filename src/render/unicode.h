/* Measuring and wrapping UTF-8 text, the same in every locale. */
#ifndef ET_RENDER_UNICODE_H
#define ET_RENDER_UNICODE_H

#include <stddef.h>
#include <stdint.h>

/* The terminal columns that a character or text takes. */
size_t et_character_width(uint32_t code);
size_t et_text_width(const char *text, size_t length);
size_t et_longest_word(const char *text);

typedef struct et_line {
    const char *text;
    size_t length;
} et_line;

/* Takes the words that fit in width from *text, and at least one: a path or checksum is never cut. */
et_line et_next_line(const char **text, size_t width);

#endif
