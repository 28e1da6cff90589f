#include "formats/arrays/section.h"

#include <stdlib.h>

enum { LENGTHS_AT_ONCE = 1 << 14, RAGGED_ROWS_AT_ONCE = 16 };

static int read_wholes(const et_dataset *dataset, uint64_t first, size_t count, et_integers *wholes,
                       et_slice *slice, et_workspace *work, et_error *error)
{
    if (!et_reserve(wholes, count))
        return et_fail_memory(error);
    if (et_dataset_read(dataset, first, count, slice, work, error))
        return -1;
    et_items items = et_slice_items(slice, ET_PER_LIST);
    et_items_wholes(&items, 0, count, wholes->at);
    wholes->count = count;
    return 0;
}

int et_section_lengths(const et_section *section, uint64_t first, size_t count, et_integers *lengths,
                       et_slice *slice, et_workspace *work, et_error *error)
{
    if (read_wholes(&section->lengths, first, count + section->has_offsets, lengths, slice, work, error))
        return -1;
    lengths->count = count;
    for (size_t i = 0; i < count; i++) {
        int64_t length = section->has_offsets ? lengths->at[i + 1] - lengths->at[i] : lengths->at[i];
        lengths->at[i] = ET_MAX(length - section->excess, 0);
    }
    return 0;
}

typedef struct totals {
    uint64_t sum, most, least;
    bool could_be_offsets;
    uint64_t last, widest_step; /* if they are offsets */
} totals;

static int add_lengths(const et_dataset *dataset, const et_integers *lengths, uint64_t first, totals *seen,
                       et_error *error)
{
    for (size_t i = 0; i < lengths->count; i++) {
        if (lengths->at[i] < 0) {
            et_fail(error, "item %llu of '%s' is not a length", (unsigned long long)first + i, dataset->name);
            return et_remedy(error, "save whole numbers of 0 or more, or name the lengths with length=");
        }
        uint64_t length = (uint64_t)lengths->at[i];
        seen->could_be_offsets &= first + i ? length >= seen->last : !length;
        seen->widest_step = ET_MAX(seen->widest_step, length - seen->last);
        seen->last = length;
        if (__builtin_add_overflow(seen->sum, length, &seen->sum))
            seen->sum = UINT64_MAX;
        seen->most = ET_MAX(seen->most, length);
        seen->least = ET_MIN(seen->least, length);
    }
    return 0;
}

/* Goes through the items of an array of lengths, or the rows of a ragged array. */
static int total_lengths(const et_dataset *dataset, totals *seen, et_error *error)
{
    *seen = (totals){.least = UINT64_MAX, .could_be_offsets = dataset->rows > 1};
    et_slice slice = {0};
    et_workspace work = {0};
    et_integers lengths = {0};
    size_t step = dataset->is_ragged ? RAGGED_ROWS_AT_ONCE : LENGTHS_AT_ONCE;
    int status = 0;
    for (uint64_t first = 0; !status && first < dataset->rows; first += step) {
        size_t count = ET_MIN(step, dataset->rows - first);
        status = dataset->is_ragged ? et_dataset_read(dataset, first, count, &slice, &work, error)
                                    : read_wholes(dataset, first, count, &lengths, &slice, &work, error);
        if (!status)
            status = add_lengths(dataset, dataset->is_ragged ? &slice.lengths : &lengths, first, seen, error);
    }
    free(lengths.at);
    et_slice_free(&slice);
    et_workspace_free(&work);
    return status;
}

static int divide_by_lengths(et_section *section, bool is_required, et_error *error)
{
    const et_dataset *lead = &section->data[ET_LEAD], *lengths = &section->lengths;
    totals seen;
    if (total_lengths(lengths, &seen, error))
        return -1;
    /* A table may have a column of some other length, such as each token's. */
    if (!is_required && lengths->rows == lead->rows && seen.sum != lead->rows && !seen.could_be_offsets)
        return 0;
    section->structure = ET_STRUCTURE_LISTS;
    section->is_divided = true;
    section->has_offsets = seen.could_be_offsets && seen.last == lead->rows;
    section->lists = lengths->rows - section->has_offsets;
    section->excess = !section->has_offsets && seen.least && seen.sum == lead->rows + section->lists;
    section->width = section->has_offsets ? seen.widest_step : seen.most - (uint64_t)section->excess;
    if (section->has_offsets || section->excess || seen.sum == lead->rows)
        return 0;
    et_fail(error, "'%s' adds up to %llu, but '%s' holds %llu scores", lengths->name,
            (unsigned long long)seen.sum, lead->name, (unsigned long long)lead->rows);
    return et_remedy(error,
                     "save the number of scores in each document; if they are right, the file is incomplete");
}

int et_section_divide(et_section *section, const et_lead *lead, bool stands_apart, et_error *error)
{
    const et_dataset *values = &section->data[ET_LEAD];
    et_dataset *lengths = &section->lengths;
    section->lists = values->rows;
    if (values->is_ragged) {
        totals seen = {0};
        int status = lead->needs_rows ? total_lengths(values, &seen, error) : 0;
        section->structure = ET_STRUCTURE_LISTS;
        section->width = seen.most;
        return status;
    }
    if (values->width != 1 || (values->rank == 2 && (lead->needs_rows || values->rows == 1))) {
        section->structure = ET_STRUCTURE_MATRIX;
        section->width = values->width;
        return 0;
    }
    section->structure = stands_apart ? ET_STRUCTURE_LISTS : ET_STRUCTURE_TABLE;
    section->lists = 1;
    section->width = values->rows;
    if (lengths->width != 1 || lengths->is_ragged)
        return 0;
    return et_dataset_start(lengths, error) ? -1 : divide_by_lengths(section, lead->requires_lengths, error);
}

unsigned et_section_fit(const et_section *section, et_dimensions array)
{
    const et_dataset *lead = &section->data[ET_LEAD];
    if (!array.rank && !array.is_ragged)
        return ET_PER_FILE;
    unsigned extents = 0;
    if (!array.is_ragged && array.width == 1 && array.rows == section->lists)
        extents |= ET_PER_LIST;
    bool has_other_rows = array.width != 1 && (array.rows != lead->rows || lead->width == 1);
    if (array.is_ragged != lead->is_ragged || has_other_rows)
        return extents;
    uint64_t items = array.rows * array.width, cells = lead->rows * lead->width;
    if (items == cells)
        extents |= ET_PER_CELL;
    else if (!array.is_ragged && items == cells + section->lists)
        extents |= ET_PER_CELL_AND_ONE;
    return extents;
}

void et_section_close(et_section *section)
{
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        et_dataset_close(&section->data[slot]);
    et_dataset_close(&section->lengths);
}
