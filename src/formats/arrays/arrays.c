/* A piece is whole lists of one section, or a part of one long list. */
#include "formats/arrays/arrays.h"

#include "base/assert.h"
#include "formats/arrays/contents.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_WHOLE_CELLS = 1 << 22,
    MOST_RAGGED_ROWS = 256,     /* at a time, since their size is not known until they are read */
    MOST_RECORD_BYTES = 2 << 20 /* a piece, so that threads stay close together in a compressed array */
};

/* A section stays open from its first cut until all its pieces are decoded. */
typedef struct open_section {
    et_section section;
    atomic_size_t pending;
    struct open_section *older;
} open_section;

typedef struct reader {
    et_contents contents;
    open_section *current;
    /* The offset counts cells from the section's start. The hint is how many lists to try for, less one. */
    et_cursor next;
} reader;

/* What cut leaves for decode. */
typedef struct scratch {
    open_section *open;
    et_chunk chunk;
    bool ends_list;
    et_integers lengths;
    et_slice slices[ET_SLOTS];
    et_workspace work;
} scratch;

static void release_scratch(void *memory)
{
    scratch *own = memory;
    free(own->lengths.at);
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        et_slice_free(&own->slices[slot]);
    et_workspace_free(&own->work);
}

static void close_sections(open_section **link, bool closes_busy_ones)
{
    while (*link) {
        open_section *open = *link;
        if (closes_busy_ones || !atomic_load(&open->pending)) {
            *link = open->older;
            et_section_close(&open->section);
            free(open);
        } else {
            link = &open->older;
        }
    }
}

static int add_section(reader *file, et_error *error)
{
    close_sections(&file->current, false);
    open_section *open = calloc(1, sizeof *open);
    if (!open)
        return et_fail_memory(error);
    open->older = file->current;
    file->current = open;
    return 0;
}

int et_arrays_open(const et_container *container, const et_request *request, et_offer *offer, void **opened,
                   et_error *error)
{
    reader *file = *opened = calloc(1, sizeof *file);
    if (!file)
        return et_fail_memory(error);
    offer->format = container->format;
    offer->row_word = "row";
    if (add_section(file, error))
        return -1;
    return et_contents_open(&file->contents, container, request, offer, &file->current->section, error);
}

int et_arrays_seek(void *opened, const et_cursor *start, et_error *error)
{
    reader *file = opened;
    uint64_t section_before = file->next.section;
    file->next = start ? *start : (et_cursor){0};
    ET_ASSERT(file->next.section < file->contents.naming.leads.count);
    if (file->next.section == section_before)
        return 0;
    if (add_section(file, error))
        return -1;
    return et_contents_open_section(&file->contents, file->next.section, &file->current->section, error);
}

/* Each of these takes whole lists, at least one, and may leave a better hint. */

static int take_ragged_lists(const et_section *section, et_cursor *at, size_t size, scratch *own,
                             et_error *error)
{
    et_slice *lead = &own->slices[ET_LEAD];
    size_t lists = ET_MIN(at->hint + 1, section->lists - at->list);
    if (et_dataset_read(&section->data[ET_LEAD], at->list, lists, lead, &own->work, error))
        return -1;
    own->chunk = (et_chunk){.list_count = lists, .cell_count = lead->count, .lengths = lead->lengths.at};
    size_t fitting = ET_MIN(size * lists / (lead->count + 1), 2 * lists);
    at->hint = ET_MAX(1, ET_MIN(fitting, MOST_RAGGED_ROWS)) - 1;
    return 0;
}

static int take_divided_lists(const et_section *section, et_cursor *at, size_t size, scratch *own,
                              et_error *error)
{
    size_t most = ET_MIN(at->hint + 1, section->lists - at->list);
    if (et_section_lengths(section, at->list, most, &own->lengths, &own->slices[ET_LEAD], &own->work, error))
        return -1;
    const int64_t *lengths = own->lengths.at;
    size_t lists = 1, cells = (size_t)lengths[0];
    for (; lists < most && cells + (size_t)lengths[lists] <= size; lists++)
        cells += (size_t)lengths[lists];
    own->chunk = (et_chunk){.list_count = lists, .cell_count = cells, .lengths = lengths};
    at->hint = ET_MIN(2 * lists, size) - 1;
    return 0;
}

static int take_lists(const et_section *section, et_cursor *at, size_t size, scratch *own, et_error *error)
{
    if (section->data[ET_LEAD].is_ragged)
        return take_ragged_lists(section, at, size, own, error);
    if (section->is_divided)
        return take_divided_lists(section, at, size, own, error);
    size_t lists = ET_MIN(ET_MAX(1, size / ET_MAX(section->width, 1)), section->lists - at->list);
    own->chunk =
        (et_chunk){.list_count = lists, .cell_count = lists * section->width, .width = section->width};
    return 0;
}

