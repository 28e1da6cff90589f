#include "analysis/reach/fixed.h"

/* The columns: the count of fixed tokens, then these sums for each level. */
enum { FIXED_TOKENS, FIRST_LEVEL };
enum { LOSS, CONTEXT, LEVEL_SUMS };

bool et_fixed_choose(et_fixed_curve *curve, et_level_set levels)
{
    bool is_same = et_holds_levels(levels, curve->chosen) && et_holds_levels(curve->chosen, levels);
    curve->chosen = levels;
    curve->count = 0;
    for (size_t level = 0; level < ET_LEVELS; level++)
        if (et_holds_levels(levels, et_with_level((et_level_set){{0}}, level)))
            curve->levels[curve->count++] =
                (et_fixed_level){.from = et_level_first(level), .to = et_level_last(level)};
    return !is_same;
}

/* Each token's set of levels: the first words of all the sets, and then the second. */
ET_VECTORISED
static uint64_t *find_levels(et_arena *arena, const et_usable *usable)
{
    const et_frame *frame = usable->frame;
    uint64_t *words = et_arena_take(arena, 2 * (size_t)frame->length, sizeof *words);
    if (!words)
        return NULL;
    memset(words, 0, 2 * (size_t)frame->length * sizeof *words);
    for (size_t run = 0; run < usable->run_count; run++) {
        et_segments scores = usable->runs[run];
        for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
            int64_t at = segment->pos - frame->pos, end = at + segment->count, origin = at - segment->context;
            for (size_t level = et_level_of(segment->context); at < end; level++) {
                uint64_t *word = words + level / ET_WORD_BITS * frame->length;
                int64_t stop = segment->step ? ET_MIN(end, origin + et_level_last(level) + 1) : end;
                for (; at < stop; at++)
                    word[at] |= UINT64_C(1) << level % ET_WORD_BITS;
            }
        }
    }
    return words;
}

ET_VECTORISED
static void mark_fixed(const uint64_t *restrict words, size_t length, et_level_set levels,
                       double *restrict is_fixed)
{
    for (size_t i = 0; i < length; i++)
        is_fixed[i] = et_holds_levels((et_level_set){{words[i], words[length + i]}}, levels) ? 1 : 0;
}

bool et_fixed_add(const et_fixed_curve *curve, const et_usable *usable, et_census *census, et_work *work,
                  size_t first)
{
    const et_frame *frame = usable->frame;
    size_t length = frame->length;
    const uint64_t *words = find_levels(work->arena, usable);
    if (!words || !et_census_add(census, words, words + length, length))
        return false;
    double *is_fixed = et_arena_take(work->arena, length, sizeof *is_fixed);
    double *sums = et_frame_sums(work, frame, first, FIRST_LEVEL + curve->count * LEVEL_SUMS);
    et_nearest nearest;
    if (!is_fixed || !sums || !et_nearest_make(work->arena, frame, 0, &nearest))
        return false;
    mark_fixed(words, length, curve->chosen, is_fixed);
    double tokens = et_sum(is_fixed, length);
    sums[FIXED_TOKENS] += tokens;
    for (size_t i = 0; i < curve->count && tokens > 0; i++) {
        if (i)
            et_nearest_clear(nearest, frame, 0);
        et_add_usable(nearest, usable, curve->levels[i].from, curve->levels[i].to);
        sums[FIRST_LEVEL + i * LEVEL_SUMS + LOSS] += et_dot(is_fixed, nearest.losses, length);
        sums[FIRST_LEVEL + i * LEVEL_SUMS + CONTEXT] += et_dot(is_fixed, nearest.contexts, length);
    }
    return true;
}

/* The sums of a pass. */
typedef struct totals {
    const et_groups *groups;
    size_t first; /* column */
    double confidence;
} totals;

static size_t column_of(totals sums, size_t place, size_t which)
{
    return sums.first + FIRST_LEVEL + place * LEVEL_SUMS + which;
}

/* The loss at one of the curve's levels less that at another. */
static et_estimate loss_difference(totals sums, size_t plus, size_t minus)
{
    return et_ratio_difference(sums.groups, column_of(sums, plus, LOSS), column_of(sums, minus, LOSS),
                               sums.first + FIXED_TOKENS, sums.confidence);
}

static et_estimate worth_of_doubling(const et_fixed_level *levels, totals sums, size_t upper)
{
    for (size_t lower = upper; lower-- > 0;)
        if (2 * levels[lower].to <= levels[upper].to)
            return et_divided(loss_difference(sums, lower, upper),
                              log2(levels[upper].context / levels[lower].context));
    return ET_NO_ESTIMATE;
}

/* How far some row other than this one may lie below the row that came out best, which may have been luck. */
static double room_below_best(const et_fixed_curve *curve, size_t own)
{
    double room = 0;
    for (size_t i = 0; i < curve->count; i++)
        if (i != own)
            room = fmax(room, -curve->levels[i].excess.low);
    return room;
}

et_estimate et_effective_context(const et_fixed_curve *curve)
{
    et_estimate effective = ET_NO_ESTIMATE;
    for (size_t i = curve->count; i-- > 0;) {
        const et_fixed_level *row = &curve->levels[i];
        if (row->excess.value <= ET_ONE_PERCENT)
            effective.value = round(row->context);
        if (row->excess.low <= ET_ONE_PERCENT)
            effective.low = round(row->context);
        /* The effective context is that of some row, so it is surely no more than the last one's. */
        bool is_last = i + 1 == curve->count && !isnan(row->excess.high);
        if (is_last || row->excess.high + room_below_best(curve, i) <= ET_ONE_PERCENT)
            effective.high = round(row->context);
    }
    return effective;
}

void et_fixed_conclude(et_fixed_curve *curve, const et_groups *groups, size_t first, double confidence)
{
    totals sums = {groups, first, confidence};
    size_t best = 0;
    curve->tokens = curve->count ? et_total(groups, first + FIXED_TOKENS) : 0;
    for (size_t i = 0; i < curve->count; i++) {
        et_fixed_level *row = &curve->levels[i];
        row->context = et_total(groups, column_of(sums, i, CONTEXT)) / curve->tokens;
        row->loss = et_ratio(groups, column_of(sums, i, LOSS), first + FIXED_TOKENS, confidence);
        row->worth = worth_of_doubling(curve->levels, sums, i);
        best = row->loss.value < curve->levels[best].loss.value ? i : best;
    }
    for (size_t i = 0; i < curve->count; i++)
        curve->levels[i].excess = loss_difference(sums, i, best);
}
