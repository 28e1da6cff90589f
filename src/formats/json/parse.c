#include "formats/json/parse.h"

#include "formats/json/parser.h"
#include "formats/json/syntax.h"

#include <math.h>

/* Room for the ending and for simdjson, and to compare a key without first measuring it. */
enum { PADDING = sizeof ET_JSON_ENDING + ET_JSON_OVERRUN + ET_JSON_LONGEST_KEY };

static const char *find_bad_word(const et_json_rows *rows)
{
    for (size_t row = 0; row < rows->values.count; row++) {
        if (!isnan(rows->numbers.at[row]))
            continue;
        et_json_value value = rows->values.at[row];
        et_json_kind kind = et_json_kind_of(value);
        if (kind != ET_JSON_MISSING && kind < ET_JSON_STRING && !et_json_is_word(value))
            return value.at;
    }
    return NULL;
}

/* Gives each column all its rows, and checks its words by reading them. */
static int finish_columns(et_json_columns *columns, et_error *error)
{
    ET_JSON_EACH_COLUMN (column, columns) {
        et_json_rows *rows = &column->rows;
        if (!column->is_read)
            continue;
        if (!et_json_is_axis(column) && !et_json_fill(&rows->values, column->parent->rows.values.count))
            return et_fail_memory(error);
        if (rows->has_words && !et_json_numbers(column))
            return et_fail_memory(error);
        const char *word = rows->has_words && rows->has_nan ? find_bad_word(rows) : NULL;
        if (word)
            return et_json_fail_syntax(columns, (et_json_fault){ET_JSON_BAD_VALUE, .at = word}, error);
    }
    return 0;
}

static int parse_once(et_json_columns *columns, et_error *error)
{
    et_json_columns_empty(columns);
    et_json_fault fault = et_json_fill_columns(columns);
    if (columns->lacks_memory)
        return et_fail_memory(error);
    if (fault.kind != ET_JSON_NO_FAULT)
        return et_json_fail_syntax(columns, fault, error);
    return et_json_check_escapes(columns, error) ? -1 : finish_columns(columns, error);
}

bool et_json_pad(et_bytes *text)
{
    if (!et_reserve(text, text->count + PADDING))
        return false;
    memset(text->at + text->count, 0, PADDING);
    memcpy(text->at + text->count, ET_JSON_ENDING, sizeof ET_JSON_ENDING);
    return true;
}

int et_json_parse(et_json_columns *columns, et_bytes *text, et_error *error)
{
    columns->text = (et_span){text->at, text->count};
    columns->fault = text->at;
    columns->lacks_memory = false;
    if (parse_once(columns, error) == 0)
        return 0;
    return et_json_blank_seams(text) ? parse_once(columns, error) : -1;
}
