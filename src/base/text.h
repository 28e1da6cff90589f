/* Small string helpers that behave the same in every locale. */
#ifndef ET_BASE_TEXT_H
#define ET_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ET_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* vsnprintf and snprintf in the C locale. */
int et_vformat(char *buffer, size_t size, const char *format, va_list arguments);
int et_format_into(char *buffer, size_t size, const char *format, ...) ET_PRINTF(3);

/* The same into memory that the caller frees. NULL when memory is short. */
char *et_new_text(const char *format, ...) ET_PRINTF(1);

/* Adds to the text in buffer, cutting it to size. */
void et_append(char *buffer, size_t size, const char *format, ...) ET_PRINTF(3);

static inline char et_lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

/* The first place of word, which is in lower case, in text of any letter case. NULL if there is none. */
const char *et_find_in_any_case(const char *text, const char *word);

/* Like strcmp, but digits compare as numbers, so "v9" is before "v10". Digits that start with a zero are a
 * fraction, so "0.05" is before "0.1". */
int et_compare_versions(const char *a, const char *b);

/* The length of the valid UTF-8 character at the start of NUL-terminated text, or 0. */
size_t et_utf8_length(const char *text);

#define ET_REPLACEMENT_CHARACTER 0xfffdU

/* Steps past one character, or past one invalid byte, which reads as the replacement character. */
uint32_t et_next_character(const char **text);

/* Whether a character would drive a terminal, reorder the text around it or break XML. */
bool et_is_control(uint32_t code);

/* Replaces control characters and invalid UTF-8 with '?', so that a dump cannot drive a terminal. */
void et_make_printable(char *text);

/* Whether all of text is a decimal integer with an optional minus sign. */
bool et_parse_integer(const char *text, size_t length, int64_t *value);

uint64_t et_hash_text(const void *text, size_t length);

/* A bijective scramble of 64 bits (the SplitMix64 finaliser). */
static inline uint64_t et_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

#endif
