#include "formats/arrays/arrays.h"

#include "formats/arrays/view.h"
#include "io/source.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A part stays open from its first cut until all its pieces are decoded. */
typedef struct open_part {
    et_array_set set;
    atomic_size_t pending;
    struct open_part *older;
} open_part;

struct et_arrays {
    et_contents contents;
    et_layout layout;
    int64_t stride;

    size_t part;
    open_part *current;
    et_cursor cursor;
    size_t rows_hint;
    et_extent extent; /* of the long row being cut */
};

int et_arrays_add(et_arrays *arrays, const char *name, size_t length, uint64_t tag, et_error *error)
{
    et_listed entry = {.name = strndup(name, length), .tag = tag};
    if (entry.name && et_push(&arrays->contents.entries, entry))
        return 0;
    free(entry.name);
    return et_fail_memory(error);
}

int et_arrays_note(et_arrays *arrays, const char *key, const char *value, et_error *error)
{
    return et_contents_note(&arrays->contents, key, value, error);
}

int et_refuse_compressed(const et_input *input, const char *format, et_error *error)
{
    et_source *source = et_source_open(input, error);
    if (!source)
        return -1;
    bool is_compressed = et_source_is_compressed(source);
    et_source_close(source);
    if (!is_compressed)
        return 0;
    et_fail(error, "this %s file is inside gzip or zstd, and only text formats can be read so", format);
    return et_remedy(error, "decompress it, or pipe it in: zcat FILE | earlytok COMMAND -");
}

static void close_idle_parts(open_part **link, bool all)
{
    while (*link) {
        open_part *part = *link;
        if (all || !atomic_load(&part->pending)) {
            *link = part->older;
            et_set_close(&part->set);
            free(part);
        } else {
            link = &part->older;
        }
    }
}

static int enter_part(et_arrays *arrays, size_t index, et_view *view, et_info *info, et_error *error)
{
    close_idle_parts(&arrays->current, false);
    open_part *part = calloc(1, sizeof *part);
    if (!part)
        return et_fail_memory(error);
    part->older = arrays->current;
    arrays->current = part;
    arrays->part = index;
    arrays->cursor = (et_cursor){0};
    arrays->rows_hint = 1;

    et_array_set *set = &part->set;
    if (et_set_open(set, &arrays->contents, index, info, error))
        return -1;
    set->has_stride = arrays->stride && (uint64_t)arrays->stride < set->width;
    if (!index)
        arrays->layout = set->layout;
    if (set->layout != arrays->layout) {
        et_fail(error, "'%s' is not laid out like '%s'", set->data[ET_VALUES].name,
                arrays->contents.parts.at[0]->name);
        return et_remedy(error, "give every document's scores the same number of dimensions");
    }
    return set->layout == ET_LAYOUT_WINDOW ? et_window_survey(set, view, error) : 0;
}

/* Goes through the parts for the widest window, and ends in the first. */
static int describe_layout(et_arrays *arrays, et_view *view, et_info *info, et_error *error)
{
    size_t parts = arrays->contents.parts.count;
    for (size_t i = 0; i < parts && (!i || arrays->layout == ET_LAYOUT_WINDOW); i++) {
        if (enter_part(arrays, i, view, i ? NULL : info, error))
            return -1;
        const et_array_set *set = &arrays->current->set;
        if (set->layout == ET_LAYOUT_WINDOW) {
            info->width = ET_MAX(info->width, (int64_t)set->width);
            info->most_context = ET_MAX(info->most_context, (int64_t)set->width - set->shift);
        }
    }
    info->layout = arrays->layout;
    info->gives_context = info->layout == ET_LAYOUT_WINDOW || info->has[ET_FIELD_CONTEXT];
    return arrays->part ? enter_part(arrays, 0, view, NULL, error) : 0;
}

int et_arrays_open(const et_container *container, const et_input *input, et_info *info, void **reader,
                   et_error *error)
{
    et_arrays *arrays = calloc(1, sizeof *arrays);
    if (!arrays)
        return et_fail_memory(error);
    *reader = arrays;
    et_contents *contents = &arrays->contents;
    *contents =
        (et_contents){.container = container, .state = calloc(1, container->state_size + 1), .input = input};
    if (!contents->state)
        return et_fail_memory(error);
    info->format = container->format;
    info->row_word = "row";
    if ((input->fd >= 0 && et_refuse_compressed(input, container->format, error)) ||
        container->list(contents->state, input, arrays, info, error) ||
        et_contents_choose(contents, info, error))
        return -1;
    arrays->stride = input->keys->metadata.stride ? input->keys->metadata.stride : info->metadata.stride;

    et_view view = {0};
    int status = describe_layout(arrays, &view, info, error);
    et_view_free(&view);
    return status;
}

static bool is_at_end(const et_arrays *arrays)
{
    const et_array_set *set = &arrays->current->set;
    return arrays->cursor.row == set->rows || (!set->width && set->layout == ET_LAYOUT_WINDOW);
}

int et_arrays_cut(void *reader, et_piece *piece, et_error *error)
{
    et_arrays *arrays = reader;
    et_view *view = et_piece_scratch(piece, sizeof *view, et_view_free);
    if (!view)
        return et_fail_memory(error);
    size_t parts = arrays->contents.parts.count;
    while (is_at_end(arrays)) {
        if (arrays->part + 1 == parts)
            return 0;
        if (enter_part(arrays, arrays->part + 1, view, NULL, error))
            return -1;
    }
    et_array_set *set = &arrays->current->set;
    if (et_view_cut(view, set, &arrays->cursor, set->input->piece_size, &arrays->rows_hint, error))
        return -1;
    if (set->layout == ET_LAYOUT_WINDOW && view->row_width && !view->at.column &&
        et_window_measure(view, &arrays->extent, error))
        return et_place(error, "row %llu", (unsigned long long)view->at.row + 1);
    view->extent = arrays->extent;
    atomic_fetch_add(&arrays->current->pending, 1);

    const et_dataset *values = &set->data[ET_VALUES];
    uint64_t done = values->is_ragged ? arrays->cursor.row : arrays->cursor.cell;
    double share = (double)done / (double)ET_MAX(values->rows * values->width, 1);
    piece->progress = ((double)arrays->part + share) / (double)parts;
    return 1;
}

int et_arrays_decode(const void *reader, et_piece *piece, et_batch *batch, et_error *error)
{
    (void)reader;
    et_view *view = piece->scratch;
    int status = et_view_load(view, batch, error);
    if (!status)
        status =
            (view->set->layout == ET_LAYOUT_WINDOW ? et_window_decode : et_list_decode)(view, batch, error);
    atomic_fetch_sub(&((open_part *)view->set)->pending, 1);
    return status;
}

void et_arrays_close(void *reader)
{
    et_arrays *arrays = reader;
    close_idle_parts(&arrays->current, true);
    et_contents_free(&arrays->contents);
    free(arrays);
}
