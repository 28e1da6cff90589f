#include "analysis/reach/rises.h"

#include "base/assert.h"

/* Below this context, loss falls too steeply for a break to show. */
enum { LEAST_REFERENCE = 16 };

/* A range has these sums of differences for each of the two footings that pair tokens. */
enum { PAIRED_SQUARES = ET_CELL, PAIRED_SUMS, PAIRED_FOOTINGS = 2 };

/* Tokens that are scored at the reference too stand for a range if they are this much of it. */
#define LEAST_PAIRED_SHARE (1.0 / 16)

/* With too few groups for a jackknife, the error of independent tokens is multiplied by this, the most that
 * clustering adds in Miller's examples (arXiv 2411.00640). */
#define CLUSTERING 3.0

/* The least rise that counts, by footing. Different tokens differ by where they lie in a document. */
static const double least_rise[] = {[ET_SAME_TOKENS] = ET_ONE_PERCENT,
                                    [ET_SHORTER_RUN] = ET_ONE_PERCENT,
                                    [ET_SAME_DOCUMENTS] = 0.1,
                                    [ET_DOCUMENT_STARTS] = 0.25,
                                    [ET_FEW_DOCUMENTS] = 0.5};

/* Openings with less loss than this may be a header or a prompt that the model knows by heart. */
#define KNOWN_OPENING_LOSS 1.0

/* An interval that holds 0 and is wider than this, in nats, says too little to be listed. */
#define WIDEST_TELLING 1.0
/* One that reaches above this, a sevenfold perplexity, does not even rule out a collapse. */
#define COLLAPSE 2.0

/* Planning. */

static bool add_reference(et_contrasts *contrasts, int64_t context)
{
    et_context_range range = {context * 3 / 4 + 1, context, contrasts->ranges.count};
    return et_push(&contrasts->ranges, range);
}

/* The range is compared with the latest reference. */
static bool add_range(et_contrasts *contrasts, int64_t least, int64_t most)
{
    et_context_range range = {least, most, contrasts->ranges.at[contrasts->ranges.count - 1].reference};
    return et_push(&contrasts->ranges, range);
}

static bool add_ranges_inside(et_contrasts *contrasts, int64_t last)
{
    for (size_t level = et_level_of(LEAST_REFERENCE + 1); et_level_last(level - 1) < last; level++) {
        if (et_ends_octave(level - 1) && !add_reference(contrasts, et_level_last(level - 1)))
            return false;
        if (!add_range(contrasts, et_level_first(level), ET_MIN(et_level_last(level), last)))
            return false;
    }
    return true;
}

/* The ranges are levels counted from the training length, so they are narrowest just past it, where a
 * break is likeliest. */
static bool add_ranges_beyond(et_contrasts *contrasts, int64_t trained)
{
    if (!add_reference(contrasts, trained))
        return false;
    for (size_t level = 0; level < ET_LEVELS; level++)
        if (!add_range(contrasts, trained + et_level_first(level), trained + et_level_last(level)))
            return false;
    return true;
}

/* Where a range's paired sums are, counted from the search's first column. */
static size_t paired_column(const et_break_search *search, size_t range, et_footing footing)
{
    return ((range - search->first_range) * PAIRED_FOOTINGS + footing) * PAIRED_SUMS;
}

bool et_plan_break_search(et_break_search *search, et_contrasts *contrasts, int64_t train_length)
{
    *search = (et_break_search){train_length, contrasts, .first_range = contrasts->ranges.count};
    if (!add_ranges_inside(contrasts, train_length ? train_length : ET_MOST_CONTEXT))
        return false;
    if (train_length && !add_ranges_beyond(contrasts, train_length))
        return false;
    search->end_range = contrasts->ranges.count;
    search->first = et_contrasts_end(contrasts);
    search->end = search->first + paired_column(search, search->end_range, 0);
    return true;
}

/* Adding differences on the same tokens. */

/* A frame's work on one footing. References rise, so each only adds the scores that the last did not reach.
 */
typedef struct pairing {
    const et_break_search *search;
    const et_usable *scores;
    et_footing footing;
    size_t end_range;   /* no score reaches those from here on */
    et_nearest nearest; /* to the reference in hand, from below */
    int64_t reached;    /* the largest context that nearest has been given */
    double *differences, *is_paired;
    double *sums;
} pairing;

/* A score is paired if its token's nearest has at least the least context. */
ET_VECTORISED
static void find_differences(const pairing *self, const et_segment *part, int64_t least)
{
    size_t offset = (size_t)(part->pos - self->scores->frame->pos);
    const double *losses = et_losses(part);
    const double *earlier = self->nearest.losses + offset, *contexts = self->nearest.contexts + offset;
    double *restrict differences = self->differences, *restrict is_paired = self->is_paired;
    for (size_t i = 0, count = part->count; i < count; i++) {
        is_paired[i] = contexts[i] >= (double)least ? 1 : 0;
        differences[i] = is_paired[i] * (losses[i] - earlier[i]);
    }
}

