/* Loss against context on fixed tokens: those that are scored at every one of some levels. A census of the
 * levels that tokens have shows which to choose. */
#include "analysis/reach/reach.h"

#include "api/options.h"
#include "base/kernels.h"
#include "base/text.h"

#include <stdlib.h>

/* Windows give far fewer sets of levels than MOST_SETS. Any more only go uncounted in choosing levels. */
enum { MOST_SETS = 1 << 16, WORD_BITS = 64, AMPLE_TOKENS = 4096 };

/* A level is added if it leaves this share of the tokens: of all, for a power of two, and else of those that
 * are left. */
#define OCTAVE_SHARE 0.05
#define FINE_SHARE 0.9

/* The count of fixed tokens, then these sums for each level. */
enum { FIXED_TOKENS, FIRST_LEVEL };
enum { LOSS, CONTEXT, LEVEL_SUMS };

static et_level_set with_level(et_level_set set, size_t level)
{
    set.words[level / WORD_BITS] |= UINT64_C(1) << level % WORD_BITS;
    return set;
}

static bool holds(et_level_set set, et_level_set part)
{
    return !((part.words[0] & ~set.words[0]) | (part.words[1] & ~set.words[1]));
}

/* Two words for each token: the low ones, then the high. */
ET_VECTORISED
static uint64_t *find_levels(et_arena *arena, const et_paired *paired, const et_frame *frame)
{
    uint64_t *words = et_arena_take(arena, 2 * (size_t)frame->length, sizeof *words);
    if (!words)
        return NULL;
    memset(words, 0, 2 * (size_t)frame->length * sizeof *words);
    for (size_t dump = 0; dump < paired->count; dump++) {
        et_segments scores = et_usable_scores(paired, frame, dump);
        for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
            int64_t at = segment->pos - frame->pos, end = at + segment->count, origin = at - segment->context;
            for (size_t level = et_level_of(segment->context); at < end; level++) {
                uint64_t *word = words + level / WORD_BITS * frame->length;
                int64_t stop = segment->step ? ET_MIN(end, origin + et_level_last(level) + 1) : end;
                for (; at < stop; at++)
                    word[at] |= UINT64_C(1) << level % WORD_BITS;
            }
        }
    }
    return words;
}

static bool count_tokens(et_census *census, et_level_set levels, double tokens)
{
    if (census->entries.count == MOST_SETS)
        return true;
    uint32_t place = et_index_add(&census->index, levels.words[0] ^ et_mix(levels.words[1]));
    if (place == ET_NO_INDEX || !et_extend(&census->entries, (size_t)place + 1))
        return false;
    census->entries.at[place].levels = levels;
    census->entries.at[place].tokens += tokens;
    return true;
}

static bool add_to_census(et_census *census, const uint64_t *low, const et_frame *frame)
{
    const uint64_t *high = low + frame->length;
    for (uint32_t i = 0, end = 0; i < frame->length; i = end) {
        while (end < frame->length && low[end] == low[i] && high[end] == high[i])
            end++;
        bool has_two = (low[i] & (low[i] - 1)) || (high[i] & (high[i] - 1)) || (low[i] && high[i]);
        if (has_two && !count_tokens(census, (et_level_set){{low[i], high[i]}}, end - i))
            return false;
    }
    return true;
}

bool et_census_merge(et_census *whole, et_census *part)
{
    for (size_t i = 0; i < part->entries.count; i++)
        if (!count_tokens(whole, part->entries.at[i].levels, part->entries.at[i].tokens))
            return false;
    et_census_free(part);
    return true;
}

void et_census_free(et_census *census)
{
    et_index_free(&census->index);
    free(census->entries.at);
    *census = (et_census){0};
}

static double tokens_with(const et_census *census, et_level_set set, size_t level)
{
    et_level_set wanted = with_level(set, level);
    double tokens = 0;
    for (size_t i = 0; i < census->entries.count; i++)
        tokens += holds(census->entries.at[i].levels, wanted) ? census->entries.at[i].tokens : 0;
    return tokens;
}

/* The highest level that is not rare, and the lower one that most of its tokens have. */
static et_level_set choose_first_levels(const et_census *census, size_t *top, double *tokens)
{
    double counts[ET_LEVELS], most = 0;
    for (size_t level = 0; level < ET_LEVELS; level++)
        most = fmax(most, counts[level] = tokens_with(census, (et_level_set){{0}}, level));
    for (*top = ET_LEVELS - 1; counts[*top] < OCTAVE_SHARE * most;)
        --*top;
    et_level_set set = with_level((et_level_set){{0}}, *top);
    size_t partner = 0;
    *tokens = 0;
    for (size_t level = 0; level < ET_LEVELS; level++) {
        double count = level == *top ? 0 : tokens_with(census, set, level);
        partner = count >= *tokens ? level : partner;
        *tokens = fmax(*tokens, count);
    }
    return with_level(set, partner);
}

