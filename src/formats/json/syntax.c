#include "formats/json/syntax.h"

#include "base/kernels.h"
#include "base/text.h"

enum { EXCERPT = 24 };

static const char *const rewrite = "the file is damaged or was edited; write it again";

bool et_json_pad(et_bytes *text)
{
    if (!et_reserve(text, text->count + ET_JSON_PADDING))
        return false;
    memset(text->at + text->count, 0, ET_JSON_PADDING);
    return true;
}

ET_VECTORISED uint64_t et_json_count_byte(const char *text, const char *end, char byte)
{
    uint64_t count = 0;
    while (text < end) {
        /* Counting in a byte keeps the vector lanes narrow. */
        size_t size = ET_MIN((size_t)(end - text), 192);
        uint8_t found = 0;
        for (size_t i = 0; i < size; i++)
            found += text[i] == byte;
        count += found;
        text += size;
    }
    return count;
}

bool et_json_is_seam(const et_json_grammar *grammar, const char *token)
{
    if (grammar->depth)
        return false;
    size_t length = !memcmp(token, ET_JSON_MARK, 3) ? 3 : *token == '\x1a'; /* DOS's end of file */
    char next = token[length];
    return length && (!next || next == '{' || next == '[' || et_json_is_space(next));
}

static size_t escape_length(const char *at)
{
    if (at[1] != 'u')
        return at[1] && strchr("\"\\/bfnrt", at[1]) ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if ((unsigned)(at[i] - '0') > 9 && (unsigned)((at[i] | ' ') - 'a') > 5)
            return 0;
    return 6;
}

size_t et_json_character_length(const char *at)
{
    if (*at == '\\')
        return escape_length(at);
    return (unsigned char)*at < ' ' ? 0 : et_utf8_length(at);
}

/* The first byte that no string can hold, or that is not UTF-8; else end. */
static const char *find_bad_character(const char *at, const char *end)
{
    for (bool is_inside = false; at < end;) {
        size_t length = is_inside ? et_json_character_length(at) : et_utf8_length(at);
        if (!length)
            return at;
        is_inside ^= *at == '"';
        at += length;
    }
    return end;
}

static const char *find_bad_escape(const char *at, const char *end)
{
    while (at < end && (at = memchr(at, '\\', (size_t)(end - at)))) {
        size_t length = escape_length(at);
        if (!length)
            return at;
        at += length;
    }
    return NULL;
}

int et_json_check_strings(et_json_indexed indexed, const char *text, const char *end, const char **fault,
                          et_error *error)
{
    if (indexed == ET_JSON_NO_MEMORY) {
        *fault = text;
        return et_fail_memory(error);
    }
    *fault = indexed == ET_JSON_INDEXED ? find_bad_escape(text, end) : find_bad_character(text, end);
    return *fault ? et_json_fail_character(*fault, end, error) : 0;
}

static int excerpt_length(const char *at, const char *end)
{
    int length = 0;
    while (length < EXCERPT && at + length < end && at[length] != '\n' && at[length] != '\r')
        length++;
    return length;
}

int et_json_fail_character(const char *at, const char *end, et_error *error)
{
    /* A whole string would have at least its closing quote and a bracket still to come. */
    if (end - at < 3 || (*at == '\\' && end - at < 6))
        return et_json_fail_cut(error);
    if (*at == '\n' || *at == '\r') {
        et_fail(error, "the line ends inside a JSON string");
        return et_remedy(error, "the line was truncated or a quote is missing; write the file again");
    }
    if ((unsigned char)*at >= 0x80) {
        et_fail(error, "the text is not UTF-8, as JSON must be (byte 0x%02x)", (unsigned char)*at);
        return et_remedy(error, "save the file as UTF-8");
    }
    if (*at == '\\')
        et_fail(error, "not valid JSON: an unknown escape at '%.*s'", excerpt_length(at, end), at);
    else
        et_fail(error, "not valid JSON: control character 0x%02x in a string", (unsigned char)*at);
    return et_remedy(error, "%s", rewrite);
}

static int fail_expected(const char *what, const char *at, const char *end, et_error *error)
{
    if (!*at) {
        et_fail(error, "not valid JSON: the file holds NUL bytes, as when its writer died");
        return et_remedy(error, "write it again");
    }
    et_fail(error, "not valid JSON: expected %s at '%.*s'", what, excerpt_length(at, end), at);
    if (*at == '\'' || *at == '(' || !memcmp(at, "None", 4) || !memcmp(at, "True", 4) ||
        !memcmp(at, "False", 5))
        return et_remedy(error, "this is how Python prints a value; write it with json.dumps instead");
    if (*at == '`')
        return et_remedy(error, "remove the lines of the markdown fence");
    if (*at == '/' || *at == '#')
        return et_remedy(error, "remove the comment, which JSON does not allow");
    if (*at == ']' || *at == '}')
        return et_remedy(error, "remove any trailing comma before it, or write the file again");
    return et_remedy(error, "%s", rewrite);
}

int et_json_fail_token(const et_json_grammar *grammar, const char *token, const char *end, et_error *error)
{
    bool opens = *token == '[' || *token == '{';
    switch (grammar->expected) {
    case ET_JSON_WANT_RECORD:
        return fail_expected("an object or a list", token, end, error);
    case ET_JSON_WANT_FIRST_VALUE:
    case ET_JSON_WANT_VALUE:
        et_fail(error, "the JSON is nested deeper than the limit of %d levels", ET_JSON_MOST_DEPTH);
        return et_remedy(error, "write one list of scores a line");
    case ET_JSON_WANT_COLON:
        fail_expected("':'", token, end, error);
        break;
    case ET_JSON_WANT_COMMA:
        fail_expected(grammar->is_object[grammar->depth] ? "',' or '}'" : "',' or ']'", token, end, error);
        break;
    default:
        fail_expected("a key in double quotes", token, end, error);
    }
    return opens ? et_remedy(error, "the record before this was truncated; write the file again") : -1;
}

int et_json_fail_word(const char *word, const char *end, et_error *error)
{
    const char *after = word;
    while (after < end && *after && !et_json_ends_word(*after))
        after++;
    if (after == end)
        return et_json_fail_cut(error);
    return fail_expected("a value", *after ? word : after, end, error);
}

int et_json_fail_cut(et_error *error)
{
    et_fail(error, "the JSON is truncated: it ends in the middle of a value");
    return et_remedy(error, "its writer was stopped or the copy is incomplete; write the file again");
}
