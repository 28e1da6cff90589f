/* JSON records as columns: one for each path, such as choices[].logprobs.tokens[], with the values found
 * there.
 *
 * A step to every item of a list, or to every member of an object whose keys are ids, is an axis. The records
 * themselves are the first. A column that ends in an axis has a row for each item. Any other has the rows of
 * its parent, so the members of one object share a row number.
 */
#ifndef ET_FORMATS_JSON_COLUMNS_H
#define ET_FORMATS_JSON_COLUMNS_H

#include "base/arena.h"
#include "base/error.h"
#include "formats/json/values.h"

enum { ET_JSON_MOST_COLUMNS = 2048, ET_JSON_MOST_STEPS = 16, ET_JSON_LONGEST_KEY = 255 };

typedef enum et_json_step { ET_JSON_TO_KEY, ET_JSON_TO_INDEX, ET_JSON_ITEMS, ET_JSON_MEMBERS } et_json_step;

/* What a column holds of one text. Each vector that is in use has an item for every row. */
typedef struct et_json_rows {
    et_json_values values;
    et_json_values keys;        /* of ET_JSON_MEMBERS */
    ET_VECTOR(uint32_t) firsts; /* the row of a container's first item, in the axis below */
    et_doubles numbers;         /* see et_json_numbers */
    bool has_containers;
    bool has_words; /* some value is neither a string nor a container */
    bool has_nan;   /* among the numbers */
} et_json_rows;

typedef struct et_json_column {
    struct et_json_column *parent, *child, *sibling;
    et_json_step step;
    et_span key;      /* as the file spells it, up to and with its closing quote; or an index as its length */
    const char *name; /* the last key on the way here, or "" */
    unsigned depth, axes, children;

    bool is_keyed;   /* its objects' keys are ids, so their members are an axis */
    bool is_tuple;   /* its lists' items differ in what they hold, so each index is a column */
    bool is_read;    /* else its values are only checked */
    bool is_watched; /* a new key in its objects is read, if the request knows the name */
    bool is_new;     /* the preview found nothing in it, or did not find it */

    /* In {"nll": [...], "batch": {...}}, batch is a neighbour: a later record may put a mask in it. */
    bool is_neighbour; /* a member of a watched object, or an item of one; only its own keys are watched */
    bool is_skimmed;   /* a neighbour that is read only where it holds objects */
    et_json_rows rows;
} et_json_column;

typedef struct et_json_columns {
    et_json_column *at; /* the first is the records', and parents come before their children */
    size_t count;
    const struct et_request *request;
    bool is_preview; /* every new column is read, but only from the first items of each container */

    et_span text;
    const char *fault; /* where in the text the last error lies */
    bool lacks_memory;
    struct et_json_parser *parser;
    et_arena names, texts;
} et_json_columns;

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define ET_JSON_EACH_COLUMN(column, columns)                                                                 \
    for (et_json_column *column = (columns)->at; column < (columns)->at + (columns)->count; column++)
#define ET_JSON_EACH_CHILD(column, of)                                                                       \
    for (et_json_column *column = (of)->child; column; column = column->sibling)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes a set of empty columns like the model's, or with NULL one for the records alone. A set starts zeroed,
 * and keeps its memory from one use to the next. The model must outlast this use. With a request and no
 * model, it is a preview. With neither, it reads only what et_json_mark_read names. */
int et_json_columns_reset(et_json_columns *columns, const et_json_columns *model,
                          const struct et_request *request, et_error *error);

/* Removes the columns for which is_unwanted holds, and all below them. The others move, and are emptied. */
void et_json_columns_remove(et_json_columns *columns, bool (*is_unwanted)(const et_json_column *column));

/* Drops the rows and their texts, and keeps their memory. */
void et_json_columns_empty(et_json_columns *columns);

/* Frees the rows, and leaves what a model needs. */
void et_json_columns_shrink(et_json_columns *columns);
void et_json_columns_free(et_json_columns *columns);

/* A column's child, or NULL. */
et_json_column *et_json_child(const et_json_column *parent, et_json_step step, et_span key);

/* The same, but made if it is new. NULL if there is no room for it. */
et_json_column *et_json_enter(et_json_columns *columns, et_json_column *parent, et_json_step step,
                              et_span key);

/* Decides what is read of a column that is not chosen, once that is decided for its parent. An awaited one,
 * which a later record may fill with a field, is read whole. */
void et_json_set_reading(et_json_column *column, bool is_awaited, bool may_be_neighbour);

/* Whether an object has so many keys that they are data, such as a vocabulary. */
bool et_json_has_many_keys(const et_json_column *object);

/* Has a column read from now on, with those on the way to it, and returns it. Accepts NULL. */
et_json_column *et_json_mark_read(et_json_column *column);

/* The values of a column as numbers, with NaN for those that are none. NULL when memory is short. */
const double *et_json_numbers(et_json_column *column);

/* A string's text, or another scalar's token. It lasts until the next parse. */
et_span et_json_text(et_json_columns *columns, et_json_value value);

/* The same, terminated and cut to size. */
void et_json_copy_text(et_json_columns *columns, et_json_value value, char *text, size_t size);

/* Places the error that has just been started. */
static inline int et_json_blame(et_json_columns *columns, et_json_value value)
{
    columns->fault = value.at;
    return -1;
}

static inline bool et_json_is_axis(const et_json_column *column)
{
    return column->step >= ET_JSON_ITEMS;
}

static inline bool et_json_watches_keys(const et_json_column *object)
{
    return object->is_watched || object->is_neighbour;
}

/* The object whose member holds a column's values, perhaps in lists. NULL if there is none. */
static inline const et_json_column *et_json_owner(const et_json_column *column)
{
    while (column->parent && et_json_is_axis(column))
        column = column->parent;
    return column->parent;
}

/* A column leads to itself too. */
static inline bool et_json_leads_to(const et_json_column *ancestor, const et_json_column *column)
{
    while (column->parent && column->depth > ancestor->depth)
        column = column->parent;
    return column == ancestor;
}

/* The column on the way to this one that ends in its nth axis, counting from 1. */
static inline et_json_column *et_json_axis(const et_json_column *column, unsigned nth)
{
    while (column->axes > nth || !et_json_is_axis(column))
        column = column->parent;
    return (et_json_column *)column;
}

typedef struct et_json_range {
    size_t first, count;
} et_json_range;

/* Whether a value is the kind of container that an axis goes through. */
static inline bool et_json_opens(et_json_value value, const et_json_column *axis)
{
    return value.at[0] == (axis->step == ET_JSON_ITEMS ? '[' : '{');
}

/* The rows of an axis that lie in one row of its parent. */
static inline et_json_range et_json_items_at(const et_json_column *axis, size_t row)
{
    const et_json_rows *parent = &axis->parent->rows;
    if (!et_json_opens(parent->values.at[row], axis))
        return (et_json_range){0, 0};
    return (et_json_range){parent->firsts.at[row], parent->values.at[row].length};
}

/* The child with this name, or NULL. parent may be NULL. */
et_json_column *et_json_member(const et_json_column *parent, const char *name);

/* Whether one of the request's paths has this step: a key, or an index in its brackets. */
bool et_json_is_asked_for(const struct et_request *request, const char *step);

/* A column's first value that is not absent, or a missing one. */
et_json_value et_json_first(const et_json_column *column);

#endif