/* Adds a segment's scores to the ranges from first up to end, which follow one another. */
static void pair_segment(const pairing *self, const et_segment *segment, size_t first, size_t end,
                         int64_t least)
{
    const et_context_range *ranges = self->search->contrasts->ranges.at;
    et_segment whole = et_segment_within(segment, ranges[first].least, ranges[end - 1].most);
    if (!whole.count)
        return;
    find_differences(self, &whole, least);
    for (size_t i = first; i < end; i++) {
        et_segment part = et_segment_within(&whole, ranges[i].least, ranges[i].most);
        if (!part.count)
            continue;
        const double *differences = self->differences + (part.pos - whole.pos);
        double paired = et_sum(self->is_paired + (part.pos - whole.pos), part.count);
        if (paired == 0)
            continue;
        double *sums = self->sums + paired_column(self->search, i, self->footing);
        et_add_to_cell(sums, et_sum(differences, part.count), paired);
        sums[PAIRED_SQUARES] += et_dot(differences, differences, part.count);
    }
}

/* Pairs the scores in each of a reference's ranges with those of the same tokens near the reference. */
static void pair_with(pairing *self, size_t reference)
{
    const et_context_range *ranges = self->search->contrasts->ranges.at;
    const et_usable *scores = self->scores;
    int64_t most = ranges[reference].most;
    int64_t least = self->footing == ET_SAME_TOKENS ? et_least_stand_in(most) : most / 4 + 1;
    et_add_usable(self->nearest, scores, ET_MAX(least, self->reached + 1), most);
    self->reached = most;
    size_t end = reference + 1;
    while (end < self->end_range && ranges[end].reference == reference)
        end++;
    for (size_t run = 0; end > reference + 1 && run < scores->run_count; run++)
        for (size_t i = 0; i < scores->runs[run].count; i++)
            pair_segment(self, &scores->runs[run].at[i], reference + 1, end, least);
}

/* Only the training length is a reference for the same tokens. */
static bool pair_on_footing(pairing self, et_arena *arena, const et_usable *scores, et_footing footing)
{
    const et_context_range *ranges = self.search->contrasts->ranges.at;
    self.scores = scores;
    self.footing = footing;
    for (size_t i = self.search->first_range; i < self.end_range; i++) {
        if (ranges[i].reference != i || ranges[i].most >= scores->largest)
            continue;
        if (footing == ET_SAME_TOKENS && ranges[i].most != self.search->train_length)
            continue;
        if (!self.reached && !et_nearest_make(arena, scores->frame, 0, &self.nearest))
            return false;
        pair_with(&self, i);
    }
    return true;
}

bool et_break_search_add(const et_break_search *search, const et_usable *usable, et_work *work)
{
    const et_frame *frame = usable->frame;
    pairing self = {.search = search,
                    .end_range = ET_MAX(search->first_range, et_ranges_reached(search->contrasts, usable)),
                    .differences = et_arena_take(work->arena, frame->length, sizeof(double)),
                    .is_paired = et_arena_take(work->arena, frame->length, sizeof(double))};
    self.sums = et_frame_sums(work, frame, search->first, paired_column(search, self.end_range, 0));
    if (!self.sums || !self.differences || !self.is_paired)
        return false;
    if (!pair_on_footing(self, work->arena, usable, ET_SAME_TOKENS))
        return false;
    if (usable->run_count == 1)
        return true;
    et_usable once;
    return et_once_a_run(usable, work->arena, &once) &&
           pair_on_footing(self, work->arena, &once, ET_SHORTER_RUN);
}

/* Concluding. */

/* The sums of a pass. */
typedef struct totals {
    const et_break_search *search;
    const et_groups *groups;
    double confidence; /* of each interval */
} totals;

/* An interval from the count of scores, for a mean that rests on too few groups. */
static et_estimate as_clustered(double mean, double squared_error, double scores, double confidence)
{
    et_estimate estimate = {.value = mean, .se = CLUSTERING * sqrt(squared_error), .groups = (size_t)scores};
    return et_with_interval(estimate, confidence);
}

/* Measures the rise on the same tokens, and returns true, if enough have a pair in that many groups. */
static bool measure_paired(totals sums, size_t range, size_t least_groups, et_rise *rise)
{
    for (et_footing footing = ET_SAME_TOKENS; footing <= ET_SHORTER_RUN; footing++) {
        size_t first = sums.search->first + paired_column(sums.search, range, footing);
        double count = et_total(sums.groups, first + ET_CELL_COUNT);
        et_estimate nats = et_ratio(sums.groups, first + ET_CELL_SUM, first + ET_CELL_COUNT, sums.confidence);
        if (count < LEAST_PAIRED_SHARE * rise->scores || nats.groups < least_groups)
            continue;
        if (nats.groups < ET_LEAST_GROUPS) {
            double spread = et_total(sums.groups, first + PAIRED_SQUARES) / count - nats.value * nats.value;
            nats = as_clustered(nats.value, fmax(0, spread) / (count - 1), count, sums.confidence);
        }
        rise->footing = footing;
        rise->scores = count;
        rise->nats = nats;
        return true;
    }
    return false;
}

