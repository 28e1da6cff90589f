#include "formats/arrow/items.h"

#include "base/assert.h"
#include "base/kernels.h"

#include <math.h>
#include <stdlib.h>

/* A view is a length, and then either the text or its first bytes, a buffer's number and an offset. */
enum { VIEW_BYTES = 16, MOST_INLINE_BYTES = 12 };

/* Where the wanted items are stored. */
typedef struct selection {
    const et_arrow_view *view;
    const struct ArrowArray *array; /* the column's, or its dictionary */
    size_t first, count;            /* in its buffers */
    const int64_t *places;          /* if not NULL, each item's own place in them */
    char *null_flags;               /* NULL if none is null */
} selection;

static bool is_null(const selection *wanted, size_t index)
{
    return wanted->null_flags && wanted->null_flags[index];
}

static size_t place_of(const selection *wanted, size_t index)
{
    return wanted->places ? (size_t)wanted->places[index] : wanted->first + index;
}

static void flag_nulls(selection *wanted, et_arrow_room *room, bool are_all_null)
{
    if (!wanted->null_flags || are_all_null)
        wanted->null_flags = memset(room->null_flags.at, are_all_null, wanted->count);
}

/* Moves the selection from a dictionary's indices to its values, which may be null too. */
static int look_up(selection *wanted, et_arrow_room *room, et_error *error)
{
    if (!et_reserve(&room->places, wanted->count))
        return et_fail_memory(error);
    int64_t *places = room->places.at;
    et_items indices = {wanted->array->buffers[1], .type = wanted->view->column->index_type};
    et_items_wholes(&indices, wanted->first, wanted->count, places);
    const struct ArrowArray *dictionary = wanted->array->dictionary;
    const uint8_t *is_valid = dictionary->null_count && dictionary->n_buffers ? dictionary->buffers[0] : NULL;
    if (is_valid)
        flag_nulls(wanted, room, false);
    for (size_t i = 0; i < wanted->count; i++) {
        if (is_null(wanted, i))
            continue;
        if (places[i] < 0 || places[i] >= dictionary->length)
            return et_arrow_refuse_damage(wanted->view, error);
        places[i] += dictionary->offset;
        if (is_valid)
            wanted->null_flags[i] = !et_arrow_bit(is_valid, (size_t)places[i]);
    }
    wanted->array = dictionary;
    wanted->places = places;
    return 0;
}

/* Each kind of storage. A null item may hold anything, so it is never looked at. */

static bool find_text(const struct ArrowArray *array, size_t width, size_t place, et_span *text)
{
    const void *offsets = array->buffers[1];
    int64_t first = et_arrow_integer(offsets, width, place),
            end = et_arrow_integer(offsets, width, place + 1);
    if (first < 0 || first > end ||
        end > et_arrow_integer(offsets, width, (size_t)(array->offset + array->length)))
        return false;
    *text = (et_span){first < end ? (const char *)array->buffers[2] + first : "", (size_t)(end - first)};
    return true;
}

/* The buffers after the views hold the longer texts, and the last has their sizes. */
static bool find_viewed_text(const struct ArrowArray *array, size_t place, et_span *text)
{
    const char *view = (const char *)array->buffers[1] + place * VIEW_BYTES;
    int64_t length = et_arrow_integer(view, sizeof(int32_t), 0);
    *text = (et_span){view + sizeof(int32_t), (size_t)length};
    if (length <= MOST_INLINE_BYTES)
        return length >= 0;
    int64_t buffer = et_arrow_integer(view, sizeof(int32_t), 2),
            first = et_arrow_integer(view, sizeof(int32_t), 3);
    if (buffer < 0 || buffer >= array->n_buffers - 3 || first < 0)
        return false;
    if (first + length >
        et_arrow_integer(array->buffers[array->n_buffers - 1], sizeof(int64_t), (size_t)buffer))
        return false;
    text->at = (const char *)array->buffers[2 + buffer] + first;
    return true;
}

static int read_texts(const selection *wanted, et_span *texts, et_error *error)
{
    const et_arrow_column *column = wanted->view->column;
    const et_arrow_type type = column->values;
    const struct ArrowArray *array = wanted->array;
    for (size_t i = 0; i < wanted->count; i++) {
        size_t place = place_of(wanted, i);
        bool is_sound = true;
        if (is_null(wanted, i))
            texts[i] = (et_span){0};
        else if (type.storage == ET_ARROW_TEXT)
            is_sound = find_text(array, type.width, place, &texts[i]);
        else if (type.storage == ET_ARROW_TEXT_VIEWS)
            is_sound = find_viewed_text(array, place, &texts[i]);
        else if (type.storage == ET_ARROW_FIXED_TEXT)
            texts[i] =
                (et_span){type.width ? (const char *)array->buffers[1] + place * type.width : "", type.width};
        else
            texts[i] = column->partition;
        if (!is_sound)
            return et_arrow_refuse_damage(wanted->view, error);
    }
    return 0;
}

