/* Turning JSON values into a chunk's items. */
#ifndef ET_FORMATS_JSON_ITEMS_H
#define ET_FORMATS_JSON_ITEMS_H

#include "formats/json/columns.h"
#include "formats/records.h"

/* The memory for one slot's items. It starts zeroed. */
typedef struct et_json_room {
    et_doubles numbers;
    ET_VECTOR(et_span) texts;
} et_json_room;

/* Some values, and what is known of them. */
typedef struct et_json_cells {
    const et_json_value *values;
    size_t count;
    const double *numbers; /* as et_json_read_numbers gives them, or NULL */
} et_json_cells;

/* Gives numbers if the use allows and every value is one or is absent, and otherwise text. A list stands for
 * the number of its items, and no value may be an object. False when memory is short. */
bool et_json_make_items(et_json_columns *columns, et_json_cells cells, et_use use, et_json_room *room,
                        et_items *items);

/* Whether a value is a string that starts with the request's number_prefix. */
bool et_json_has_prefix(const et_json_columns *columns, et_json_value value);

#endif
