#include "base/span.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 };

static const char *const spaces[] = {" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u2009", "\ufeff", NULL};
static const char *const minus_signs[] = {"\u2212", "\u2013", NULL};
static const char *const group_marks[] = {",", ".", "'", " ", "\u00a0", "\u202f", "\u2009", "\u2019", NULL};

/* The length of the affix that the span starts or ends with, or 0. */
static size_t affix_length(et_span span, const char *const *affixes, bool at_end)
{
    for (; *affixes; affixes++) {
        size_t length = strlen(*affixes);
        if (length <= span.length && !memcmp(span.at + (at_end ? span.length - length : 0), *affixes, length))
            return length;
    }
    return 0;
}

static et_span after(et_span span, size_t length)
{
    return (et_span){span.at + length, span.length - length};
}

static bool is_visible_ascii(char c)
{
    return (unsigned)(c - '!') <= '~' - '!';
}

et_span et_span_trim(et_span span)
{
    size_t length = 0;
    while (span.length && !is_visible_ascii(span.at[0]) && (length = affix_length(span, spaces, false)))
        span = after(span, length);
    while (span.length && !is_visible_ascii(span.at[span.length - 1]) &&
           (length = affix_length(span, spaces, true)))
        span.length -= length;
    return span;
}

static bool is_word(et_span span, const char *word)
{
    for (size_t i = 0; i < span.length; i++)
        if (et_lower_case(span.at[i]) != word[i])
            return false;
    return true;
}

bool et_span_is_one_of(et_span span, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == span.length && is_word(span, words))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool et_span_is_comment(et_span line)
{
    if (!et_span_starts_with(line, "#"))
        return et_span_starts_with(line, "```");
    return line.length < 3 || line.at[1] < 'A' || line.at[1] > 'Z' || line.at[2] >= 'a';
}

static size_t count_digits(et_span span)
{
    size_t count = 0;
    while (count < span.length && et_is_digit(span.at[count]))
        count++;
    return count;
}

char et_span_point(et_span span)
{
    while (span.length--)
        if (span.at[span.length] == ',' || span.at[span.length] == '.')
            return span.at[span.length];
    return 0;
}

static char last_mark(et_span span)
{
    char point = et_span_point(span);
    return point ? point : '.';
}

/* Copies the number with an ASCII sign and no marks between thousands. */
static et_span ungroup(et_span span, char point, char *plain)
{
    size_t length = 0;
    size_t sign = span.at[0] == '-' ? 1 : affix_length(span, minus_signs, false);
    if (sign)
        plain[length++] = '-';
    span = after(span, sign);
    for (size_t digits = count_digits(span); digits && digits <= 3; digits = 3) {
        et_span rest = after(span, digits);
        size_t mark = affix_length(rest, group_marks, false);
        if (!mark || rest.at[0] == point || count_digits(after(rest, mark)) != 3)
            break;
        memcpy(plain + length, span.at, digits);
        length += digits;
        span = after(rest, mark);
    }
    memcpy(plain + length, span.at, span.length);
    return (et_span){plain, length + span.length};
}

bool et_span_number(et_span span, char point, double *value)
{
    span = et_span_trim(span);
    if (!point)
        point = last_mark(span);
    if (span.length && et_span_plain_number(span, point, value))
        return true;
    if (!span.length || et_span_is_one_of(span, "na n/a #n/a <na> null none")) {
        *value = NAN;
        return true;
    }
    if (span.length > LONGEST_NUMBER)
        return false;
    char buffer[LONGEST_NUMBER];
    et_span plain = ungroup(span, point, buffer);
    return et_span_plain_number(plain, last_mark(plain), value);
}

bool et_span_is_numeral(et_span span)
{
    double value = NAN;
    return et_span_number(span, 0, &value) && isfinite(value);
}

bool et_span_whole_number(et_span span, char point, int64_t *value)
{
    span = et_span_trim(span);
    if (et_parse_integer(span.at, span.length, value))
        return true;
    double number = NAN;
    if (!et_span_number(span, point, &number) || !(fabs(number) <= 0x1p53))
        return false;
    *value = (int64_t)number;
    return (double)*value == number;
}

char et_find_newline(const char *text, size_t size)
{
    size_t i = 0;
    while (i < size && text[i] != '\r' && text[i] != '\n')
        i++;
    size_t first = i;
    while (i < size && text[i] == '\r')
        i++;
    return i > first && i < size && text[i] != '\n' ? '\r' : '\n';
}

et_span et_take_line(et_span *text, char newline)
{
    const char *end = memchr(text->at, newline, text->length);
    et_span line = {text->at, end ? (size_t)(end - text->at) : text->length};
    *text = after(*text, line.length + (end != NULL));
    while (line.length && line.at[line.length - 1] == '\r')
        line.length--;
    return line;
}
