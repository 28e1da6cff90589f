#include "analysis/reach/contrasts.h"

#include <stdlib.h>

static void add_stack(const et_context_range *ranges, size_t count, const et_stack *stack, double *sums)
{
    for (size_t i = 0; i < count; i++, sums += ET_RANGE_SUMS) {
        et_segment part = et_segment_within(stack->layers, ranges[i].least, ranges[i].most);
        if (!part.count)
            continue;
        size_t offset = (size_t)(part.pos - stack->layers->pos);
        double scores = (double)(stack->height * part.count);
        et_add_to_cell(sums, et_sum(stack->losses + offset, part.count), scores);
        if (ranges[i].reference == i) {
            sums[ET_RANGE_SQUARES] += et_sum_of_squares(stack, offset, part.count);
            sums[ET_RANGE_LATER] += stack->is_later ? scores : 0;
        }
    }
}

size_t et_ranges_reached(const et_contrasts *contrasts, const et_usable *usable)
{
    size_t count = contrasts->ranges.count;
    while (count && contrasts->ranges.at[count - 1].least > usable->largest)
        count--;
    return count;
}

bool et_contrasts_add(const et_contrasts *contrasts, const et_usable *usable, et_work *work)
{
    size_t count = et_ranges_reached(contrasts, usable);
    double *sums = et_document_sums(work, usable->frame, 0, count * ET_RANGE_SUMS);
    if (!sums)
        return false;
    for (size_t i = 0; i < usable->stacks.count; i++)
        add_stack(contrasts->ranges.at, count, &usable->stacks.at[i], sums);
    return et_add_to_group(work, usable->frame, contrasts->first, sums, count * ET_RANGE_SUMS);
}

/* Adds one document's difference, cell less reference, to a cell of weighted differences and weights. With n
 * and m tokens in the two, it weighs nm / (n + m), as in least squares on document + range. */
static void add_matched(double *to, const double *cell, const double *reference)
{
    double n = cell[ET_CELL_COUNT], m = reference[ET_CELL_COUNT];
    if (n != 0 && m != 0)
        et_add_to_cell(to, (m * cell[ET_CELL_SUM] - n * reference[ET_CELL_SUM]) / (n + m), n * m / (n + m));
}

bool et_contrasts_end_document(et_contrasts *contrasts, const et_document_total *document)
{
    et_doubles *row = &contrasts->matched[et_hashed_group(document->id.doc_key)];
    size_t count = document->end / ET_RANGE_SUMS;
    if (!et_extend(row, count * ET_CELL))
        return false;
    for (size_t i = 0; i < count; i++)
        add_matched(row->at + i * ET_CELL, document->sums.at + i * ET_RANGE_SUMS,
                    document->sums.at + contrasts->ranges.at[i].reference * ET_RANGE_SUMS);
    return true;
}

void et_contrasts_forget(et_contrasts *contrasts)
{
    for (size_t i = 0; i < ET_MOST_GROUPS; i++) {
        free(contrasts->matched[i].at);
        contrasts->matched[i] = (et_doubles){0};
    }
}

static size_t column_of(const et_contrasts *contrasts, size_t range)
{
    return contrasts->first + range * ET_RANGE_SUMS;
}

et_range_totals et_totals_of_range(const et_contrasts *contrasts, const et_groups *groups, size_t range)
{
    size_t first = column_of(contrasts, range);
    double count = et_total(groups, first + ET_CELL_COUNT), sum = et_total(groups, first + ET_CELL_SUM);
    double squares = fmax(0, et_total(groups, first + ET_RANGE_SQUARES) - sum * sum / count);
    return (et_range_totals){count, sum / count, squares / (count - 1),
                             et_total(groups, first + ET_RANGE_LATER)};
}

/* Where the jackknife groups are no coarser than documents, they can be matched afterwards. */
static et_estimate match_by_group(const et_contrasts *contrasts, const et_groups *groups, size_t range,
                                  et_ratio_rule *rule, double confidence)
{
    size_t own = column_of(contrasts, range),
           reference = column_of(contrasts, contrasts->ranges.at[range].reference);
    double cells[ET_MOST_GROUPS * ET_CELL] = {0};
    for (size_t group = 0; group < groups->count; group++) {
        const et_doubles *row = &groups->rows[group];
        if (ET_MAX(own, reference) + ET_CELL <= row->count)
            add_matched(cells + group * ET_CELL, row->at + own, row->at + reference);
    }
    return rule(groups, cells, confidence);
}

et_contrast et_contrast_of(const et_contrasts *contrasts, const et_groups *groups, size_t range,
                           et_ratio_rule *rule, double confidence)
{
    double cells[ET_MOST_GROUPS * ET_CELL] = {0}, weight = 0;
    for (size_t i = 0; i < ET_MOST_GROUPS; i++) {
        const et_doubles *row = &contrasts->matched[i];
        if (row->count > range * ET_CELL)
            memcpy(cells + i * ET_CELL, row->at + range * ET_CELL, sizeof(double[ET_CELL]));
        weight += cells[i * ET_CELL + ET_CELL_COUNT];
    }
    et_estimate by_hash = et_ratio_of_cells(cells, ET_MOST_GROUPS, confidence), nats = by_hash;
    if (groups->documents <= ET_MOST_GROUPS)
        nats = match_by_group(contrasts, groups, range, rule, confidence);
    if (nats.groups < ET_LEAST_GROUPS)
        nats = (et_estimate){by_hash.value, NAN, NAN, NAN, 0};
    return (et_contrast){nats, weight};
}
