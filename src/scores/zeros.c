#include "scores/zeros.h"

#include "base/error.h"

#include <math.h>

enum {
    LEAST_PILE_EXPONENT = -24,
    /* The pile's bottom is two octaves from the precision, and it is compared with the three above. */
    BOTTOM_OCTAVES = 2,
    PILE_OCTAVES_USED = 5,
    /* Real zeros take in the whole tail below the precision, which a flat pile can make this much larger. */
    MOST_ZEROS_OVER_BOTTOM = 32,
    MOST_BY_CHANCE = 8,
    /* Octaves of a streak's length. */
    LONG_STREAK = 3,
    LONG_EDGE_STREAK = 2,
    NEVER_REAL_STREAK = ET_STREAK_OCTAVES - 1,
    /* In larger batches the pile is counted only beside zeros, so that most dumps pay nothing for it. */
    SMALL_BATCH = 4096
};

#define FLOAT32_PRECISION 0x1p-23 /* of a log-softmax */
#define COARSEST_PRECISION 0.125
#define TINY_LOSS 0x1p-10
#define UNLIKELY 1e-4

/* Counting */

static int pile_octave(double loss)
{
    return ET_MAX(ilogb(loss) - LEAST_PILE_EXPONENT, 0);
}

static int streak_octave(uint64_t length)
{
    return ET_MIN(ilogb((double)length), NEVER_REAL_STREAK);
}

static void note_least(et_zero_census *census, double loss, uint64_t count)
{
    if (!census->least_count || loss < census->least) {
        census->least = loss;
        census->least_count = 0;
    }
    census->least_count += loss == census->least ? count : 0;
}

static void count_streak(et_zero_census *census, et_zero_streak streak, bool is_gradual)
{
    int octave = streak_octave(streak.length);
    (is_gradual ? census->gradual : census->abrupt)[octave]++;
    census->zeros += streak.length;
    if (octave < LONG_STREAK) {
        census->short_streaks++;
        census->short_streak_zeros += streak.length;
    }
    if (streak.length > census->longest.length)
        census->longest = streak;
}

/* No loss from this size on can matter to the pile. */
static double pile_limit(const et_zero_census *census)
{
    double precision = census->least_count ? fmin(census->least, COARSEST_PRECISION) : COARSEST_PRECISION;
    return fmax(precision * (1 << PILE_OCTAVES_USED), TINY_LOSS);
}

static void count_inside(et_zero_census *census, const double *loss, const et_strip *strip)
{
    double limit = pile_limit(census);
    for (uint32_t cell = strip->leading_zeros; cell < strip->count - strip->trailing_zeros; cell++) {
        double size = fabs(loss[cell]);
        if (size >= limit)
            continue;
        if (size > 0) {
            census->pile[pile_octave(size)]++;
            note_least(census, size, 1);
            limit = size == census->least ? pile_limit(census) : limit;
            continue;
        }
        uint32_t first = cell;
        while (loss[cell + 1] == 0)
            cell++;
        et_zero_streak streak = {cell + 1 - first, strip->row + (uint64_t)first * strip->row_step};
        count_streak(census, streak, fmin(loss[first - 1], loss[cell + 1]) < TINY_LOSS / 4);
    }
}

void et_count_end_zeros(const et_batch *batch, et_strip *strip)
{
    bool has_values = strip->kind == ET_STRIP_SCORES || strip->kind == ET_STRIP_ZEROS;
    uint32_t count = has_values ? strip->count : 0, first = 0, end = count;
    const double *loss = count ? batch->loss.at + strip->first : NULL;
    while (first < count && loss[first] == 0)
        first++;
    while (end > first && loss[end - 1] == 0)
        end--;
    strip->leading_zeros = first;
    strip->trailing_zeros = first == count ? count : count - end;
}

void et_count_batch_zeros(et_batch *batch)
{
    if (!batch->has_zeros && batch->loss.count > SMALL_BATCH)
        return;
    for (size_t i = 0; i < batch->strips.count; i++) {
        et_strip *strip = &batch->strips.at[i];
        et_count_end_zeros(batch, strip);
        if (strip->kind == ET_STRIP_SCORES && strip->count)
            count_inside(&batch->zeros, batch->loss.at + strip->first, strip);
    }
}

/* Following the rows */