/* Each level costs the tokens that lack it, so powers of two come first, from the top down. */
static et_level_set choose_levels(const et_census *census, double ample)
{
    size_t top = 0;
    double tokens = 0;
    et_level_set set = choose_first_levels(census, &top, &tokens);
    double least = fmax(OCTAVE_SHARE * tokens, fmin(0.4 * tokens, ample));
    for (int is_fine = 0; is_fine < 2; is_fine++)
        for (size_t level = top; level-- > 0;) {
            double left = is_fine == et_ends_octave(level) ? 0 : tokens_with(census, set, level);
            if (left >= (is_fine ? FINE_SHARE * tokens : least)) {
                set = with_level(set, level);
                tokens = left;
            }
        }
    return set;
}

bool et_fixed_choose(et_reached *found, const et_census *census, bool is_sample)
{
    et_level_set old = found->fixed_levels, set = {{0}};
    if (census->entries.count)
        set = choose_levels(census, is_sample ? 0 : AMPLE_TOKENS);
    found->fixed_levels = set;
    found->fixed_count = 0;
    for (size_t level = 0; level < ET_LEVELS; level++)
        if (holds(set, with_level((et_level_set){{0}}, level)))
            found->fixed[found->fixed_count++].level = level;
    return !holds(set, old) || !holds(old, set);
}

void et_add_usable(et_nearest nearest, const et_paired *paired, const et_frame *frame, int64_t least,
                   int64_t most)
{
    for (size_t dump = 0; dump < paired->count; dump++)
        et_nearest_add(nearest, frame, et_usable_scores(paired, frame, dump), least, most);
}

ET_VECTORISED
static void mark_fixed(const uint64_t *restrict words, size_t length, et_level_set levels,
                       double *restrict is_fixed)
{
    for (size_t i = 0; i < length; i++)
        is_fixed[i] = holds((et_level_set){{words[i], words[length + i]}}, levels) ? 1 : 0;
}

bool et_fixed_add(const et_reached *found, et_census *census, et_work *work, const et_frame *frame,
                  size_t first)
{
    size_t length = frame->length;
    const uint64_t *words = find_levels(work->arena, &found->paired, frame);
    double *is_fixed = et_arena_take(work->arena, length, sizeof *is_fixed);
    et_nearest nearest;
    double *sums = et_frame_sums(work, frame, first, FIRST_LEVEL + found->fixed_count * LEVEL_SUMS);
    if (!words || !is_fixed || !sums || !et_nearest_make(work->arena, frame, 0, &nearest) ||
        !add_to_census(census, words, frame))
        return false;
    mark_fixed(words, length, found->fixed_levels, is_fixed);
    double tokens = et_sum(is_fixed, length);
    sums[FIXED_TOKENS] += tokens;
    for (size_t i = 0; i < found->fixed_count && tokens > 0; i++) {
        size_t level = found->fixed[i].level;
        if (i)
            et_nearest_clear(nearest, frame, 0);
        et_add_usable(nearest, &found->paired, frame, et_level_first(level), et_level_last(level));
        sums[FIRST_LEVEL + i * LEVEL_SUMS + LOSS] += et_dot(is_fixed, nearest.losses, length);
        sums[FIRST_LEVEL + i * LEVEL_SUMS + CONTEXT] += et_dot(is_fixed, nearest.contexts, length);
    }
    return true;
}

/* Of two of the fixed levels. */
static et_estimate loss_difference(const et_reached *found, size_t first, size_t plus, size_t minus)
{
    size_t loss = first + FIRST_LEVEL + LOSS;
    return et_ratio_difference(&found->paired.scan->groups, loss + plus * LEVEL_SUMS,
                               loss + minus * LEVEL_SUMS, first + FIXED_TOKENS,
                               et_option_confidence(found->paired.options));
}

static et_estimate worth_of_doubling(const et_reached *found, size_t first, size_t upper)
{
    for (size_t lower = upper; lower-- > 0;) {
        if (2 * et_level_last(found->fixed[lower].level) > et_level_last(found->fixed[upper].level))
            continue;
        et_estimate gain = loss_difference(found, first, lower, upper);
        return et_divided(gain, log2(found->fixed[upper].context / found->fixed[lower].context));
    }
    return ET_NO_ESTIMATE;
}

void et_fixed_conclude(et_reached *found, size_t first)
{
    const et_groups *groups = &found->paired.scan->groups;
    size_t best = 0, tokens = first + FIXED_TOKENS;
    found->fixed_tokens = found->fixed_count ? et_total(groups, tokens) : 0;
    for (size_t i = 0, sums = first + FIRST_LEVEL; i < found->fixed_count; i++, sums += LEVEL_SUMS) {
        et_fixed_level *row = &found->fixed[i];
        row->context = et_total(groups, sums + CONTEXT) / found->fixed_tokens;
        row->loss = et_ratio(groups, sums + LOSS, tokens, et_option_confidence(found->paired.options));
        row->worth = worth_of_doubling(found, first, i);
        best = row->loss.value < found->fixed[best].loss.value ? i : best;
    }
    for (size_t i = 0; i < found->fixed_count; i++)
        found->fixed[i].excess = loss_difference(found, first, i, best);
}
