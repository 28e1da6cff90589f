/* A chunk takes its items from the batch where they lie. So it ends at any row whose lists do not follow the
 * last row's in memory, or do not fit the lead's in the same way. */
#include "formats/arrow/decode.h"

#include "base/assert.h"
#include "formats/arrow/items.h"

#include <stdlib.h>

/* The items of a lane that go with some rows. */
typedef struct share {
    et_extent extent;
    et_arrow_range items;
} share;

/* A thread keeps one, for the memory in it. */
typedef struct decoder {
    et_arrow_part part;
    const et_arrow_plan *plan;
    const et_sink *sink;
    et_arrow_view views[ET_SLOTS];
    et_arrow_room rooms[ET_SLOTS];

    /* The chunk that is being gathered. */
    size_t first_row;
    et_integers lengths;
    share shares[ET_SLOTS];
    uint64_t null_lists;
} decoder;

static void free_decoder(void *memory)
{
    decoder *self = memory;
    et_arrow_drop(&self->part.batch);
    for (size_t lane = 0; lane < ET_SLOTS; lane++)
        et_arrow_room_free(&self->rooms[lane]);
    free(self->lengths.at);
}

et_arrow_part *et_arrow_part_of(et_piece *piece)
{
    decoder *self = et_piece_scratch(piece, sizeof *self, free_decoder);
    return self ? &self->part : NULL;
}

static int hand_over(decoder *self, et_error *error)
{
    if (!self->lengths.count)
        return 0;
    et_chunk chunk = {.list_count = self->lengths.count,
                      .cell_count = self->shares[0].items.count,
                      .lengths = self->lengths.at,
                      .continues_list = self->part.cells.first > 0,
                      .column = self->part.cells.first,
                      .row = (uint32_t)(self->first_row - self->part.rows.first),
                      .noted = self->null_lists};
    self->lengths.count = self->null_lists = 0;
    for (size_t i = 0; i < self->plan->lane_count; i++) {
        const struct et_arrow_lane *lane = &self->plan->lanes[i];
        et_items *items = &chunk.slots[lane->slot];
        if (et_arrow_read_items(&self->views[i], self->shares[i].items, lane->chosen.use, &self->rooms[i],
                                items, error))
            return -1;
        items->extent = self->shares[i].extent;
    }
    return self->sink->take(self->sink->self, &chunk, error);
}

static int decode_table(decoder *self, et_error *error)
{
    self->first_row = self->part.rows.first;
    for (size_t lane = 0; lane < self->plan->lane_count; lane++)
        self->shares[lane] = (share){ET_PER_CELL, self->part.rows};
    if (!et_push(&self->lengths, (int64_t)self->part.rows.count))
        return et_fail_memory(error);
    return hand_over(self, error);
}

/* Lists */

static int refuse_list(const decoder *self, size_t lane, const char *complaint, size_t cells, et_error *error)
{
    const et_arrow_plan *plan = self->plan;
    const char *key = plan->file.request->keys[plan->lanes[lane].slot];
    et_fail(error, "%s has %s for the %zu of %s", plan->columns[lane].path, complaint, cells,
            plan->columns[0].path);
    return et_remedy(error, "correct the file, or name another column with %s=PATH or none with %s=none", key,
                     key);
}

/* Finds what a lane has for a row whose lead has so many cells. */
static int find_share(const decoder *self, size_t lane, size_t row, size_t cells, share *found,
                      et_error *error)
{
    const et_slot *slot = &self->plan->lanes[lane].chosen;
    *found = (share){.extent = ET_PER_CELL};
    int has_list = et_arrow_find_list(&self->views[lane], row, &found->items, error);
    if (has_list < 0)
        return -1;
    if (found->items.count == cells)
        return 0;
    if (!has_list) {
        found->extent = ET_ABSENT;
        return slot->is_optional ? 0 : refuse_list(self, lane, "null in place of items", cells, error);
    }
    found->extent = ET_PER_CELL_AND_ONE;
    if (found->items.count == cells + 1 && slot->extents & ET_PER_CELL_AND_ONE)
        return 0;
    char complaint[32];
    et_format_into(complaint, sizeof complaint, "%zu items", found->items.count);
    return refuse_list(self, lane, complaint, cells, error);
}

