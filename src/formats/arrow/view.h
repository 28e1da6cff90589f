/* One column of one record batch: where its lists, its items and their nulls lie. */
#ifndef ET_FORMATS_ARROW_VIEW_H
#define ET_FORMATS_ARROW_VIEW_H

#include "formats/arrow/columns.h"

/* The rows of a batch, or the items of its lists. One is null if it is so in any of the arrays on its way. */
typedef struct et_arrow_level {
    size_t length;
    const struct ArrowArray *array; /* the innermost */
    size_t start;                   /* where the first is in that array's buffers */
    struct et_arrow_bitmap {
        const uint8_t *bits; /* 0 for null */
        size_t start;
    } bitmaps[ET_ARROW_MOST_STEPS + 1];
    size_t bitmap_count;
} et_arrow_level;

typedef struct et_arrow_view {
    const et_arrow_column *column;
    et_arrow_step list;  /* the one that the column lies in, if any */
    et_arrow_level rows; /* only where there is such a list */
    et_arrow_level items;
} et_arrow_view;

/* The column must be usable, and lie in one list at most. */
int et_arrow_view_of(const et_arrow_column *column, const struct ArrowArray *batch, et_arrow_view *view,
                     et_error *error);

typedef struct et_arrow_range {
    size_t first, count;
} et_arrow_range;

/* Finds the items of a row's list. Returns 1, or 0 with an empty range if the list is null, or -1. */
int et_arrow_find_list(const et_arrow_view *view, size_t row, et_arrow_range *items, et_error *error);

/* Flags the nulls in a range. Returns whether there are any; if not, flags may be left unset. */
bool et_arrow_find_nulls(const et_arrow_level *level, et_arrow_range range, char *flags);

static inline bool et_arrow_bit(const uint8_t *bits, size_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

/* A signed integer of 4 or 8 bytes. */
static inline int64_t et_arrow_integer(const void *buffer, size_t width, size_t index)
{
    int32_t narrow;
    int64_t wide;
    const char *at = (const char *)buffer + index * width;
    if (width == sizeof narrow) {
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, at, sizeof wide);
    return wide;
}

/* Returns -1. */
int et_arrow_refuse_damage(const et_arrow_view *view, et_error *error);

#endif
