#include "stats/matched.h"

et_estimate et_matched_by_group(const et_groups *groups, size_t cell, size_t reference, et_ratio_rule *rule,
                                double confidence)
{
    double cells[ET_MOST_GROUPS * ET_CELL] = {0};
    for (size_t group = 0; group < groups->count; group++) {
        const et_doubles *row = &groups->rows[group];
        if (ET_MAX(cell, reference) + ET_CELL <= row->count)
            et_add_matched(cells + group * ET_CELL, row->at + cell, row->at + reference);
    }
    return rule(groups, cells, confidence);
}
