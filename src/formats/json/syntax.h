/* JSON's grammar over the tokens that simdjson found, and the messages for text that breaks it.
 *
 * A text is a stream of objects and lists. It is followed by ET_JSON_PADDING bytes, the first of them NUL.
 */
#ifndef ET_FORMATS_JSON_SYNTAX_H
#define ET_FORMATS_JSON_SYNTAX_H

#include "base/digits.h"
#include "base/error.h"
#include "base/number.h"
#include "base/vector.h"
#include "formats/json/index.h"

#include <math.h>
#include <string.h>

_Static_assert((int)ET_JSON_PADDING >= (int)ET_SLACK, "numbers are read in whole words");

enum { ET_JSON_MOST_DEPTH = 128 };
#define ET_JSON_MARK "\xef\xbb\xbf" /* the byte order mark */

typedef enum et_json_kind {
    ET_JSON_NULL,
    ET_JSON_BOOLEAN,
    ET_JSON_NUMBER,
    ET_JSON_STRING,
    ET_JSON_ARRAY,
    ET_JSON_OBJECT,
    ET_JSON_INVALID
} et_json_kind;

typedef enum et_json_token {
    ET_JSON_OPEN,
    ET_JSON_CLOSE,
    ET_JSON_COMMA,
    ET_JSON_COLON,
    ET_JSON_KEY,
    ET_JSON_QUOTED,
    ET_JSON_WORD,
    ET_JSON_MISPLACED
} et_json_token;

typedef enum et_json_expected {
    ET_JSON_WANT_RECORD,
    ET_JSON_WANT_FIRST_VALUE,
    ET_JSON_WANT_VALUE,
    ET_JSON_WANT_FIRST_KEY,
    ET_JSON_WANT_KEY,
    ET_JSON_WANT_COLON,
    ET_JSON_WANT_COMMA
} et_json_expected;

/* Starts zeroed. */
typedef struct et_json_grammar {
    et_json_expected expected;
    unsigned depth;
    bool is_object[ET_JSON_MOST_DEPTH + 1];
} et_json_grammar;

static inline bool et_json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline et_json_token et_json_close(et_json_grammar *grammar, char c)
{
    if (c != (grammar->is_object[grammar->depth] ? '}' : ']'))
        return ET_JSON_MISPLACED;
    grammar->expected = --grammar->depth ? ET_JSON_WANT_COMMA : ET_JSON_WANT_RECORD;
    return ET_JSON_CLOSE;
}

static inline et_json_token et_json_open(et_json_grammar *grammar, char c)
{
    if (grammar->depth == ET_JSON_MOST_DEPTH)
        return ET_JSON_MISPLACED;
    grammar->is_object[++grammar->depth] = c == '{';
    grammar->expected = c == '{' ? ET_JSON_WANT_FIRST_KEY : ET_JSON_WANT_FIRST_VALUE;
    return ET_JSON_OPEN;
}

/* Takes the token that starts with c. A word is anything else where a value belongs: see et_json_word. */
static inline et_json_token et_json_take(et_json_grammar *grammar, char c)
{
    et_json_expected expected = grammar->expected;
    if (expected == ET_JSON_WANT_COMMA) {
        if (c != ',')
            return et_json_close(grammar, c);
        grammar->expected = grammar->is_object[grammar->depth] ? ET_JSON_WANT_KEY : ET_JSON_WANT_VALUE;
        return ET_JSON_COMMA;
    }
    if (expected <= ET_JSON_WANT_VALUE) {
        if (c == '[' || c == '{')
            return et_json_open(grammar, c);
        if (expected == ET_JSON_WANT_RECORD)
            return ET_JSON_MISPLACED;
        if (c == ']' && expected == ET_JSON_WANT_FIRST_VALUE)
            return et_json_close(grammar, c);
        grammar->expected = ET_JSON_WANT_COMMA;
        return c == '"' ? ET_JSON_QUOTED : ET_JSON_WORD;
    }
    if (expected == ET_JSON_WANT_COLON) {
        if (c != ':')
            return ET_JSON_MISPLACED;
        grammar->expected = ET_JSON_WANT_VALUE;
        return ET_JSON_COLON;
    }
    if (c != '"')
        return expected == ET_JSON_WANT_FIRST_KEY ? et_json_close(grammar, c) : ET_JSON_MISPLACED;
    grammar->expected = ET_JSON_WANT_COLON;
    return ET_JSON_KEY;
}