void et_zeros_take_file(et_zero_judge *judge, const et_keys *keys, const et_info *info, size_t shard)
{
    judge->rule = keys->zeros;
    judge->is_trusted = info->is_response || info->zeros_are_real;
    judge->rows_before = info->rows_before;
    judge->shard = shard;
}

void et_zeros_take_batch(et_zero_judge *judge, const et_batch *batch, uint64_t first_row)
{
    et_zero_census *total = &judge->census;
    const et_zero_census *part = &batch->zeros;
    total->zeros += part->zeros;
    total->short_streaks += part->short_streaks;
    total->short_streak_zeros += part->short_streak_zeros;
    for (int octave = 0; octave < ET_PILE_OCTAVES; octave++)
        total->pile[octave] += part->pile[octave];
    for (int octave = 0; octave < ET_STREAK_OCTAVES; octave++) {
        total->abrupt[octave] += part->abrupt[octave];
        total->gradual[octave] += part->gradual[octave];
    }
    if (part->least_count)
        note_least(total, part->least, part->least_count);
    if (part->longest.length > total->longest.length) {
        total->longest = part->longest;
        total->longest.row += judge->rows_before + first_row;
        judge->longest_shard = judge->shard;
    }
}

static void end_streak(et_zero_judge *judge, bool ends_row)
{
    if (!judge->streak.length)
        return;
    if (judge->streak.length > judge->census.longest.length)
        judge->longest_shard = judge->shard;
    count_streak(&judge->census, judge->streak, false);
    judge->edge_streaks[streak_octave(judge->streak.length)] += judge->streak_opens_row || ends_row;
    judge->streak.length = 0;
}

static void extend_streak(et_zero_judge *judge, uint32_t zeros, uint64_t row)
{
    if (!judge->streak.length) {
        judge->streak.row = judge->rows_before + row;
        judge->streak_opens_row = !judge->has_scores;
    }
    judge->streak.length += zeros;
}

int et_refuse_cached_zeros(uint64_t count, et_error *error)
{
    et_fail(error, "the text starts with %llu exact zeros, as when a prefix cache served those tokens",
            (unsigned long long)count);
    return et_remedy(error, "score again with prefix caching off, leave them out with zeros=padding, or use "
                            "zeros=keep if they are real");
}

int et_zeros_take_strip(et_zero_judge *judge, const et_strip *strip, uint64_t first_row, et_error *error)
{
    judge->scores += strip->count;
    judge->rows += !judge->has_scores;
    judge->takes_left_padding = false;
    if (strip->leading_zeros)
        extend_streak(judge, strip->leading_zeros, first_row + strip->row);
    judge->has_scores = true;
    if (strip->leading_zeros == strip->count)
        return 0;
    bool is_prefix =
        judge->streak.length >= ET_CACHED_ZEROS && judge->streak_opens_row && judge->follows_first_input;
    if (is_prefix && !judge->rule && !judge->is_trusted)
        return et_refuse_cached_zeros(judge->streak.length, error);
    end_streak(judge, false);
    uint64_t before = strip->count - strip->trailing_zeros;
    if (strip->trailing_zeros)
        extend_streak(judge, strip->trailing_zeros, first_row + strip->row + before * strip->row_step);
    return 0;
}

void et_zeros_end_row(et_zero_judge *judge)
{
    end_streak(judge, true);
    judge->has_scores = judge->follows_first_input = false;
}

/* Judging */

/* The least loss is the file's precision if it recurs, or is one in the last decimal place. */
static double find_precision(const et_zero_census *census, double unit)
{
    if (!census->least_count || census->least > COARSEST_PRECISION)
        return FLOAT32_PRECISION;
    double decimals = log10(census->least / unit);
    bool is_a_step = census->least_count > 1 || fabs(decimals - round(decimals)) < 1e-3;
    return is_a_step ? fmax(census->least, FLOAT32_PRECISION) : FLOAT32_PRECISION;
}

static double pile_below(const et_zero_census *census, int end_octave)
{
    uint64_t count = 0;
    for (int octave = 0; octave < end_octave; octave++)
        count += census->pile[octave];
    return (double)count;
}

