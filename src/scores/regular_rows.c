#include "scores/regular_rows.h"

#include "base/kernels.h"
#include "scores/masks.h"

bool et_may_have_regular_rows(const et_cells *cells)
{
    const et_chunk *chunk = cells->chunk;
    if (cells->info->layout != ET_LAYOUT_WINDOW || cells->keys->rows == ET_ROWS_DOCUMENTS)
        return false;
    if (chunk->lengths || chunk->cell_rows || chunk->continues_list || !chunk->cell_count)
        return false;
    if (cells->pos.count || cells->context.count || cells->info->rules.is_packed)
        return false;
    return !et_is_per_cell(cells, ET_FIELD_DOC) && !et_is_per_cell(cells, ET_FIELD_DOMAIN) &&
           !cells->info->rules.keeps_first_input;
}

/* Whether the chunk's cells from first up to end are ordinary losses that no mask hides. */
static inline bool are_plain(const et_cells *cells, const et_batch *batch, size_t first, size_t end)
{
    if (cells->states.count && (cells->states.at[first] || et_equal_states_end(cells, first, end) < end))
        return false;
    size_t before = batch->loss.count - cells->chunk->cell_count, count = end - first;
    return !et_may_be_unusual(batch, before + first, count) ||
           et_count_ordinary(cells->loss + first, count, et_ordinary_limit(batch)) == count;
}

/* Whether a row starts as far on as each has since the first, whose start is known to be valid. */
static bool starts_in_step(const int64_t *starts, size_t first, size_t row)
{
    return starts[row] > starts[row - 1] && starts[row] <= ET_MOST_POS &&
           starts[row] - starts[row - 1] == starts[first + 1] - starts[first];
}

size_t et_count_regular_rows(const et_cells *cells, const et_batch *batch, size_t row, size_t end)
{
    size_t width = et_list_length(cells->chunk, row), next = row + 1;
    if (!are_plain(cells, batch, row * width, next * width))
        return 0;
    bool are_all_plain = !cells->states.count && !batch->unusual_end;
    for (; next < end; next++) {
        if (cells->starts.count && !starts_in_step(cells->starts.at, row, next))
            break;
        if (!are_all_plain && !are_plain(cells, batch, next * width, (next + 1) * width))
            break;
    }
    return next - row - 1;
}
