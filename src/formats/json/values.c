#include "formats/json/values.h"

#include "base/number.h"
#include "formats/chunk.h"

#include <math.h>

enum { READ_AT_ONCE = 64 };

/* The readers of digits look past a token's end. */
static const char nothing[ET_SLACK];
const et_json_value et_json_missing = {nothing, 0};

static bool is_word(et_json_value value, const char *word)
{
    return value.length == strlen(word) && memcmp(value.at, word, value.length) == 0;
}

static bool spells_number(et_span text, double *number)
{
    const char *end = text.at + text.length;
    return et_parse_number(text.at, end, '.', number) == end;
}

/* The readers of digits take 03 and 2., which in JSON can only be what is left of a damaged number. */
static bool has_loose_ends(et_json_value token)
{
    const char *digits = token.at + (token.at[0] == '-');
    return ((digits[0] == '0') & et_is_digit(digits[1])) | (token.at[token.length - 1] == '.');
}

/* Python's NaN and Infinity count too. */
static bool is_number(et_json_value token, double *number)
{
    if (!spells_number(token, number))
        return false;
    const char *point = memchr(token.at, '.', token.length);
    bool starts_well = et_is_digit(token.at[token.at[0] == '-']) || !isfinite(*number);
    return starts_well && !has_loose_ends(token) && (!point || et_is_digit(point[1]));
}

bool et_json_is_word(et_json_value token)
{
    double number;
    return is_number(token, &number) || is_word(token, "null") || is_word(token, "true") ||
           is_word(token, "false");
}

bool et_json_read_number(et_json_value value, double *number)
{
    *number = ET_NULL;
    if (is_word(value, "null") || is_word(value, "\"\""))
        return true;
    et_json_kind kind = et_json_kind_of(value);
    if (kind == ET_JSON_NUMBER && is_number(value, number))
        return true;
    if (kind == ET_JSON_STRING && spells_number(et_span_unquote(value), number))
        return true;
    *number = NAN;
    return false;
}

/* Reads plain whole numbers or decimals together. Returns whether all were, and gives NaN for the others. */
static bool read_plain_numbers(const et_json_value *values, size_t count, double *numbers)
{
    int64_t wholes[READ_AT_ONCE];
    bool are_whole = et_read_wholes(values, 1, wholes) && et_read_wholes(values, count, wholes);
    for (size_t i = 0; are_whole && i < count; i++)
        numbers[i] = (double)wholes[i];
    bool are_all_read = are_whole || et_read_decimals(values, count, '.', numbers);
    for (size_t i = 0; i < count; i++)
        if ((are_all_read || !isnan(numbers[i])) && has_loose_ends(values[i])) {
            numbers[i] = NAN;
            are_all_read = false;
        }
    return are_all_read;
}

bool et_json_read_numbers(const et_json_value *values, size_t count, double *numbers)
{
    bool are_all_numbers = true;
    for (size_t first = 0; first < count; first += READ_AT_ONCE) {
        size_t end = ET_MIN(first + READ_AT_ONCE, count);
        if (read_plain_numbers(values + first, end - first, numbers + first))
            continue;
        for (size_t i = first; i < end; i++) {
            if (isnan(numbers[i]))
                et_json_read_number(values[i], &numbers[i]);
            are_all_numbers &= !isnan(numbers[i]);
        }
    }
    return are_all_numbers;
}
