#include "formats/json/syntax.h"

#include "base/span.h"

#include <ctype.h>

enum { EXCERPT = 24 };

static const char write_again[] = "the file is damaged or was edited; write it again";

static const char *end_of(const et_json_columns *columns)
{
    return columns->text.at + columns->text.length;
}

static int excerpt_length(const char *at)
{
    return (int)ET_MIN(strcspn(at, "\r\n"), EXCERPT);
}

static int fail_truncated(et_json_columns *columns, et_error *error)
{
    columns->fault = end_of(columns);
    while (columns->fault > columns->text.at && et_json_is_space(columns->fault[-1]))
        columns->fault--;
    et_fail(error, "the JSON is truncated: it ends in the middle of a value");
    return et_remedy(error, "its writer was stopped or the copy is incomplete; write the file again");
}

/* 0 if JSON has no such escape. */
static size_t escape_length(const char *at)
{
    if (at[1] != 'u')
        return at[1] && strchr("\"\\/bfnrt", at[1]) ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)at[i]))
            return 0;
    return 6;
}

/* The first byte that is not UTF-8 or that no string may hold; else end. */
static const char *find_bad_character(const char *at, const char *end)
{
    for (bool is_in_string = false; at < end;) {
        size_t length = is_in_string && *at == '\\' ? escape_length(at) : et_utf8_length(at);
        if (!length || (is_in_string && (unsigned char)*at < ' '))
            return at;
        is_in_string ^= *at == '"';
        at += length;
    }
    return end;
}

static int fail_character(et_json_columns *columns, const char *at, et_error *error)
{
    /* A whole string would have at least its closing quote and a bracket still to come. */
    ptrdiff_t left = end_of(columns) - at;
    if (left < 3 || (*at == '\\' && at[1] == 'u' && left < 6))
        return fail_truncated(columns, error);
    columns->fault = at;
    if (*at == '\n' || *at == '\r') {
        et_fail(error, "the line ends inside a JSON string");
        return et_remedy(error, "the line was truncated or a quote is missing; write the file again");
    }
    if ((unsigned char)*at >= 0x80) {
        et_fail(error, "the text is not UTF-8, as JSON must be (byte 0x%02x)", (unsigned char)*at);
        return et_remedy(error, "save the file as UTF-8");
    }
    if (*at == '\\')
        et_fail(error, "not valid JSON: an unknown escape at '%.*s'", excerpt_length(at), at);
    else
        et_fail(error, "not valid JSON: control character 0x%02x in a string", (unsigned char)*at);
    return et_remedy(error, "%s", write_again);
}

static const char *remedy_at(const char *at)
{
    et_span word = {at, strspn(at, "NoneTruFals")};
    if (*at == '\'' || *at == '(' ||
        (isupper((unsigned char)*at) && et_span_is_one_of(word, "none true false")))
        return "this is how Python prints a value; write it with json.dumps instead";
    if (*at == '`')
        return "remove the lines of the markdown fence";
    if (*at == '/' || *at == '#')
        return "remove the comment, which JSON does not allow";
    if (*at == ']' || *at == '}')
        return "remove any trailing comma before it, or write the file again";
    if (*at == '[' || *at == '{')
        return "the record before this was truncated; write the file again";
    return write_again;
}

static int fail_expected(et_json_columns *columns, const char *expected, const char *at, et_error *error)
{
    const char *after_word = at + strcspn(at, " \t\r\n,:[]{}\"");
    if (after_word < end_of(columns) && !*after_word) {
        et_fail(error, "not valid JSON: the file holds NUL bytes, as when its writer died");
        return et_remedy(error, "write it again");
    }
    et_fail(error, "not valid JSON: expected %s at '%.*s'", expected, excerpt_length(at), at);
    return et_remedy(error, "%s", remedy_at(at));
}

int et_json_fail_syntax(et_json_columns *columns, et_json_fault fault, et_error *error)
{
    const char *at = fault.at, *end = end_of(columns);
    if (fault.kind == ET_JSON_BAD_CHARACTER)
        return fail_character(columns, find_bad_character(columns->text.at, end), error);
    bool is_cut_word = fault.kind == ET_JSON_BAD_VALUE && at + strcspn(at, " \t\r\n,:[]{}") == end;
    if (at >= end || is_cut_word)
        return fail_truncated(columns, error);
    columns->fault = at;
    switch (fault.kind) {
    case ET_JSON_TOO_DEEP:
        et_fail(error, "the JSON is nested deeper than the limit of %d levels", ET_JSON_MOST_DEPTH);
        return et_remedy(error, "write one list of scores a line");
    case ET_JSON_REPEATED_KEY:
        et_fail(error, "an object has the key '%s' twice", fault.key);
        return et_remedy(error, "keep the one that is meant");
    case ET_JSON_BAD_RECORD:
        return fail_expected(columns, "an object or a list", at, error);
    case ET_JSON_BAD_LIST:
        return fail_expected(columns, "',' or ']'", at, error);
    case ET_JSON_BAD_OBJECT:
        return fail_expected(columns, "':', ',', '}' or a key in double quotes", at, error);
    default:
        return fail_expected(columns, "a value", at, error);
    }
}

int et_json_check_escapes(et_json_columns *columns, et_error *error)
{
    const char *at = columns->text.at, *end = end_of(columns);
    while (at < end && (at = memchr(at, '\\', (size_t)(end - at)))) {
        size_t length = escape_length(at);
        if (!length)
            return fail_character(columns, at, error);
        at += length;
    }
    return 0;
}

bool et_json_blank_seams(et_bytes *text)
{
    bool has_seams = false;
    for (char *at = text->at; at < text->at + text->count; at++) {
        if (at > text->at && at[-1] != '\n')
            continue;
        size_t length = memcmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : *at == '\x1a';
        memset(at, ' ', length);
        has_seams |= length > 0;
    }
    return has_seams;
}
