#include "formats/arrow/view.h"

#include "base/assert.h"

int et_arrow_refuse_damage(const et_arrow_view *view, et_error *error)
{
    et_fail(error, "the column '%s' points outside its own data", view->column->path);
    return et_remedy(error, "the file is damaged: copy or write it again");
}

/* Goes on to an array that has an item for each of the last one's. Their offsets add up. */
static bool enter(et_arrow_level *level, const struct ArrowArray *array)
{
    if (array->offset < 0 || array->length < 0 || (size_t)array->length < level->start + level->length)
        return false;
    level->array = array;
    level->start += (size_t)array->offset;
    if (array->null_count && array->n_buffers && array->buffers[0])
        level->bitmaps[level->bitmap_count++] = (struct et_arrow_bitmap){array->buffers[0], level->start};
    return true;
}

static bool take_step(et_arrow_view *view, et_arrow_step step)
{
    const struct ArrowArray *parent = view->items.array;
    if ((int64_t)step.member >= parent->n_children)
        return false;
    const struct ArrowArray *child = parent->children[step.member];
    if (step.enters_list) {
        view->list = step;
        view->rows = view->items;
        view->items = (et_arrow_level){.length = (size_t)child->length};
    }
    return enter(&view->items, child);
}

int et_arrow_view_of(const et_arrow_column *column, const struct ArrowArray *batch, et_arrow_view *view,
                     et_error *error)
{
    ET_ASSERT(column->values.storage != ET_ARROW_UNUSABLE && column->lists <= 1);
    *view = (et_arrow_view){column, .items.length = (size_t)batch->length};
    bool is_sound = enter(&view->items, batch);
    for (size_t i = 0; is_sound && i < column->step_count; i++)
        is_sound = take_step(view, column->steps[i]);
    return is_sound ? 0 : et_arrow_refuse_damage(view, error);
}

static bool is_null(const et_arrow_level *level, size_t index)
{
    for (size_t i = 0; i < level->bitmap_count; i++)
        if (!et_arrow_bit(level->bitmaps[i].bits, level->bitmaps[i].start + index))
            return true;
    return false;
}

int et_arrow_find_list(const et_arrow_view *view, size_t row, et_arrow_range *items, et_error *error)
{
    *items = (et_arrow_range){0};
    if (is_null(&view->rows, row))
        return 0;
    size_t place = view->rows.start + row, width = view->list.offset_width;
    size_t first = place * (size_t)view->list.fixed_length, end = first + (size_t)view->list.fixed_length;
    if (width) {
        first = (size_t)et_arrow_integer(view->rows.array->buffers[1], width, place);
        end = (size_t)et_arrow_integer(view->rows.array->buffers[1], width, place + 1);
    }
    if (first > end || end > view->items.length)
        return et_arrow_refuse_damage(view, error);
    *items = (et_arrow_range){first, end - first};
    return 1;
}

bool et_arrow_find_nulls(const et_arrow_level *level, et_arrow_range range, char *flags)
{
    bool has_nulls = false;
    if (level->bitmap_count)
        memset(flags, 0, range.count);
    for (size_t i = 0; i < level->bitmap_count; i++) {
        const uint8_t *bits = level->bitmaps[i].bits;
        size_t first = level->bitmaps[i].start + range.first;
        for (size_t bit = first; bit < first + range.count; bit++) {
            /* Nulls are rare, so a byte without one is passed in one step. */
            if (bits[bit / 8] == UINT8_MAX) {
                bit |= 7;
            } else if (!et_arrow_bit(bits, bit)) {
                flags[bit - first] = true;
                has_nulls = true;
            }
        }
    }
    return has_nulls;
}
