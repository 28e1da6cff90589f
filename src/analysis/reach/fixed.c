#include "analysis/reach/fixed.h"

/* The columns: the count of fixed tokens, then these sums for each level. */
enum { FIXED_TOKENS, FIRST_LEVEL };
enum { LOSS, CONTEXT, LEVEL_SUMS };

bool et_fixed_choose(et_fixed_curve *curve, et_level_set levels)
{
    bool is_same = et_is_same_set(levels, curve->chosen);
    curve->chosen = levels;
    curve->count = 0;
    for (size_t level = 0; level < ET_LEVELS; level++)
        if (et_holds_levels(levels, et_with_level((et_level_set){{0}}, level)))
            curve->levels[curve->count++] =
                (et_fixed_level){.from = et_level_first(level), .to = et_level_last(level)};
    return !is_same;
}

/* Each token's set of levels. */

/* Gives each score of a segment the bit of its level, in one of the words of a set. */
static inline void find_bits(const et_segment *segment, size_t word, uint64_t *bits)
{
    int64_t at = 0, end = segment->count;
    for (size_t level = et_level_of(segment->context); at < end; level++) {
        uint64_t bit = (uint64_t)(level / ET_WORD_BITS == word) << level % ET_WORD_BITS;
        int64_t stop = segment->step ? ET_MIN(end, et_level_last(level) - segment->context + 1) : end;
        for (; at < stop; at++)
            bits[at] = bit;
    }
}

ET_VECTORISED
static void mark_stack(const et_stack *stack, const et_frame *frame, size_t word, uint64_t *restrict words)
{
    uint64_t bits[ET_FRAME_LENGTH];
    int64_t count = stack->layers->count;
    find_bits(stack->layers, word, bits);
    for (const et_segment *layer = stack->layers; layer < stack->layers + stack->height; layer++) {
        uint64_t *own = words + (layer->pos - frame->pos);
        for (int64_t i = 0; i < count; i++)
            own[i] |= bits[i];
    }
}

/* The first words of all the sets, and then the second. */
static uint64_t *find_levels(et_arena *arena, const et_usable *usable)
{
    const et_frame *frame = usable->frame;
    uint64_t *words = et_arena_take(arena, 2 * (size_t)frame->length, sizeof *words);
    if (!words)
        return NULL;
    memset(words, 0, 2 * (size_t)frame->length * sizeof *words);
    for (size_t word = 0; word <= et_level_of(usable->largest) / ET_WORD_BITS; word++)
        for (size_t i = 0; i < usable->stacks.count; i++)
            mark_stack(&usable->stacks.at[i], frame, word, words + word * frame->length);
    return words;
}

/* The fixed tokens. Often they are few, so they are packed together, as if they made a frame of their own. */

typedef struct fixed_stretch {
    int64_t pos, end;
    int64_t packed_pos;
} fixed_stretch;

typedef struct fixed_tokens {
    fixed_stretch *stretches;
    size_t count;
    et_frame packed; /* only its length is set */
} fixed_tokens;

static void add_stretch(fixed_tokens *fixed, int64_t pos, int64_t end)
{
    if (!fixed->count || fixed->stretches[fixed->count - 1].end < pos)
        fixed->stretches[fixed->count++] = (fixed_stretch){pos, end, fixed->packed.length};
    fixed->stretches[fixed->count - 1].end = end;
    fixed->packed.length += (uint32_t)(end - pos);
}

/* Counts every token in the census, and finds those that have all the chosen levels. */
static bool find_fixed(et_arena *arena, const et_usable *usable, et_level_set chosen, et_census *census,
                       fixed_tokens *fixed)
{
    int64_t pos = usable->frame->pos, length = usable->frame->length;
    const uint64_t *low = find_levels(arena, usable);
    *fixed = (fixed_tokens){.stretches = et_arena_take(arena, (size_t)length / 2 + 1, sizeof(fixed_stretch))};
    if (!low || !fixed->stretches)
        return false;
    const uint64_t *high = low + length;
    for (int64_t first = 0, end = 0; first < length; first = end) {
        et_level_set levels = {{low[first], high[first]}};
        while (end < length && et_is_same_set((et_level_set){{low[end], high[end]}}, levels))
            end++;
        if (!et_census_add(census, levels, (double)(end - first)))
            return false;
        if (et_holds_levels(levels, chosen))
            add_stretch(fixed, pos + first, pos + end);
    }
    return true;
}

/* The first stretch that ends after pos. Searches follow one another closely, so it starts from the last. */
static size_t find_stretch(const fixed_tokens *fixed, int64_t pos, size_t place)
{
    while (place && fixed->stretches[place - 1].end > pos)
        place--;
    while (place < fixed->count && fixed->stretches[place].end <= pos)
        place++;
    return place;
}

/* et_nearest_add for the fixed tokens, at their packed positions. */
static void add_nearest(const fixed_tokens *fixed, et_nearest nearest, et_segments scores,
                        const et_fixed_level *level)
{
    size_t first = 0;
    for (size_t i = 0; i < scores.count; i++) {
        et_segment part = et_segment_within(&scores.at[i], level->from, level->to);
        if (!part.count)
            continue;
        int64_t end = et_segment_end(&part);
        first = find_stretch(fixed, part.pos, first);
        for (size_t place = first; place < fixed->count && fixed->stretches[place].pos < end; place++) {
            const fixed_stretch *stretch = &fixed->stretches[place];
            et_segment own =
                et_segment_part(&part, ET_MAX(part.pos, stretch->pos), ET_MIN(end, stretch->end));
            own.pos += stretch->packed_pos - stretch->pos;
            et_nearest_add(nearest, &fixed->packed, (et_segments){&own, 1}, level->from, level->to);
        }
    }
}

bool et_fixed_add(const et_fixed_curve *curve, const et_usable *usable, et_census *census, et_work *work,
                  size_t first)
{
    fixed_tokens fixed;
    double *sums = et_frame_sums(work, usable->frame, first, FIRST_LEVEL + curve->count * LEVEL_SUMS);
    if (!sums || !find_fixed(work->arena, usable, curve->chosen, census, &fixed))
        return false;
    size_t tokens = fixed.packed.length;
    sums[FIXED_TOKENS] += (double)tokens;
    for (size_t i = 0; i < curve->count && tokens; i++) {
        et_arena before = *work->arena;
        et_nearest nearest;
        if (!et_nearest_make(work->arena, &fixed.packed, 0, &nearest))
            return false;
        for (size_t run = 0; run < usable->run_count; run++)
            add_nearest(&fixed, nearest, usable->runs[run], &curve->levels[i]);
        sums[FIRST_LEVEL + i * LEVEL_SUMS + LOSS] += et_sum(nearest.losses, tokens);
        sums[FIRST_LEVEL + i * LEVEL_SUMS + CONTEXT] += et_sum(nearest.contexts, tokens);
        et_arena_rewind(work->arena, before);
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