/* A pile that thins out towards 0 leaves few losses to round to it, and a flat one many. */
static double zeros_that_the_pile_explains(const et_zero_census *census, double unit)
{
    int lowest = pile_octave(find_precision(census, unit));
    double bottom = pile_below(census, lowest + BOTTOM_OCTAVES);
    double above = pile_below(census, lowest + PILE_OCTAVES_USED) - bottom;
    double flatness = fmin(bottom / (above + 1), 1);
    double tiny = pile_below(census, ET_MAX(lowest + PILE_OCTAVES_USED, pile_octave(TINY_LOSS)));
    double by_chance = 1 + fmin(tiny, MOST_BY_CHANCE);
    return by_chance + bottom * fmax(MOST_ZEROS_OVER_BOTTOM * flatness * flatness, 1);
}

/* Chernoff's bound on the tail of a Poisson count. */
static bool is_unlikely(double count, double expected)
{
    return count > expected && count - expected + count * log(expected / count) < log(UNLIKELY);
}

static bool has_unexplained_streaks(const et_zero_judge *judge)
{
    const et_zero_census *census = &judge->census;
    if (census->abrupt[NEVER_REAL_STREAK] || census->gradual[NEVER_REAL_STREAK])
        return true;
    /* The short streaks show how often a zero follows a zero. Easy tokens cluster, which the root allows for.
     */
    double short_zeros = (double)census->short_streak_zeros;
    double goes_on = sqrt((short_zeros - (double)census->short_streaks + 1) / (short_zeros + 2));
    double share = (double)census->zeros / (double)judge->scores;
    double abrupt_excess = 0, at_edges = 0;
    for (int octave = NEVER_REAL_STREAK - 1; octave >= LONG_EDGE_STREAK; octave--) {
        double chance = share * pow(goes_on, (1 << octave) - 1);
        /* A passage that the model knows by heart gives a long streak too, but tiny losses lead into it. */
        abrupt_excess += (double)census->abrupt[octave] - (double)census->gradual[octave];
        at_edges += (double)judge->edge_streaks[octave];
        if (octave >= LONG_STREAK && is_unlikely(abrupt_excess, chance * (double)judge->scores))
            return true;
        if (is_unlikely(at_edges, chance * 2 * (double)judge->rows))
            return true;
    }
    return false;
}

static int refuse_all_zeros(const et_zero_judge *judge, et_error *error)
{
    et_fail(error,
            "all %llu scores are exact zeros, as when they are taken after greedy sampling, or were never "
            "written",
            (unsigned long long)judge->scores);
    return et_remedy(error,
                     "save the model's own log-probabilities, from before temperature and top-k, or use "
                     "zeros=keep if they are real");
}

static int refuse_masks(const et_zero_judge *judge, const char *evidence, et_error *error)
{
    const et_zero_census *census = &judge->census;
    et_fail(
        error,
        "%llu scores (%.3g%%) are exact zeros, up to %llu together: %s, so they look like masks, padding or "
        "unwritten data",
        (unsigned long long)census->zeros, 100 * (double)census->zeros / (double)judge->scores,
        (unsigned long long)census->longest.length, evidence);
    return et_remedy(error,
                     "drop them with zeros=padding, and add left=context if rows start with zeros whose "
                     "tokens the model saw; or use zeros=keep if they are real");
}

static int find_fault(const et_zero_judge *judge, const et_info *info, et_error *error)
{
    const et_zero_census *census = &judge->census;
    if (census->zeros < 2 || judge->rule || info->zeros_are_real)
        return 0;
    if (census->zeros == judge->scores)
        return refuse_all_zeros(judge, error);
    if (judge->is_trusted)
        return 0;
    bool opens_all = judge->openings > 1 && judge->zero_openings == judge->openings;
    if (opens_all && census->longest.length == 1) {
        et_fail(error,
                "every document or row starts with an exact zero, which looks like a placeholder for an "
                "unscored token");
        return et_remedy(error, "drop them with zeros=padding, or use zeros=keep if they are real");
    }
    if (opens_all)
        return refuse_masks(judge, "every document or row starts with one", error);
    if ((double)census->zeros > zeros_that_the_pile_explains(census, fabs(info->scale)))
        return refuse_masks(judge, "too many for the tiny losses beside them", error);
    return has_unexplained_streaks(judge) ? refuse_masks(judge, "longer runs than their rate explains", error)
                                          : 0;
}

int et_zeros_conclude(const et_zero_judge *judge, const et_dump *dump, et_error *error)
{
    if (!find_fault(judge, &dump->info, error))
        return 0;
    et_place(error, "%s %llu", dump->info.row_word, (unsigned long long)judge->census.longest.row + 1);
    return et_in_file(error, dump->shards.at[judge->longest_shard].path);
}
