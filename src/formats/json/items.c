#include "formats/json/items.h"

#include "base/number.h"

#include <math.h>

bool et_json_has_prefix(const et_json_columns *columns, et_json_value value)
{
    const char *prefix = columns->request->records->number_prefix;
    return et_json_kind_of(value) == ET_JSON_STRING && value.at[1] == *prefix &&
           et_span_starts_with(et_span_unquote(value), prefix);
}

/* Larger ids may differ in digits that a double drops. */
static bool is_exact_whole(double number)
{
    return fabs(number) < 0x1p53 && number == (double)(int64_t)number;
}

/* Whether a number says all that the value does. Among names, "7.0" is not 7. */
static bool stands_for(double number, et_json_value value, et_use use)
{
    et_json_kind kind = et_json_kind_of(value);
    if (use == ET_USE_AS_ID || use == ET_USE_AS_IT_IS)
        return kind <= ET_JSON_NULL || (kind == ET_JSON_NUMBER && (isnan(number) || is_exact_whole(number)));
    return kind != ET_JSON_STRING || !isnan(number);
}

/* A whole number has one spelling, so that 7.0 is the same id whatever values stand beside it. */
static et_span spell_number(et_json_columns *columns, et_json_value value)
{
    double number;
    et_json_read_number(value, &number);
    if (!is_exact_whole(number))
        return isnan(number) ? (et_span){0} : value;
    char *digits = et_arena_take(&columns->texts, ET_DIGITS_SIZE, 1);
    columns->lacks_memory |= !digits;
    return digits ? (et_span){digits, et_shortest_digits(digits, number)} : value;
}

static et_span spell(et_json_columns *columns, et_json_value value)
{
    if (et_json_is_absent(value))
        return (et_span){0};
    if (et_json_kind_of(value) == ET_JSON_NUMBER)
        return spell_number(columns, value);
    et_span text = et_json_text(columns, value);
    size_t prefix = et_json_has_prefix(columns, value) ? strlen(columns->request->records->number_prefix) : 0;
    return (et_span){text.at + prefix, text.length - prefix};
}

static bool make_texts(et_json_columns *columns, et_json_cells cells, et_json_room *room)
{
    if (!et_reserve(&room->texts, cells.count))
        return false;
    for (size_t i = 0; i < cells.count; i++)
        room->texts.at[i] = spell(columns, cells.values[i]);
    return !columns->lacks_memory;
}

/* Returns whether the numbers stand for all the values. */
static bool make_numbers(et_json_cells cells, et_use use, double *numbers)
{
    bool are_names = use == ET_USE_AS_ID || use == ET_USE_AS_IT_IS;
    if (are_names && cells.count && et_json_kind_of(cells.values[0]) == ET_JSON_STRING)
        return false;
    if (cells.numbers)
        memcpy(numbers, cells.numbers, cells.count * sizeof *numbers);
    else
        et_json_read_numbers(cells.values, cells.count, numbers);
    for (size_t i = 0; i < cells.count; i++) {
        if (!are_names && !isnan(numbers[i]))
            continue;
        if (!stands_for(numbers[i], cells.values[i], use))
            return false;
        if (et_json_kind_of(cells.values[i]) == ET_JSON_BOOLEAN)
            numbers[i] = cells.values[i].at[0] == 't';
        else if (et_json_kind_of(cells.values[i]) == ET_JSON_LIST)
            numbers[i] = (double)cells.values[i].length;
    }
    return true;
}

bool et_json_make_items(et_json_columns *columns, et_json_cells cells, et_use use, et_json_room *room,
                        et_items *items)
{
    if (!et_reserve(&room->numbers, cells.count + 1))
        return false;
    if (make_numbers(cells, use, room->numbers.at)) {
        *items = (et_items){room->numbers.at, ET_FLOAT64, .extent = items->extent};
        return true;
    }
    bool has_memory = make_texts(columns, cells, room);
    *items = (et_items){room->texts.at, ET_STRING, .extent = items->extent};
    return has_memory;
}
