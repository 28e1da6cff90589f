#include "formats/spellings.h"

#include <ctype.h>
#include <stdlib.h>

#define ESCAPED_NUL "<0x00>"

enum { ESCAPE_LENGTH = sizeof ESCAPED_NUL - 1 };

/* The byte of the escape that text starts with, or 0 if it starts with none. */
static unsigned char escaped_byte(et_span text)
{
    if (text.length < ESCAPE_LENGTH || !et_span_starts_with(text, "<0x") || text.at[5] != '>')
        return 0;
    const char digits[] = {text.at[3], text.at[4], '\0'};
    bool is_number = isxdigit((unsigned char)digits[0]) && isxdigit((unsigned char)digits[1]);
    return is_number ? (unsigned char)strtol(digits, NULL, 16) : 0;
}

void et_put_escaped_spelling(et_output *out, const char *bytes)
{
    for (const char *end = bytes + strlen(bytes); bytes < end;) {
        size_t length = et_utf8_length(bytes);
        bool is_control = (unsigned char)*bytes < ' ' || *bytes == '\x7f';
        if (!length || is_control || escaped_byte((et_span){bytes, (size_t)(end - bytes)})) {
            et_print(out, "<0x%02X>", (unsigned char)*bytes++);
        } else {
            et_put_bytes(out, bytes, length);
            bytes += length;
        }
    }
}

void et_put_unescaped_spelling(et_output *out, et_span escaped)
{
    size_t done = 0;
    for (size_t i = 0; i + ESCAPE_LENGTH <= escaped.length; i++) {
        char byte = (char)escaped_byte((et_span){escaped.at + i, escaped.length - i});
        if (!byte)
            continue;
        et_put_bytes(out, escaped.at + done, i - done);
        et_put_bytes(out, &byte, 1);
        done = i + ESCAPE_LENGTH;
    }
    et_put_bytes(out, escaped.at + done, escaped.length - done);
}

static int refuse_size(et_error *error)
{
    et_fail(error, "a table of spellings takes ids below %d, and %d MiB of text", ET_MOST_SPELLED_IDS,
            ET_MOST_SPELLING_BYTES >> 20);
    return et_remedy(error, "give the ids and spellings of a tokenizer's tokens");
}

/* Makes the table's text from start on the spelling of id. */
static int close_spelling(et_spellings *table, uint64_t id, size_t start, et_error *error)
{
    et_put_bytes(&table->text, "", 1);
    if (id >= ET_MOST_SPELLED_IDS || table->text.bytes.count > ET_MOST_SPELLING_BYTES) {
        table->text.bytes.count = start;
        return refuse_size(error);
    }
    if (table->text.failed || !et_extend(&table->starts, id + 1))
        return et_fail_memory(error);
    const char *known = et_spelling_of(table, (uint32_t)id);
    if (!known) {
        table->starts.at[id] = (uint32_t)start + 1;
        return 0;
    }
    table->text.bytes.count = start;
    if (strcmp(known, table->text.bytes.at + start) == 0)
        return 0;
    et_fail(error, "the token id %llu is spelled in two ways", (unsigned long long)id);
    return et_remedy(error, "use one tokenizer for the whole of a run");
}

int et_add_spelling(et_spellings *table, uint64_t id, et_span bytes, et_error *error)
{
    size_t start = table->text.bytes.count;
    for (size_t i = 0; i < bytes.length; i++) {
        if (bytes.at[i])
            et_put_bytes(&table->text, bytes.at + i, 1);
        else
            et_put(&table->text, ESCAPED_NUL);
    }
    return close_spelling(table, id, start, error);
}

int et_add_spelling_lines(et_spellings *table, et_span lines, et_error *error)
{
    for (size_t number = 1; lines.length; number++) {
        et_span line = et_take_line(&lines, '\n'), digits = et_take_field(&line, '\t');
        int64_t id;
        if (!line.at || !et_parse_integer(digits.at, digits.length, &id) || id < 0) {
            et_fail(error, "line %zu of its table of spellings is not an id, a tab and text", number);
            return et_remedy(error, "write the file again");
        }
        size_t start = table->text.bytes.count;
        et_put_unescaped_spelling(&table->text, line);
        if (close_spelling(table, (uint64_t)id, start, error))
            return -1;
    }
    return 0;
}

void et_put_spelling_lines(et_output *out, const et_spellings *table)
{
    for (uint32_t id = 0; id < table->starts.count; id++) {
        const char *spelling = et_spelling_of(table, id);
        if (!spelling)
            continue;
        et_print(out, "%u\t", id);
        et_put_escaped_spelling(out, spelling);
        et_put(out, "\n");
    }
}

void et_spellings_free(et_spellings *table)
{
    free(table->starts.at);
    free(table->text.bytes.at);
    *table = (et_spellings){0};
}