static int cut_section(reader *file, size_t size, scratch *own, et_error *error)
{
    const et_section *section = &file->current->section;
    const et_dataset *lead = &section->data[ET_LEAD];
    et_cursor *at = &file->next;
    et_chunk *chunk = &own->chunk;
    if (lead->records)
        size = ET_MIN(size, MOST_RECORD_BYTES / lead->records->item_size * lead->repeats);
    if (take_lists(section, at, size, own, error))
        return -1;
    chunk->begins_section = file->contents.naming.kind != ET_SECTIONS_JOIN && !at->list && !at->column;

    bool must_be_whole = file->contents.choice.needs_whole_lists;
    if (must_be_whole && chunk->cell_count > ET_MAX(size, MOST_WHOLE_CELLS)) {
        et_fail(error, "a packed row has %zu cells, and the limit is %d", chunk->cell_count,
                MOST_WHOLE_CELLS);
        return et_remedy(error, "save the scores as a table: flat arrays with doc and context");
    }
    own->ends_list = true;
    bool is_long = chunk->list_count == 1 && chunk->cell_count > 2 * size;
    if (at->column || (is_long && !must_be_whole && !lead->is_ragged)) {
        uint64_t left = (chunk->lengths ? (uint64_t)chunk->lengths[0] : section->width) - at->column;
        chunk->list_count = 1;
        chunk->cell_count = ET_MIN(size, left);
        chunk->lengths = NULL;
        chunk->column = at->column;
        chunk->continues_list = at->column > 0;
        own->ends_list = chunk->cell_count == left;
    }
    at->offset += chunk->cell_count;
    at->list += own->ends_list ? chunk->list_count : 0;
    at->column = own->ends_list ? 0 : at->column + chunk->cell_count;
    return 0;
}

static bool has_ended(const et_section *section, const et_cursor *at)
{
    return at->list == section->lists || (section->structure == ET_STRUCTURE_MATRIX && !section->width);
}

int et_arrays_cut(void *opened, size_t size, et_piece *piece, et_error *error)
{
    reader *file = opened;
    scratch *own = et_piece_scratch(piece, sizeof *own, release_scratch);
    if (!own)
        return et_fail_memory(error);
    size_t sections = file->contents.naming.leads.count;
    while (has_ended(&file->current->section, &file->next)) {
        if (file->next.section + 1 == sections)
            return 0;
        if (et_arrays_seek(file, &(et_cursor){.section = file->next.section + 1}, error))
            return -1;
    }
    piece->start = file->next;
    if (cut_section(file, size, own, error))
        return -1;
    own->open = file->current;
    atomic_fetch_add(&own->open->pending, 1);

    const et_dataset *lead = &own->open->section.data[ET_LEAD];
    uint64_t done = lead->is_ragged ? file->next.list : file->next.offset;
    double share = (double)done / (double)ET_MAX(lead->rows * lead->width, 1);
    piece->progress = ((double)file->next.section + share) / (double)sections;
    return 1;
}

/* Whether a ragged array has one more item in each list shows only once it is read. */
static int fit_ragged(const et_section *section, size_t slot, scratch *own, et_error *error)
{
    const et_slice *slice = &own->slices[slot];
    et_chunk *chunk = &own->chunk;
    bool has_one_more = slice->count > chunk->cell_count;
    chunk->slots[slot] = et_slice_items(slice, has_one_more ? ET_PER_CELL_AND_ONE : ET_PER_CELL);
    for (size_t list = 0; list < chunk->list_count; list++)
        if (slice->lengths.at[list] != chunk->lengths[list] + has_one_more) {
            et_fail(error, "'%s' has %lld items in a row where '%s' has %lld", section->data[slot].name,
                    (long long)slice->lengths.at[list], section->data[ET_LEAD].name,
                    (long long)chunk->lengths[list]);
            return et_remedy(error, "save an item for each score");
        }
    return 0;
}

static int read_slot(const et_section *section, const et_cursor *at, size_t slot, scratch *own,
                     et_error *error)
{
    const et_dataset *dataset = &section->data[slot];
    et_slice *slice = &own->slices[slot];
    et_items *items = &own->chunk.slots[slot];
    items->extent = section->extents[slot];
    if (dataset->is_ragged) {
        bool was_read_by_cut = slot == ET_LEAD;
        if (!was_read_by_cut &&
            et_dataset_read(dataset, at->list, own->chunk.list_count, slice, &own->work, error))
            return -1;
        return fit_ragged(section, slot, own, error);
    }
    uint64_t first = et_item_index(items, at->list, at->offset) - (items->extent == ET_PER_CELL_AND_ONE);
    if (et_dataset_read(dataset, first, et_item_count(&own->chunk, items), slice, &own->work, error))
        return -1;
    *items = et_slice_items(slice, items->extent);
    return 0;
}

static int read_slots(const reader *file, const et_cursor *at, const et_sink *sink, scratch *own,
                      et_error *error)
{
    const et_section *section = &own->open->section;
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        if (file->contents.choice.slots[slot].column == ET_NO_COLUMN || sink->skipped_slots >> slot & 1)
            continue;
        if (!file->contents.arrays[slot])
            own->chunk.slots[slot] = (et_items){.at = &section->name, ET_STRING, ET_PER_FILE};
        else if (section->extents[slot] && read_slot(section, at, slot, own, error))
            return -1;
    }
    return 0;
}

int et_arrays_decode(const void *opened, et_piece *piece, const et_sink *sink, et_error *error)
{
    const reader *file = opened;
    scratch *own = et_piece_scratch(piece, sizeof *own, release_scratch);
    ET_ASSERT(own && own->open);
    piece->rows = 0;
    int status = read_slots(file, &piece->start, sink, own, error);
    if (!status)
        status = sink->take(sink->self, &own->chunk, error);
    if (!status && file->contents.structure == ET_STRUCTURE_TABLE)
        piece->rows = (uint32_t)own->chunk.cell_count;
    else if (!status && own->ends_list)
        piece->rows = (uint32_t)own->chunk.list_count;
    atomic_fetch_sub(&own->open->pending, 1);
    own->open = NULL;
    return status;
}

void et_arrays_close(void *opened)
{
    reader *file = opened;
    close_sections(&file->current, true);
    et_contents_close(&file->contents);
    free(file);
}
