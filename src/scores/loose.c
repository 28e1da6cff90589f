#include "scores/loose.h"

#include "base/kernels.h"
#include "scores/labels.h"

#include <math.h>

/* Whichever base positions count from, none from this on is a document's first token or first score. */
enum { LEAST_PLAIN_POS = 3 };

bool et_find_loose_rules(const et_dump *dump, et_loose_rules *rules)
{
    *rules = (et_loose_rules){dump->pos_offset, dump->protocol, dump->stated, dump->has_context};
    bool counts_rows = dump->keys.ids == ET_IDS_RESTART || dump->flattens_rows;
    bool looks_for_ends = et_names_pad(&dump->keys) || dump->protocol.refills_last;
    return !counts_rows && !looks_for_ends;
}

static bool is_absent_or_per_cell(const et_cells *cells, et_field field)
{
    return !et_field_items(cells, field) || et_is_per_cell(cells, field);
}

static bool is_plain_table(const et_cells *cells)
{
    const et_info *info = cells->info;
    if (info->layout != ET_LAYOUT_TABLE || info->is_response || et_labels_by_tokens(info))
        return false;
    if (cells->chunk->list_count != 1 || !cells->pos.count || cells->position_ids.count)
        return false;
    return is_absent_or_per_cell(cells, ET_FIELD_DOC) && is_absent_or_per_cell(cells, ET_FIELD_DOMAIN);
}

ET_VECTORISED static size_t count_jumps(const int64_t *pos, size_t count)
{
    size_t jumps = 0;
    for (size_t i = 1; i < count; i++)
        jumps += (uint64_t)pos[i] - (uint64_t)pos[i - 1] != 1;
    return jumps;
}

bool et_are_scattered(const et_cells *cells, size_t first, size_t end)
{
    if (!cells->loose_rules || !is_plain_table(cells))
        return false;
    return 2 * count_jumps(cells->pos.at + first, end - first) > end - first;
}

static bool fits_stated_windows(const et_protocol *stated, int64_t pos, int64_t context)
{
    return context <= stated->window && (stated->stride <= 1 || (pos - context) % stated->stride == 0);
}

/* Finds the place of a row from its own pos and context. False if a rule may have something to say of it. */
static inline bool find_place(const et_loose_rules *rules, int64_t pos, const int64_t *own_context,
                              et_loose_place *place)
{
    if (pos < LEAST_PLAIN_POS || pos >= ET_MOST_POS - 1)
        return false;
    if (own_context && (*own_context <= 1 || *own_context > ET_MOST_CONTEXT))
        return false;
    pos += rules->pos_offset;
    int64_t context = own_context ? *own_context : 0, room;
    int step = own_context != NULL;
    if (rules->protocol.window)
        context = et_protocol_context(&rules->protocol, pos, &room, &step);
    else if (rules->stated.window && !fits_stated_windows(&rules->stated, pos, context))
        return false;
    *place = (et_loose_place){(uint32_t)pos, (uint32_t)context, step};
    return context || !rules->has_context;
}

/* Fills in the places of the cells from first on, and returns the first that is not plain, or end. */
static size_t place_plain_cells(const et_cells *cells, size_t first, size_t end, double unit,
                                et_loose_place *places)
{
    const et_loose_rules rules = *cells->loose_rules;
    const int64_t *pos = cells->pos.at, *contexts = cells->context.count ? cells->context.at : NULL;
    const double *loss = cells->loss;
    size_t cell = first;
    while (cell < end && loss[cell] > 0 && loss[cell] < ET_ORDINARY_LIMIT * unit &&
           find_place(&rules, pos[cell], contexts ? contexts + cell : NULL, &places[cell]))
        cell++;
    return cell;
}

/* Gives the cells labels that follow one another from *label on, if the chunk has the field. */
static int name_cells(et_cells *cells, et_field field, size_t first, size_t *end, et_batch *batch,
                      uint32_t *label, et_error *error)
{
    if (!et_field_items(cells, field))
        return 0;
    *label = (uint32_t)batch->labels.count;
    return et_make_labels(cells, field, first, end, batch, error);
}

int et_add_loose_strip(et_cells *cells, size_t cell, size_t end, et_batch *batch, size_t *next,
                       et_error *error)
{
    size_t cells_before = batch->loss.count - cells->chunk->cell_count, first = cell + 1;
    *next = first;
    if (!et_reserve(&batch->places, batch->loss.count))
        return et_fail_memory(error);
    batch->places.count = batch->loss.count;
    end = place_plain_cells(cells, cell, end, fabs(batch->scale), batch->places.at + cells_before);
    if (end <= first)
        return 0;
    et_strip strip = {.pos = ET_POS_NEXT,
                      .first = (uint32_t)(cells_before + first),
                      .doc = ET_NO_LABEL,
                      .domain = ET_NO_LABEL,
                      .row = et_row_of(cells, 0, first),
                      .flags = ET_IS_LOOSE};
    if (name_cells(cells, ET_FIELD_DOC, first, &end, batch, &strip.doc, error) ||
        name_cells(cells, ET_FIELD_DOMAIN, first, &end, batch, &strip.domain, error))
        return -1;
    strip.count = (uint32_t)(end - first);
    *next = end;
    return !strip.count || et_push(&batch->strips, strip) ? 0 : et_fail_memory(error);
}