static inline bool et_json_ends_word(char c)
{
    return c == ',' || c == ']' || c == '}' || et_json_is_space(c);
}

/* Reads a number, Python's NaN and Infinity included, or true, false or null as 1, 0 or NaN. */
static inline et_json_kind et_json_word(const char *word, const char *end, double *value)
{
    uint64_t digits = et_load_digits(word);
    unsigned length = et_leading_digits(digits);
    if (length && et_json_ends_word(word[length])) {
        *value = (double)(int64_t)et_join_digits(et_keep_bytes(digits, length));
        return ET_JSON_NUMBER;
    }
    const char *after = et_read_decimal(word, '.', value);
    if (after && et_json_ends_word(*after))
        return ET_JSON_NUMBER;
    after = et_parse_number(word, end, '.', value);
    if (after)
        return et_json_ends_word(*after) ? ET_JSON_NUMBER : ET_JSON_INVALID;
    if (!memcmp(word, "null", 4) && et_json_ends_word(word[4])) {
        *value = NAN;
        return ET_JSON_NULL;
    }
    bool is_true = !memcmp(word, "true", 4) && et_json_ends_word(word[4]);
    *value = is_true;
    return is_true || (!memcmp(word, "false", 5) && et_json_ends_word(word[5])) ? ET_JSON_BOOLEAN
                                                                                : ET_JSON_INVALID;
}

/* A bit for each of eight bytes that is no digit. What follows a byte that is not ASCII may have one too. */
static inline uint32_t et_json_non_digits(const char *at)
{
    return (uint32_t)(et_other_bytes(et_load_digits(at)) * 0x0002040810204081U >> 56);
}

/* Whether et_json_word would take the word. A plain decimal is checked much faster than it is parsed. */
static inline bool et_json_is_word(const char *word, const char *end)
{
    const char *digits = word + (*word == '-');
    uint32_t others = et_json_non_digits(digits) | et_json_non_digits(digits + 8) << 8 |
                      et_json_non_digits(digits + 16) << 16 | 3U << 24;
    int whole = __builtin_ctz(others),
        length = digits[whole] == '.' ? __builtin_ctz(others & (others - 1)) : whole;
    double unused;
    return (whole && et_json_ends_word(digits[length])) ||
           et_json_word(word, end, &unused) != ET_JSON_INVALID;
}

/* Adds the padding after the text, without counting it. False when memory is short. */
bool et_json_pad(et_bytes *text);

/* Whether a misplaced token is only a mark that joining files leaves between records. */
bool et_json_is_seam(const et_json_grammar *grammar, const char *token);

/* The length of the valid character or escape at this place in a string, or 0. */
size_t et_json_character_length(const char *at);

/* Finishes what et_json_index_text began: checks the escapes, or finds the fault that it met. */
int et_json_check_strings(et_json_indexed indexed, const char *text, const char *end, const char **fault,
                          et_error *error);

int et_json_fail_character(const char *at, const char *end, et_error *error);
int et_json_fail_token(const et_json_grammar *grammar, const char *token, const char *end, et_error *error);
int et_json_fail_word(const char *word, const char *end, et_error *error);
int et_json_fail_cut(et_error *error);

/* Counts lines up to a place that only moves forwards. */
typedef struct et_json_lines {
    const char *next, *end; /* the first line feed not yet counted, or end */
    uint64_t count;
} et_json_lines;

static inline et_json_lines et_json_lines_from(const char *text, const char *end, uint64_t count)
{
    const char *next = memchr(text, '\n', (size_t)(end - text));
    return (et_json_lines){next ? next : end, end, count};
}

uint64_t et_json_count_byte(const char *text, const char *end, char byte);

static inline uint64_t et_json_count_lines(const char *text, const char *end)
{
    return et_json_count_byte(text, end, '\n');
}

static inline uint64_t et_json_line_at(et_json_lines *lines, const char *at)
{
    at = ET_MIN(at, lines->end);
    if (lines->next < at)
        *lines = et_json_lines_from(at, lines->end, lines->count + et_json_count_lines(lines->next, at));
    return lines->count;
}

#endif
