#include "stats/matched.h"

et_estimate et_from_matched(const double *cells, size_t count, size_t stride, double confidence)
{
    double rows[ET_MOST_GROUPS * ET_CELL], total[ET_CELL] = {0};
    for (size_t i = 0; i < count * ET_CELL; i++) {
        rows[i] = cells[i / ET_CELL * stride + i % ET_CELL];
        total[i % ET_CELL] += rows[i];
    }
    et_groups groups = {.count = count, .width = ET_CELL, .rows = rows, .total = total};
    return et_ratio(&groups, ET_CELL_SUM, ET_CELL_COUNT, confidence);
}

et_estimate et_matched_by_group(const et_groups *groups, size_t cell, size_t reference, double confidence)
{
    double cells[ET_MOST_GROUPS * ET_CELL] = {0};
    for (size_t group = 0; group < groups->count && ET_MAX(cell, reference) < groups->width; group++) {
        const double *row = groups->rows + group * groups->width;
        et_add_matched(cells + group * ET_CELL, row + cell, row + reference);
    }
    return et_from_matched(cells, groups->count, ET_CELL, confidence);
}
