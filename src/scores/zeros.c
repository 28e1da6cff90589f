#include "scores/zeros.h"

#include "base/error.h"
#include "base/text.h"
#include "scores/pile.h"

#include <math.h>

/* Octaves of a streak's length. */
enum {
    TELLING_STREAKS = 3, /* longer ones are not asked how often a zero follows a zero */
    LONG_STREAK = 2,
    LONG_EDGE_STREAK = 1,
    NEVER_REAL_STREAK = ET_STREAK_OCTAVES - 1
};

/* A loss is tiny below this, or within so many steps of the file's precision. */
#define TINY_LOSS 0x1p-12
#define TINY_STEPS 2.5
#define SMALL_LOSS 0x1p-9
#define UNLIKELY 1e-4
#define UNLIKELY_OPENINGS 0.05 /* a text's first token is never certain, so these need less evidence */

/* Evidence of masks, in nats. While the pile has small losses to match the zeros, their neighbours can give
 * only nearly enough. */
#define MOST_SURPRISE 4.6 /* odds of 1 in 100 */
#define MOST_ABRUPTNESS 4.5
#define EDGE_ABRUPTNESS 2
#define FINE_PRECISION 0x1p-12 /* at a coarser one, any easy token can round to 0 */
#define HARMLESS_SHARE 5e-4    /* of the scores; fewer zeros hardly move a perplexity */

/* Counting */

static int streak_octave(uint64_t length)
{
    return ET_MIN(ilogb((double)length), NEVER_REAL_STREAK);
}

static et_ease ease_of(const et_zero_census *census, double loss)
{
    if (loss < census->tiny)
        return ET_EASE_TINY;
    return loss < SMALL_LOSS ? ET_EASE_SMALL : ET_EASE_ORDINARY;
}

static void count_streak(et_zero_census *census, et_zero_streak streak, et_ease beside)
{
    int octave = streak_octave(streak.length);
    (beside == ET_EASE_TINY ? census->gradual : census->abrupt)[octave]++;
    /* Certain tokens stand among easy ones. A lone one may not, as when it ends a word, so it tells least. */
    census->abruptness += beside == ET_EASE_ORDINARY ? 2 * (int64_t)streak.length - 1 : -2;
    census->lone += beside == ET_EASE_ORDINARY && streak.length == 1;
    census->zeros += streak.length;
    census->streak_zeros[octave] += streak.length;
    if (streak.length > census->longest.length)
        census->longest = streak;
}

/* Takes the limit of the pile so far, and returns the new one. */
static double add_to_pile(et_pile *pile, const double *loss, uint32_t count, double limit)
{
    enum { LOSSES_A_LIMIT = 16 };
    for (uint32_t cell = 0, added = 0; cell < count; cell++) {
        double size = fabs(loss[cell]);
        if (size >= limit || size == 0)
            continue;
        et_pile_add(pile, size);
        if (++added % LOSSES_A_LIMIT == 0)
            limit = et_pile_limit(pile);
    }
    return limit;
}

static void count_pile(et_batch *batch)
{
    et_pile *pile = &batch->zeros.pile;
    double limit = et_pile_limit(pile);
    for (size_t i = 0; i < batch->strips.count; i++) {
        const et_strip *strip = &batch->strips.at[i];
        if (strip->kind != ET_STRIP_SCORES || !strip->count)
            continue;
        const double *loss = batch->loss.at + strip->first;
        et_pile_note_rounding(pile, loss, strip->count, fabs(batch->scale));
        limit = add_to_pile(pile, loss, strip->count, limit);
    }
}