static void keep_only(share *whole, et_arrow_range cells)
{
    if (whole->extent < ET_PER_CELL)
        return;
    whole->items.first += cells.first;
    whole->items.count = cells.count + (whole->extent == ET_PER_CELL_AND_ONE);
}

/* Returns 1, or 0 if the lead's list is null, or -1. A null list counts as empty, whatever is beside it. */
static int find_shares(const decoder *self, size_t row, share *shares, et_error *error)
{
    et_arrow_range cells;
    int has_list = et_arrow_find_list(&self->views[0], row, &cells, error);
    for (size_t lane = 0; has_list >= 0 && lane < self->plan->lane_count; lane++) {
        if (!self->plan->columns[lane].lists)
            shares[lane] = (share){ET_PER_LIST, {row, 1}};
        else if (!has_list)
            shares[lane] = (share){.extent = ET_PER_CELL};
        else if (find_share(self, lane, row, cells.count, &shares[lane], error))
            return -1;
        if (self->part.cells.count)
            keep_only(&shares[lane], self->part.cells);
    }
    return has_list;
}

static bool continue_chunk(const decoder *self, const share *shares)
{
    for (size_t lane = 0; lane < self->plan->lane_count; lane++) {
        et_arrow_range gathered = self->shares[lane].items, next = shares[lane].items;
        bool adjoins = !gathered.count || !next.count || gathered.first + gathered.count == next.first;
        if (!adjoins || self->shares[lane].extent != shares[lane].extent)
            return false;
    }
    return true;
}

static int add_row(decoder *self, size_t row, const share *shares, et_error *error)
{
    if (!continue_chunk(self, shares) && hand_over(self, error))
        return -1;
    bool is_first = !self->lengths.count;
    if (is_first)
        self->first_row = row;
    for (size_t lane = 0; lane < self->plan->lane_count; lane++) {
        share *gathered = &self->shares[lane];
        if (is_first || !gathered->items.count)
            *gathered = shares[lane];
        else
            gathered->items.count += shares[lane].items.count;
    }
    return et_push(&self->lengths, (int64_t)shares[0].items.count) ? 0 : et_fail_memory(error);
}

static int decode_lists(decoder *self, uint32_t *rows_done, et_error *error)
{
    et_arrow_range rows = self->part.rows;
    share shares[ET_SLOTS] = {0};
    for (; *rows_done < rows.count; ++*rows_done) {
        et_error fault;
        int has_list = find_shares(self, rows.first + *rows_done, shares, &fault);
        if (has_list < 0) {
            /* A fault in an earlier row comes first. */
            if (!hand_over(self, error))
                *error = fault;
            return -1;
        }
        if (add_row(self, rows.first + *rows_done, shares, error))
            return -1;
        self->null_lists += !has_list;
    }
    return hand_over(self, error);
}

static int decode_part(decoder *self, et_piece *piece, et_error *error)
{
    piece->rows = 0;
    self->lengths.count = self->null_lists = 0;
    for (size_t lane = 0; lane < self->plan->lane_count; lane++)
        if (et_arrow_view_of(&self->plan->columns[lane], &self->part.batch->array, &self->views[lane], error))
            return -1;
    int status =
        self->plan->columns[0].lists ? decode_lists(self, &piece->rows, error) : decode_table(self, error);
    if (!status)
        piece->rows = (uint32_t)piece->count;
    return status;
}

int et_arrow_decode(const et_arrow_plan *plan, et_piece *piece, const et_sink *sink, et_error *error)
{
    decoder *self = et_piece_scratch(piece, sizeof *self, free_decoder);
    ET_ASSERT(self && self->part.batch);
    self->plan = plan;
    self->sink = sink;
    int status = decode_part(self, piece, error);
    et_arrow_drop(&self->part.batch);
    return status;
}
