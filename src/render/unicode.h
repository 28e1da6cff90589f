/* Measuring and wrapping UTF-8 text, the same in every locale. */
#ifndef ET_RENDER_UNICODE_H
#define ET_RENDER_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ET_REPLACEMENT_CHARACTER 0xfffdU

/* Steps past one character, or past one invalid byte, which reads as the replacement character. */
uint32_t et_next_character(const char **text);

/* Whether a character would drive a terminal, reorder the text around it or break XML. */
bool et_is_control(uint32_t code);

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