static void count_inner_streaks(et_zero_census *census, const double *loss, const et_strip *strip)
{
    for (uint32_t cell = strip->leading_zeros; cell < strip->count - strip->trailing_zeros; cell++) {
        if (loss[cell] != 0)
            continue;
        uint32_t first = cell;
        while (loss[cell + 1] == 0)
            cell++;
        et_zero_streak streak = {cell + 1 - first, strip->row + (uint64_t)first * strip->row_step};
        count_streak(census, streak, ease_of(census, fmin(loss[first - 1], loss[cell + 1])));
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
    strip->first_ease = first < count ? ease_of(&batch->zeros, loss[first]) : ET_EASE_ORDINARY;
    strip->last_ease = first < count ? ease_of(&batch->zeros, loss[end - 1]) : ET_EASE_ORDINARY;
}

void et_count_batch_zeros(et_batch *batch)
{
    if (!batch->has_zeros)
        return;
    count_pile(batch);
    batch->zeros.tiny =
        fmax(TINY_LOSS, TINY_STEPS * et_pile_precision(&batch->zeros.pile, fabs(batch->scale)));
    for (size_t i = 0; i < batch->strips.count; i++) {
        et_strip *strip = &batch->strips.at[i];
        et_count_end_zeros(batch, strip);
        if (strip->kind == ET_STRIP_SCORES && strip->count)
            count_inner_streaks(&batch->zeros, batch->loss.at + strip->first, strip);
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
    judge->batches += batch->loss.count > 0;
    judge->batches_with_zeros += batch->has_zeros;
    if (!batch->has_zeros)
        return;
    et_pile_merge(&total->pile, &part->pile);
    total->abruptness += part->abruptness;
    total->lone += part->lone;
    for (int octave = 0; octave < ET_STREAK_OCTAVES; octave++) {
        total->streak_zeros[octave] += part->streak_zeros[octave];
        total->abrupt[octave] += part->abrupt[octave];
        total->gradual[octave] += part->gradual[octave];
    }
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
    if (judge->streak_opens_row || ends_row) {
        judge->edge_excess[streak_octave(judge->streak.length)] += judge->beside == ET_EASE_TINY ? -1 : 1;
        /* Padding lies at the edges, so a streak there tells more, and only a tiny loss excuses it. */
        if (judge->beside == ET_EASE_SMALL && judge->streak.length > 1)
            judge->beside = ET_EASE_ORDINARY;
        judge->census.abruptness += judge->beside == ET_EASE_ORDINARY ? EDGE_ABRUPTNESS : 0;
    }
    count_streak(&judge->census, judge->streak, judge->beside);
    judge->openings.zeros += judge->has_opening_streak ? judge->streak.length : 0;
    judge->has_opening_streak = false;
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
    judge->strips++;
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
    judge->beside = ET_MAX(judge->beside, (et_ease)strip->first_ease);
    end_streak(judge, false);
    judge->beside = strip->last_ease;
    uint64_t before = strip->count - strip->trailing_zeros;
    if (strip->trailing_zeros)
        extend_streak(judge, strip->trailing_zeros, first_row + strip->row + before * strip->row_step);
    return 0;
}

void et_zeros_end_row(et_zero_judge *judge)
{
    judge->endings.rows += judge->has_scores;
    judge->endings.streaks += judge->streak.length > 0;
    judge->endings.zeros += judge->streak.length;
    end_streak(judge, true);
    judge->has_scores = judge->follows_first_input = false;
    judge->beside = ET_EASE_ORDINARY;
}

/* Judging */

/* Chernoff's bound on the tail of a Poisson count. */
static bool is_unlikely(double count, double expected)
{
    return count > expected && count - expected + count * log(expected / count) < log(UNLIKELY);
}

static double evidence_of_neighbours(const et_zero_judge *judge, double unit)
{
    const et_zero_census *census = &judge->census;
    /* In a shuffled table, which has short strips, a zero's neighbours are not those in the text. */
    if (judge->scores < 4 * judge->strips)
        return 0;
    if (et_pile_precision(&census->pile, unit) >= FINE_PRECISION ||
        (double)census->zeros < HARMLESS_SHARE * (double)judge->scores)
        return 0;
    double small_losses = (double)et_pile_count_below(&census->pile, SMALL_LOSS, unit);
    /* A strong model has lone zeros in any text, but then about as many small losses. */
    double excused = fmin((double)census->lone, small_losses);
    double abruptness = fmax((double)census->abruptness - excused, 0);
    return fmax(fmin(abruptness, MOST_ABRUPTNESS), abruptness - 2 * small_losses);
}

static bool outnumber_pile(const et_zero_judge *judge, double unit)
{
    const et_zero_census *census = &judge->census;
    /* The pile is counted only in batches with a zero, so that most dumps pay nothing for it. The rarer such
     * batches are, the less their first zeros tell. */
    uint64_t without = judge->batches - judge->batches_with_zeros;
    uint64_t telling =
        census->zeros - ET_MIN(judge->batches_with_zeros * without / judge->batches, census->zeros);
    if (telling <= 1)
        return false;
    double evidence = evidence_of_neighbours(judge, unit);
    /* The pile thins only nearly steadily, which is allowed for unless the neighbours speak against it. */
    double allowance = evidence > MOST_SURPRISE / 2 ? 1 : 2;
    return evidence + et_pile_surprise(&census->pile, telling, allowance, unit) > MOST_SURPRISE;
}

/* The chance that a zero starts a streak of this octave or above, as the shorter streaks suggest. */
static double chance_of_streak(const et_zero_judge *judge, int octave)
{
    const et_zero_census *census = &judge->census;
    double zeros = 0, streaks = 0;
    for (int shorter = 0; shorter < ET_MIN(octave, TELLING_STREAKS); shorter++) {
        zeros += (double)census->streak_zeros[shorter];
        streaks += (double)(census->abrupt[shorter] + census->gradual[shorter]);
    }
    /* Their share of the scores stands in while they are few. Easy tokens cluster, which the root allows for.
     */
    double share = (zeros + 1) / (double)judge->scores;
    double goes_on = sqrt(fmax((zeros - streaks) / (zeros + 2), share));
    return pow(goes_on, (1 << octave) - 1);
}

static bool has_unexplained_streaks(const et_zero_judge *judge)
{
    const et_zero_census *census = &judge->census;
    if (census->abrupt[NEVER_REAL_STREAK] || census->gradual[NEVER_REAL_STREAK])
        return true;
    double zeros = (double)census->zeros;
    double zeros_at_edges = zeros * 2 * (double)judge->endings.rows / (double)judge->scores;
    double excess = 0, excess_at_edges = 0;
    for (int octave = NEVER_REAL_STREAK - 1; octave >= LONG_EDGE_STREAK; octave--) {
        double chance = chance_of_streak(judge, octave);
        /* A passage that the model knows by heart gives a long streak too, but tiny losses lead into it. */
        excess += (double)census->abrupt[octave] - (double)census->gradual[octave];
        excess_at_edges += (double)judge->edge_excess[octave];
        if (octave >= LONG_STREAK && is_unlikely(excess, chance * zeros))
            return true;
        /* Texts often end in a few certain tokens, so short streaks tell only if many rows have one. */
        bool may_tell = octave >= LONG_STREAK || 4 * excess_at_edges >= (double)judge->endings.rows;
        if (may_tell && is_unlikely(excess_at_edges, chance * zeros_at_edges))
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

/* The chance that every row has its streak at one edge, at the rate of the other zeros and so many more. It
 * is 1 if some row has none. */
static double chance_of_edge(const et_zero_judge *judge, et_edge_zeros edge, double more)
{
    if (!edge.rows || edge.streaks < edge.rows)
        return 1;
    double rate =
        ((double)(judge->census.zeros - edge.zeros) + more) / (double)ET_MAX(judge->scores - edge.zeros, 1);
    /* Easy tokens cluster, so a streak's later zeros count for a quarter. */
    return pow(rate, (double)edge.rows + ((double)edge.zeros - (double)edge.rows) / 4);
}

static int refuse_placeholders(const et_zero_judge *judge, const char *verb, et_edge_zeros edge,
                               et_error *error)
{
    char evidence[64];
    et_format_into(evidence, sizeof evidence, "every document or row %s with one", verb);
    if (judge->census.zeros > edge.rows)
        return refuse_masks(judge, evidence, error);
    et_fail(
        error,
        "every document or row %s with an exact zero, which looks like a placeholder for an unscored token",
        verb);
    return et_remedy(error, "drop them with zeros=padding, or use zeros=keep if they are real");
}

static int find_fault(const et_zero_judge *judge, const et_dump *dump, et_error *error)
{
    const et_zero_census *census = &judge->census;
    if (!census->zeros || judge->rule || dump->info.zeros_are_real)
        return 0;
    if (census->zeros == judge->scores)
        return census->zeros > 1 ? refuse_all_zeros(judge, error) : 0;
    if (judge->is_trusted)
        return 0;
    if (!et_is_generated(dump) && chance_of_edge(judge, judge->openings, 0) < UNLIKELY_OPENINGS)
        return refuse_placeholders(judge, "starts", judge->openings, error);
    if (has_unexplained_streaks(judge))
        return refuse_masks(judge, "longer runs than their rate explains", error);
    /* Where most tokens are certain, a last one that always is says nothing. */
    bool are_scarce = 2 * census->zeros < judge->scores;
    if (are_scarce && census->zeros > 1 && chance_of_edge(judge, judge->endings, 1) < UNLIKELY)
        return refuse_placeholders(judge, "ends", judge->endings, error);
    if (outnumber_pile(judge, fabs(dump->info.scale)))
        return refuse_masks(judge, "too many for the tiny losses beside them", error);
    return 0;
}

int et_zeros_conclude(const et_zero_judge *judge, const et_dump *dump, et_error *error)
{
    if (!find_fault(judge, dump, error))
        return 0;
    et_place(error, "%s %llu", dump->info.row_word, (unsigned long long)judge->census.longest.row + 1);
    return et_in_file(error, dump->shards.at[judge->longest_shard].path);
}
