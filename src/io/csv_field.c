#include "io/csv_field.h"

#include "base/number.h"

#include <csv.h>
#include <math.h>
#include <string.h>

/* What a character means to a spreadsheet or a reader of CSV. A table may have a text in every row, so this
 * is looked up. */
enum { IS_PASSED_OVER = 1, STARTS_FORMULA = 2, NEEDS_QUOTES = 4 };

static bool has_role(char character, unsigned role)
{
    static const unsigned char roles[256] = {['\''] = IS_PASSED_OVER,
                                             [' '] = IS_PASSED_OVER,
                                             ['\t'] = IS_PASSED_OVER | NEEDS_QUOTES,
                                             ['\r'] = IS_PASSED_OVER | NEEDS_QUOTES,
                                             ['\n'] = IS_PASSED_OVER | NEEDS_QUOTES,
                                             ['='] = STARTS_FORMULA,
                                             ['+'] = STARTS_FORMULA,
                                             ['-'] = STARTS_FORMULA,
                                             ['@'] = STARTS_FORMULA,
                                             [','] = NEEDS_QUOTES,
                                             [';'] = NEEDS_QUOTES,
                                             ['"'] = NEEDS_QUOTES};
    return roles[(unsigned char)character] & role;
}

bool et_csv_is_formula(const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end && has_role(*text, IS_PASSED_OVER))
        text++;
    if (text == end || !has_role(*text, STARTS_FORMULA))
        return false;
    double number;
    return et_parse_number(text, end, '.', &number) != end || !isfinite(number);
}

static bool needs_quotes(const char *text, size_t length)
{
    if (length == 0 || text[0] == ' ' || text[length - 1] == ' ')
        return true;
    for (size_t i = 0; i < length; i++)
        if (has_role(text[i], NEEDS_QUOTES))
            return true;
    return false;
}

static void put_field(et_output *out, const char *text, size_t length)
{
    if (!needs_quotes(text, length)) {
        et_put_bytes(out, text, length);
        return;
    }
    size_t most = 2 * length + 2;
    char *room = et_put_room(out, most);
    if (!room)
        return;
    out->bytes.count -= most - csv_write(room, most, text, length);
    out->bytes.at[out->bytes.count] = '\0';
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
