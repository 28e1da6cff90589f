/* Spans of a text file: lines, fields, and numbers as programs and spreadsheets write them. */
#ifndef ET_BASE_SPAN_H
#define ET_BASE_SPAN_H

#include "base/digits.h"
#include "base/number.h"
#include "base/vector.h"

#include <stdint.h>
#include <string.h>

/* The arguments of "%.*s" that quote a span in a message. */
#define ET_SHOW_SPAN(span) (int)ET_MIN((span).length, 40), (span).at

static inline bool et_span_starts_with(et_span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

/* Drops quotes that enclose the span. */
static inline et_span et_span_unquote(et_span span)
{
    bool is_quoted = span.length >= 2 && span.at[0] == '"' && span.at[span.length - 1] == '"';
    return is_quoted ? (et_span){span.at + 1, span.length - 2} : span;
}

/* Takes the first field off a line in which quotes are ordinary text. line->at is NULL after the last. */
static inline et_span et_take_field(et_span *line, char delimiter)
{
    const char *end = memchr(line->at, delimiter, line->length);
    et_span span = {line->at, end ? (size_t)(end - line->at) : line->length};
    *line = end ? (et_span){end + 1, line->length - span.length - 1} : (et_span){NULL, 0};
    return span;
}

/* Drops white space, no-break spaces and byte order marks from both ends. */
et_span et_span_trim(et_span span);

/* Whether the span is one of the space-separated words, in any letter case. */
bool et_span_is_one_of(et_span span, const char *words);

static inline bool et_is_one_of(const char *text, const char *words)
{
    return et_span_is_one_of((et_span){text, strlen(text)}, words);
}

/* Whether a line is a comment or a Markdown fence. A spreadsheet's #N/A or #NUM! is neither. */
bool et_span_is_comment(et_span line);

/* Whether all of the span is a number as a program writes it. */
static inline bool et_span_plain_number(et_span span, char point, double *value)
{
    return et_parse_number(span.at, span.at + span.length, point, value) == span.at + span.length;
}

/* Takes a typographic minus and grouped thousands, and gives NaN for an empty span, NA, null and None. point
 * is the file's decimal mark, which tells what 1,000 is; with 0, a lone mark is always decimal. */
bool et_span_number(et_span span, char point, double *value);

/* The last ',' or '.' in a number, or 0. */
char et_span_point(et_span span);

/* Whether the span holds a number and not a blank or a word. */
bool et_span_is_numeral(et_span span);

/* Also takes 3.0 and 3e0. */
bool et_span_whole_number(et_span span, char point, int64_t *value);

/* The byte that ends the lines of a file that starts with text: '\n' or '\r'. */
char et_find_newline(const char *text, size_t size);

/* Takes the first line off text, and returns it without its ending. */
et_span et_take_line(et_span *text, char newline);

#endif
