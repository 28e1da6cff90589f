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

bool et_json_is_word(et_json_value token)
{
    double number;
    return spells_number(token, &number) || is_word(token, "null") || is_word(token, "true") ||
           is_word(token, "false");
}

bool et_json_read_number(et_json_value value, double *number)
{
    *number = ET_NULL;
    if (is_word(value, "null") || is_word(value, "\"\""))
        return true;
    et_json_kind kind = et_json_kind_of(value);
    if ((kind == ET_JSON_NUMBER || kind == ET_JSON_STRING) && spells_number(et_span_unquote(value), number))
        return true;
    *number = NAN;
    return false;
}

/* Reads plain whole numbers or decimals together. Returns whether all were, and gives NaN for the others. */
static bool read_plain_numbers(const et_json_value *values, size_t count, double *numbers)
{
    int64_t wholes[READ_AT_ONCE];
    bool are_whole = et_read_wholes(values, 1, wholes) && et_read_wholes(values, count, wholes);
    if (!are_whole)
        return et_read_decimals(values, count, '.', numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (double)wholes[i];
    return true;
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
