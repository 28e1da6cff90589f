#include "stats/groups.h"

#include "base/assert.h"
#include "base/kernels.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The part by which a sum may change with the order of its terms. */
#define ROUNDING 1e-11

/* Units are numbered: none, then hashes of late documents, then early documents, then blocks. */
enum {
    FIRST_HASH = 1,
    FIRST_DOCUMENT = FIRST_HASH + ET_MOST_GROUPS,
    FIRST_BLOCK = FIRST_DOCUMENT + ET_MOST_GROUPS
};

size_t et_groups_reached(const et_groups *groups, size_t column)
{
    size_t reached = 0;
    for (size_t group = 0; group < groups->count; group++)
        reached += et_group_sum(groups, group, column) > 0;
    return reached;
}

void et_groups_free(et_groups *groups)
{
    for (size_t group = 0; group < groups->count; group++)
        free(groups->rows[group].at);
    free(groups->rows);
    free(groups->total);
    *groups = (et_groups){.documents = groups->documents, .block_length = groups->block_length};
}

double *et_sums_at(et_sums *sums, uint32_t key, size_t first, size_t width)
{
    if (sums->entries.count) {
        const et_sums_entry *last = &sums->entries.at[sums->entries.count - 1];
        if (last->key == key && last->first <= first && first + width <= last->first + last->width)
            return sums->values.at + sums->values.count - last->width + (first - last->first);
    }
    if (!et_reserve(&sums->values, sums->values.count + width + 1) ||
        !et_push(&sums->entries, (et_sums_entry){key, (uint32_t)first, (uint32_t)width}))
        return NULL;
    sums->values.count += width;
    return memset(sums->values.at + sums->values.count - width, 0, width * sizeof(double));
}

void et_sums_free(et_sums *sums)
{
    free(sums->entries.at);
    free(sums->values.at);
}

static bool is_new_document(const et_units *units, uint64_t doc_key)
{
    return !units->documents || doc_key != units->doc_key;
}

static bool is_first_document(const et_units *units, uint64_t doc_key)
{
    return units->documents + is_new_document(units, doc_key) == 1;
}

void et_expect_tokens(et_units *units, uint64_t doc_key, int64_t count)
{
    while (is_first_document(units, doc_key) && (int64_t)ET_MOST_BLOCKS << units->level < count)
        units->level++;
}

int64_t et_unit_end(const et_units *units, uint64_t doc_key, int64_t pos)
{
    if (!is_first_document(units, doc_key))
        return INT64_MAX;
    return ((((pos - 1) >> units->level) + 1) << units->level) + 1;
}

/* Whether a unit of the first document lies in a later block than the unit before it. */
static bool starts_block(const et_units *units, size_t index)
{
    return units->block_starts[index] >> units->level != units->block_starts[index - 1] >> units->level;
}

static size_t count_blocks(const et_units *units)
{
    size_t count = 1;
    for (size_t i = 1; i < units->block_count; i++)
        count += starts_block(units, i);
    return count;
}

uint16_t et_hashed_group(uint64_t doc_key)
{
    return (uint16_t)(et_mix(doc_key + 1) % ET_MOST_GROUPS);
}

uint32_t et_unit_for(et_units *units, uint64_t doc_key, int64_t pos)
{
    units->documents += is_new_document(units, doc_key);
    units->doc_key = doc_key;
    if (units->documents > ET_MOST_GROUPS)
        return FIRST_HASH + et_hashed_group(doc_key);
    uint32_t doc = (uint32_t)units->documents - 1;
    units->hashes[doc] = et_hashed_group(doc_key);
    if (units->documents > 1)
        return FIRST_DOCUMENT + doc;

    size_t next = units->block_count;
    ET_ASSERT(next < ET_LENGTH(units->block_starts));
    units->block_starts[next] = pos - 1;
    if (!next || starts_block(units, next)) {
        units->block_count++;
        while (count_blocks(units) > ET_MOST_BLOCKS)
            units->level++;
    }
    return FIRST_BLOCK + (uint32_t)units->block_count - 1;
}

/* The place among the documents of a unit that is an early document or a block. */
static size_t document_of(size_t unit)
{
    return unit < FIRST_BLOCK ? unit - FIRST_DOCUMENT : 0;
}

/* Adds one row to another and empties it. Rows can take most of a scan's memory, so none is copied. */
static void merge_row(et_doubles *to, et_doubles *from)
{
    et_doubles longer = to->count < from->count ? *from : *to,
               shorter = to->count < from->count ? *to : *from;
    if (shorter.count)
        et_add_into(longer.at, shorter.at, shorter.count);
    free(shorter.at);
    *to = longer;
    *from = (et_doubles){0};
}

/* Once groups must be hashes, the early documents need no rows of their own, which halves the memory. No
 * later unit changes the parts of units that this reads. */
static void hash_early_documents(et_tally *tally, const et_units *units)
{
    et_doubles *rows = tally->rows.at;
    for (size_t unit = FIRST_DOCUMENT; unit < tally->rows.count; unit++)
        merge_row(&rows[FIRST_HASH + units->hashes[document_of(unit)]], &rows[unit]);
    tally->is_hashed = true;
}

/* Rows that grew by small steps would leave the heap full of holes, so each is given room for the widest,
 * rounded up to a power of two. */
