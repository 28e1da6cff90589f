/* JSON values as the text spells them, and the numbers that they stand for. */
#ifndef ET_FORMATS_JSON_VALUES_H
#define ET_FORMATS_JSON_VALUES_H

#include "base/digits.h"
#include "base/vector.h"

/* A scalar is its token, with any quotes. A list or an object is its opening bracket, and its length is the
 * number of its items. */
typedef et_span et_json_value;
typedef ET_VECTOR(et_json_value) et_json_values;

typedef enum et_json_kind {
    ET_JSON_MISSING, /* from a record that lacks the key */
    ET_JSON_NULL,
    ET_JSON_BOOLEAN,
    ET_JSON_NUMBER, /* which takes in Python's NaN and Infinity */
    ET_JSON_STRING,
    ET_JSON_LIST,
    ET_JSON_OBJECT
} et_json_kind;

extern const et_json_value et_json_missing;

static inline et_json_kind et_json_kind_of(et_json_value value)
{
    // clang-format off
    switch (value.at[0]) {
    case '\0': return ET_JSON_MISSING;
    case 'n': return value.at[1] == 'u' ? ET_JSON_NULL : ET_JSON_NUMBER;
    case 't': case 'f': return ET_JSON_BOOLEAN;
    case '"': return ET_JSON_STRING;
    case '[': return ET_JSON_LIST;
    case '{': return ET_JSON_OBJECT;
    default: return ET_JSON_NUMBER;
    }
    // clang-format on
}

static inline bool et_json_is_absent(et_json_value value)
{
    return et_json_kind_of(value) <= ET_JSON_NULL;
}

static inline bool et_json_is_container(et_json_value value)
{
    return et_json_kind_of(value) >= ET_JSON_LIST;
}

static inline bool et_json_is_space(char letter)
{
    return letter <= ' ' && (letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t');
}

/* Adds missing values until there are count. False when memory is short. */
static inline bool et_json_fill(et_json_values *values, size_t count)
{
    if (!et_reserve(values, count + 1))
        return false;
    while (values->count < count)
        values->at[values->count++] = et_json_missing;
    return true;
}

/* Whether a token without quotes is a number, true, false or null. */
bool et_json_is_word(et_json_value token);

/* Reads a number, in quotes or not, and gives ET_NULL for null and "". Anything else gives NaN and false. */
bool et_json_read_number(et_json_value value, double *number);

/* Reads many so. Returns whether all are numbers other than NaN. */
bool et_json_read_numbers(const et_json_value *values, size_t count, double *numbers);

#endif
