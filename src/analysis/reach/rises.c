#include "analysis/reach/rises.h"

/* The least rise that counts, by basis. Different tokens differ by where they lie in a document. */
static const double least_rise[] = {[ET_SAME_TOKENS] = ET_ONE_PERCENT,
                                    [ET_SAME_DOCUMENTS] = 0.1,
                                    [ET_DOCUMENT_STARTS] = 0.25,
                                    [ET_FEW_DOCUMENTS] = 0.5};

/* With too few groups for a jackknife, the error of independent tokens is multiplied by this, the most that
 * clustering adds in Miller's examples (arXiv 2411.00640). */
#define CLUSTERING 3.0
/* Tokens that are scored at the training length too stand for a range if they are this much of it. */
#define LEAST_PAIRED_SHARE (1.0 / 16)

/* The ranges are the levels of context less the training length, so that they are finest where a model is
 * likeliest to break. */
static bool add_ranges(et_contrasts *contrasts, int64_t trained)
{
    size_t reference = contrasts->ranges.count;
    if (!et_push(&contrasts->ranges, (et_context_range){trained * 3 / 4 + 1, trained, reference}))
        return false;
    for (size_t level = 0; level < ET_LEVELS; level++) {
        et_context_range range = {trained + et_level_first(level), trained + et_level_last(level), reference};
        if (!et_push(&contrasts->ranges, range))
            return false;
    }
    return true;
}

static size_t paired_cell(const et_break_search *search, size_t range)
{
    return (range - search->first_range) * ET_CELL;
}

bool et_plan_break_search(et_break_search *search, et_contrasts *contrasts, int64_t train_length)
{
    *search = (et_break_search){.contrasts = contrasts, .first_range = contrasts->ranges.count};
    if (train_length && !add_ranges(contrasts, train_length))
        return false;
    search->end_range = contrasts->ranges.count;
    search->first = et_contrasts_end(contrasts);
    search->end = search->first + paired_cell(search, search->end_range);
    return true;
}

/* The contexts of reference are 1 for the tokens that it has, and 0 for the rest. */
static void add_paired(const et_usable *usable, et_context_range range, et_nearest reference, double *cell)
{
    for (size_t run = 0; run < usable->run_count; run++)
        for (size_t i = 0; i < usable->runs[run].count; i++) {
            et_segment part = et_segment_within(&usable->runs[run].at[i], range.least, range.most);
            if (!part.count)
                continue;
            int64_t offset = part.pos - usable->frame->pos;
            const double *is_held = reference.contexts + offset;
            cell[ET_CELL_SUM] +=
                et_dot(is_held, et_losses(&part), part.count) - et_sum(reference.losses + offset, part.count);
            cell[ET_CELL_COUNT] += et_sum(is_held, part.count);
        }
}

bool et_break_search_add(const et_break_search *search, const et_usable *usable, et_work *work)
{
    const et_context_range *ranges = search->contrasts->ranges.at;
    size_t end = search->first_range;
    while (end < search->end_range && ranges[end].least <= usable->largest)
        end++;
    if (end <= search->first_range + 1)
        return true;
    et_nearest reference;
    double *sums = et_frame_sums(work, usable->frame, search->first, paired_cell(search, end));
    if (!sums || !et_nearest_make(work->arena, usable->frame, 0, &reference))
        return false;
    int64_t trained = ranges[search->first_range].most;
    et_add_usable(reference, usable, et_least_stand_in(trained), trained);
    for (size_t i = 0; i < usable->frame->length; i++)
        reference.contexts[i] = reference.contexts[i] > 0 ? 1 : 0;
    for (size_t range = search->first_range + 1; range < end; range++)
        add_paired(usable, ranges[range], reference, sums + paired_cell(search, range));
    return true;
}

static void measure_rise(const et_break_search *search, const et_groups *groups, size_t range,
                         double confidence, et_rise *rise)
{
    size_t paired = search->first + paired_cell(search, range);
    double shared = et_total(groups, paired + ET_CELL_COUNT);
    rise->basis = ET_SAME_TOKENS;
    rise->nats = et_ratio(groups, paired + ET_CELL_SUM, paired + ET_CELL_COUNT, confidence);
    if (rise->nats.groups >= ET_LEAST_DOCUMENTS && shared >= LEAST_PAIRED_SHARE * rise->scores) {
        rise->scores = shared;
        return;
    }
    et_range_totals reference = et_totals_of_range(search->contrasts, groups, search->first_range);
    et_contrast contrast = et_contrast_of(search->contrasts, groups, range, confidence);
    rise->basis = 2 * reference.later_scores >= reference.scores ? ET_SAME_DOCUMENTS : ET_DOCUMENT_STARTS;
    rise->nats = contrast.nats;
    if (rise->nats.groups)
        return;
    rise->basis = ET_FEW_DOCUMENTS;
    rise->nats.se = CLUSTERING * sqrt(reference.variance / contrast.weight);
    rise->nats.groups = (size_t)reference.scores;
    rise->nats = et_with_interval(rise->nats, confidence);
}

void et_find_rises(const et_break_search *search, const et_groups *groups, int64_t largest, double confidence,
                   et_rises *rises)
{
    const et_contrasts *contrasts = search->contrasts;
    size_t tests = 0;
    for (size_t range = search->first_range + 1; range < search->end_range; range++)
        tests += et_totals_of_range(contrasts, groups, range).scores > 0;
    for (size_t range = search->first_range + 1; range < search->end_range; range++) {
        et_rise *rise = &rises->at[rises->count];
        *rise = (et_rise){.from = contrasts->ranges.at[range].least,
                          .to = ET_MIN(contrasts->ranges.at[range].most, largest),
                          .scores = et_totals_of_range(contrasts, groups, range).scores};
        if (rise->scores == 0)
            continue;
        measure_rise(search, groups, range, et_bonferroni(confidence, tests), rise);
        rise->is_worse = rise->nats.low > least_rise[rise->basis];
        if (rise->is_worse && !rises->broken)
            rises->broken = rise;
        rises->count += !isnan(rise->nats.low);
    }
}