static size_t ample_room(size_t width)
{
    size_t room = 1;
    while (room < width)
        room *= 2;
    return room;
}

/* To just that room, since et_reserve would give a row of two sums four times as much. */
static bool widen_row(et_doubles *row, size_t room)
{
    double *wider = realloc(row->at, room * sizeof *wider);
    if (wider)
        *row = (et_doubles){.at = wider, .count = row->count, .capacity = room};
    return wider;
}

/* A unit's first width sums, to add to. */
static double *row_of(et_tally *tally, const et_units *units, uint32_t unit, size_t width)
{
    bool is_hash = unit >= FIRST_HASH && unit < FIRST_DOCUMENT;
    if (is_hash && !tally->is_hashed)
        hash_early_documents(tally, units);
    if (!et_extend(&tally->rows, (size_t)unit + 1))
        return NULL;
    et_doubles *row = &tally->rows.at[unit];
    width = ET_MAX(width, 1);
    tally->width = ET_MAX(tally->width, width);
    if (width > row->capacity && !widen_row(row, ample_room(tally->width)))
        return NULL;
    return et_extend(row, width) ? row->at : NULL;
}

bool et_tally_add(et_tally *tally, const et_units *units, et_sums *sums)
{
    const double *values = sums->values.at;
    for (size_t i = 0; i < sums->entries.count; i++) {
        et_sums_entry entry = sums->entries.at[i];
        double *row = row_of(tally, units, entry.key, (size_t)entry.first + entry.width);
        if (!row)
            return false;
        et_add_into(row + entry.first, values, entry.width);
        values += entry.width;
    }
    et_sums_empty(sums);
    return true;
}

static double sum_at(const et_tally *tally, size_t unit, size_t column)
{
    return unit < tally->rows.count && column < tally->rows.at[unit].count ? tally->rows.at[unit].at[column]
                                                                           : 0;
}

/* Whether there are several documents, and all have the first one's sums. */
static bool are_copies(const et_tally *tally, const et_units *units)
{
    if (units->documents < 2 || units->documents > ET_MOST_GROUPS)
        return false;
    for (size_t column = 0; column < tally->width; column++) {
        double first = 0;
        for (size_t block = 0; block < units->block_count; block++)
            first += sum_at(tally, FIRST_BLOCK + block, column);
        for (size_t doc = 1; doc < units->documents; doc++)
            if (fabs(sum_at(tally, FIRST_DOCUMENT + doc, column) - first) > ROUNDING * fmax(1, fabs(first)))
                return false;
    }
    return true;
}

/* Copies show no spread between documents, and are only one. So each block of the first stands for the same
 * block of them all. */
static void fold_copies(et_tally *tally, const et_units *units)
{
    for (size_t unit = FIRST_DOCUMENT; unit < tally->rows.count; unit++) {
        et_doubles *row = &tally->rows.at[unit];
        if (unit < FIRST_BLOCK)
            row->count = 0;
        for (size_t column = 0; column < row->count; column++)
            row->at[column] *= (double)units->documents;
    }
}

static size_t group_of(const et_units *units, size_t unit, bool has_blocks)
{
    if (unit < FIRST_DOCUMENT)
        return unit - FIRST_HASH;
    if (has_blocks) {
        size_t group = 0;
        for (size_t i = 1; FIRST_BLOCK + i <= unit; i++)
            group += starts_block(units, i);
        return group;
    }
    size_t doc = document_of(unit);
    return units->documents > ET_MOST_GROUPS ? units->hashes[doc] : doc;
}

bool et_tally_groups(et_tally *tally, const et_units *units, et_groups *groups)
{
    bool has_copies = count_blocks(units) > 1 && are_copies(tally, units);
    if (has_copies)
        fold_copies(tally, units);
    bool has_blocks = units->documents <= 1 || has_copies;
    size_t count = has_blocks ? count_blocks(units) : (size_t)ET_MIN(units->documents, ET_MOST_GROUPS);
    size_t width = ET_MAX(tally->width, 1);
    et_doubles *rows = calloc(count, sizeof *rows);
    double *totals = calloc(2 * width, sizeof *totals);
    if (!rows || !totals || !row_of(tally, units, ET_NO_UNIT, width)) {
        free(rows);
        free(totals);
        return false;
    }
    *groups = (et_groups){.count = count,
                          .width = width,
                          .rows = rows,
                          .total = totals,
                          .grand = totals + width,
                          .documents = units->documents,
                          .block_length = has_blocks ? INT64_C(1) << units->level : 0};
    for (size_t unit = FIRST_HASH; unit < tally->rows.count; unit++)
        if (tally->rows.at[unit].count)
            merge_row(&rows[group_of(units, unit, has_blocks)], &tally->rows.at[unit]);
    for (size_t group = 0; group < count; group++)
        if (rows[group].count)
            et_add_into(groups->total, rows[group].at, rows[group].count);
    et_add_into(groups->grand, tally->rows.at[ET_NO_UNIT].at, width);
    et_add_into(groups->grand, groups->total, width);
    et_tally_free(tally);
    return true;
}

void et_tally_free(et_tally *tally)
{
    for (size_t unit = 0; unit < tally->rows.count; unit++)
        free(tally->rows.at[unit].at);
    free(tally->rows.at);
    *tally = (et_tally){0};
}