static bool is_at_starts(et_range_totals reference)
{
    return 2 * reference.later_scores < reference.scores;
}

/* A jackknife comes before an assumed error, and then the same tokens before others. */
static void measure_rise(totals sums, size_t range, et_range_totals reference, et_rise *rise)
{
    if (measure_paired(sums, range, ET_LEAST_GROUPS, rise))
        return;
    et_contrast contrast =
        et_contrast_of(sums.search->contrasts, sums.groups, range, et_ratio_by_group, sums.confidence);
    if (contrast.nats.groups) {
        rise->footing = is_at_starts(reference) ? ET_DOCUMENT_STARTS : ET_SAME_DOCUMENTS;
        rise->nats = contrast.nats;
    } else if (!measure_paired(sums, range, 1, rise)) {
        rise->footing = ET_FEW_DOCUMENTS;
        rise->nats = as_clustered(contrast.nats.value, reference.variance / contrast.weight, reference.scores,
                                  sums.confidence);
    }
}

/* Inside the training length, easy openings are a likelier cause of a rise than a broken model. */
static double margin_of(const et_rise *rise, et_range_totals reference, bool is_inside)
{
    if (!is_inside || rise->footing <= ET_SHORTER_RUN || !is_at_starts(reference))
        return least_rise[rise->footing];
    return reference.mean < KNOWN_OPENING_LOSS ? INFINITY : least_rise[ET_FEW_DOCUMENTS];
}

static bool says_something(const et_rise *rise, bool is_inside)
{
    if (is_inside)
        return rise->nats.low > ET_ONE_PERCENT;
    return et_excludes_zero(rise->nats) || rise->nats.high - rise->nats.low <= WIDEST_TELLING;
}

/* Whether loss is higher than at the reference over this range and its later ones together. Documents that
 * open alike, as copies and shared prompts do, make one token's luck look like a reliable rise at one
 * context. */
static bool lasts(totals sums, size_t first, et_range_totals reference)
{
    const et_contrasts *contrasts = sums.search->contrasts;
    const et_context_range *ranges = contrasts->ranges.at;
    double excess = 0;
    for (size_t i = first; i < sums.search->end_range && ranges[i].reference == ranges[first].reference;
         i++) {
        double scores = et_totals_of_range(contrasts, sums.groups, i).scores;
        et_rise rise = {.scores = scores};
        if (scores > 0)
            measure_rise(sums, i, reference, &rise);
        if (isfinite(rise.nats.value))
            excess += scores * (rise.nats.value - ET_ONE_PERCENT);
    }
    return excess > 0;
}

static void judge_range(totals sums, size_t place, int64_t largest, et_rises *rises)
{
    const et_contrasts *contrasts = sums.search->contrasts;
    et_context_range range = contrasts->ranges.at[place];
    et_range_totals reference = et_totals_of_range(contrasts, sums.groups, range.reference);
    et_rise rise = {.from = range.least,
                    .to = ET_MIN(range.most, largest),
                    .reference = contrasts->ranges.at[range.reference].most,
                    .scores = et_totals_of_range(contrasts, sums.groups, place).scores};
    bool is_inside = rise.reference != sums.search->train_length;
    measure_rise(sums, place, reference, &rise);
    if (!is_inside && (rise.nats.high < COLLAPSE || rise.nats.low > 0))
        rises->last_tested = rise;
    if (!says_something(&rise, is_inside))
        return;
    rise.is_worse = rise.nats.low > margin_of(&rise, reference, is_inside);
    if (rise.is_worse && !rises->broken && lasts(sums, place, reference))
        rises->broken = &rises->at[rises->count];
    ET_ASSERT(rises->count < ET_LENGTH(rises->at));
    rises->at[rises->count++] = rise;
}

static bool is_tested(const et_contrasts *contrasts, const et_groups *groups, size_t range)
{
    return contrasts->ranges.at[range].reference != range &&
           et_totals_of_range(contrasts, groups, range).scores > 0;
}

void et_find_rises(const et_break_search *search, const et_groups *groups, int64_t largest, double confidence,
                   et_rises *rises)
{
    size_t tests = 0;
    for (size_t range = search->first_range; range < search->end_range; range++)
        tests += is_tested(search->contrasts, groups, range);
    for (size_t range = search->first_range; range < search->end_range; range++)
        if (is_tested(search->contrasts, groups, range))
            judge_range((totals){search, groups, et_bonferroni(confidence, tests)}, range, largest, rises);
}