static __int128 decimal_at(const void *buffer, size_t width, size_t place)
{
    __int128 digits;
    if (width < sizeof digits)
        return et_arrow_integer(buffer, width, place);
    memcpy(&digits, (const char *)buffer + place * width, sizeof digits);
    return digits;
}

/* Decimals with no digits after the point may be ids, so they stay whole. */
static int read_decimals(const selection *wanted, void *values, et_error *error)
{
    const et_arrow_column *column = wanted->view->column;
    double divisor = pow(10, (double)column->values.scale);
    for (size_t i = 0; i < wanted->count; i++) {
        __int128 digits = 0;
        if (!is_null(wanted, i))
            digits = decimal_at(wanted->array->buffers[1], column->values.width, place_of(wanted, i));
        if (column->values.scale) {
            ((double *)values)[i] = (double)digits / divisor;
            continue;
        }
        if (digits < INT64_MIN || digits > INT64_MAX) {
            et_fail(error, "the column '%s' has a whole number of more than 64 bits", column->path);
            return et_remedy(error, "cast the column to text");
        }
        ((int64_t *)values)[i] = (int64_t)digits;
    }
    return 0;
}

static void read_bits(const selection *wanted, char *values)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (!is_null(wanted, i))
            values[i] = et_arrow_bit(wanted->array->buffers[1], place_of(wanted, i));
}

static void gather_numbers(const selection *wanted, size_t size, char *values)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (!is_null(wanted, i))
            memcpy(values + i * size, (const char *)wanted->array->buffers[1] + place_of(wanted, i) * size,
                   size);
}

static int read_values(const selection *wanted, et_bytes *values, et_items *items, et_error *error)
{
    et_arrow_storage storage = wanted->view->column->values.storage;
    size_t size = items->type == ET_STRING ? sizeof(et_span) : et_type_size(items->type);
    if (storage == ET_ARROW_NUMBERS && !wanted->places) {
        items->at = (const char *)wanted->array->buffers[1] + wanted->first * size;
        return 0;
    }
    if (!et_extend(values, wanted->count * size))
        return et_fail_memory(error);
    items->at = values->at;
    if (items->type == ET_STRING)
        return read_texts(wanted, (et_span *)values->at, error);
    if (storage == ET_ARROW_DECIMALS)
        return read_decimals(wanted, values->at, error);
    if (storage == ET_ARROW_BITS)
        read_bits(wanted, values->at);
    else if (storage == ET_ARROW_NUMBERS)
        gather_numbers(wanted, size, values->at);
    return 0;
}

/* Null numbers */

/* Whether some whole number, such as a hash, is too large for a double. */
static bool would_round(const selection *wanted, const double *numbers)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (fabs(numbers[i]) >= 0x1p53 && !is_null(wanted, i))
            return true;
    return false;
}

/* A chunk has NaN for null, so the numbers become doubles. Those that must not be rounded stay whole. */
static bool mark_null_numbers(const selection *wanted, et_use use, et_bytes *widened, et_items *items)
{
    if (!et_reserve(widened, wanted->count * sizeof(double)))
        return false;
    double *reals = (double *)widened->at;
    int64_t *wholes = (int64_t *)widened->at;
    et_widen(reals, items->at, items->type, wanted->count, 1, INFINITY);
    bool stay_whole = use != ET_USE_AS_REAL && !et_is_float(items->type) && would_round(wanted, reals);
    if (stay_whole)
        et_items_wholes(items, 0, wanted->count, wholes);
    const char *flags = wanted->null_flags, *end = flags + wanted->count;
    for (const char *flag = flags; (flag = memchr(flag, true, (size_t)(end - flag))); flag++) {
        if (stay_whole)
            wholes[flag - flags] = ET_NO_NUMBER;
        else
            reals[flag - flags] = ET_NULL;
    }
    items->at = widened->at;
    items->type = stay_whole ? ET_INT64 : ET_FLOAT64;
    return true;
}

int et_arrow_read_items(const et_arrow_view *view, et_arrow_range range, et_use use, et_arrow_room *room,
                        et_items *items, et_error *error)
{
    const et_arrow_column *column = view->column;
    *items = (et_items){.type = column->values.type};
    if (!range.count)
        return 0;
    if (!et_reserve(&room->null_flags, range.count))
        return et_fail_memory(error);
    ET_ASSERT(room->null_flags.at);
    selection wanted = {view, view->items.array, view->items.start + range.first, .count = range.count};
    if (et_arrow_find_nulls(&view->items, range, room->null_flags.at))
        wanted.null_flags = room->null_flags.at;
    if (column->values.storage == ET_ARROW_NULLS)
        flag_nulls(&wanted, room, true);
    if (column->has_dictionary && look_up(&wanted, room, error))
        return -1;
    if (read_values(&wanted, &room->values, items, error))
        return -1;
    if (!wanted.null_flags || items->type == ET_STRING)
        return 0;
    return mark_null_numbers(&wanted, use, &room->widened, items) ? 0 : et_fail_memory(error);
}

void et_arrow_room_free(et_arrow_room *room)
{
    free(room->null_flags.at);
    free(room->values.at);
    free(room->places.at);
    free(room->widened.at);
}
