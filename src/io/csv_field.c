#include "io/csv_field.h"

#include "base/number.h"

#include <csv.h>
#include <math.h>
#include <string.h>

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

bool et_csv_is_formula(const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end && is_one_of(*text, "' \t\r\n"))
        text++;
    if (text == end || !is_one_of(*text, "=+-@"))
        return false;
    double number;
    return et_parse_number(text, end, '.', &number) != end || !isfinite(number);
}

static bool needs_quotes(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (is_one_of(text[i], ",;\"\t\r\n"))
            return true;
    return length == 0 || text[0] == ' ' || text[length - 1] == ' ';
}

static void put_field(et_output *out, const char *text, size_t length)
{
    if (!needs_quotes(text, length)) {
        et_put_bytes(out, text, length);
        return;
    }
    size_t size = csv_write(NULL, 0, text, length);
    char *room = et_put_room(out, size);
    if (room)
        csv_write(room, size, text, length);
}

static void put_guarded(et_output *out, const char *text, size_t length)
{
    et_output guarded = {0};
    et_put(&guarded, "'");
    et_put_bytes(&guarded, text, length);
    put_field(out, et_output_text(&guarded), guarded.bytes.count);
    et_output_discard(&guarded, out);
}

void et_put_csv_field(et_output *out, const char *text, size_t length)
{
    if (et_csv_is_formula(text, length))
        put_guarded(out, text, length);
    else
        put_field(out, text, length);
}

bool et_csv_is_decimal_name(et_span text, int64_t *number)
{
    return memchr(text.at, '.', text.length) && et_span_whole_number(text, '.', number);
}

/* A name's own apostrophes are set aside, so that it cannot be taken for a guarded one. */
static bool needs_guard(et_span name)
{
    while (name.length && *name.at == '\'')
        name = (et_span){name.at + 1, name.length - 1};
    int64_t number;
    return et_csv_is_decimal_name(name, &number) && !et_csv_is_formula(name.at, name.length);
}

void et_put_csv_name(et_output *out, const char *name)
{
    size_t length = strlen(name);
    if (needs_guard((et_span){name, length}))
        put_guarded(out, name, length);
    else
        et_put_csv_field(out, name, length);
}

et_span et_csv_unguard_name(et_span field)
{
    bool is_guarded = field.length && *field.at == '\'' && needs_guard(field);
    return is_guarded ? (et_span){field.at + 1, field.length - 1} : field;
}
