#include "analysis/gate/merging.h"

#include "analysis/common/levels.h"
#include "analysis/common/measure_mean.h"

#include <stdlib.h>

/* Below this context, a quarter doubling would hold only a token or two of each window. */
enum { FIRST_QUARTERED_CONTEXT = 17 };

/* A thin bin may be merged if it cannot decide. In a tiny one, rounding noise alone often puts the estimate
 * over the limit, so that is a sign of harm only if the rise is significant. */
enum { THIN_TOKENS = 2048, TINY_TOKENS = 256 };
/* Across tokenizers a bin's tokens are not paired, so it takes this many times more of them to tell as much.
 */
enum { UNPAIRED_THINNESS = 16 };
#define HARM_CONFIDENCE 0.99
/* The part by which the losses of one text may differ from one batch to another. */
#define ROUNDING 1e-5

/* One way to divide the cells into bins. */
typedef struct division {
    bool is_quarters;
    size_t least_groups; /* behind each bin. A text with few documents needs all of them */
    size_t count;
    et_bin_range at[ET_MOST_BINS]; /* from the longest contexts down */
} division;

et_bins et_choose_cells(const et_bins *bins)
{
    if (!et_has_default_bins(bins))
        return *bins;
    et_bins levels = {.edge_count = ET_LEVELS - 1};
    for (size_t level = 0; level < levels.edge_count; level++)
        levels.edges[level] = et_level_last(level);
    return levels;
}

static double group_sum(const et_change *change, size_t group, et_bin_range range, size_t sum)
{
    double found = 0;
    for (size_t cell = range.first; cell < range.end; cell++)
        found += et_group_sum(&change->base.groups, group, et_change_column(change, cell) + sum);
    return found;
}

static double grand_total(const et_change *change, et_bin_range range, size_t sum)
{
    double found = 0;
    for (size_t cell = range.first; cell < range.end; cell++)
        found += et_grand_total(&change->base.groups, et_change_column(change, cell) + sum);
    return found;
}

/* Across tokenizers, the two runs may reach different contexts. */
static int64_t largest_context(const et_change *change)
{
    const et_run *runs = change->base.runs;
    return ET_MAX(runs[0].facts.selected_largest, change->parts.text ? runs[1].facts.selected_largest : 0);
}

/* The column that a side's losses are divided by. */
static size_t divisor_of(const et_change *change, size_t side)
{
    return change->options.unit == ET_BITS_PER_BYTE ? ET_CHANGE_DIVISORS + side : ET_CHANGE_TOKENS;
}

static et_estimate change_in_perplexity(const et_change *change, et_bin_range range, double confidence)
{
    const et_groups *groups = &change->base.groups;
    double rises[ET_MOST_GROUPS][ET_CELL];
    for (size_t group = 0; group < groups->count; group++) {
        rises[group][ET_CELL_SUM] = group_sum(change, group, range, ET_CHANGE_CANDIDATE) -
                                    group_sum(change, group, range, ET_CHANGE_BASELINE);
        rises[group][ET_CELL_COUNT] = group_sum(change, group, range, ET_CHANGE_TOKENS);
    }
    return et_relative_change(et_ratio_by_group(groups, (double *)rises, confidence));
}

/* The runs may have different bytes in a bin. So in each group the candidate is charged its mean rate on the
 * baseline's bytes, plus what its own bytes cost above that rate. With equal bytes this is just its loss. */
static et_estimate change_in_bits_per_byte(const et_change *change, et_bin_range range, double confidence)
{
    const et_groups *groups = &change->base.groups;
    double own_divisor = grand_total(change, range, ET_CHANGE_DIVISORS + 1);
    double rate = grand_total(change, range, ET_CHANGE_CANDIDATE) / own_divisor;
    double scale = grand_total(change, range, ET_CHANGE_DIVISORS) / own_divisor;
    double rises[ET_MOST_GROUPS][ET_CELL];
    for (size_t group = 0; group < groups->count; group++) {
        double baseline = group_sum(change, group, range, ET_CHANGE_BASELINE);
        double excess = group_sum(change, group, range, ET_CHANGE_CANDIDATE) -
                        rate * group_sum(change, group, range, ET_CHANGE_DIVISORS + 1);
        rises[group][ET_CELL_SUM] =
            rate * group_sum(change, group, range, ET_CHANGE_DIVISORS) + scale * excess - baseline;
        rises[group][ET_CELL_COUNT] = baseline;
    }
    return et_ratio_by_group(groups, (double *)rises, confidence);
}

static et_estimate mean_of_measure(const et_change *change, et_bin_range range, double confidence)
{
    const et_groups *groups = &change->base.groups;
    double cells[ET_MOST_GROUPS][ET_CELL];
    for (size_t group = 0; group < groups->count; group++) {
        cells[group][ET_CELL_SUM] = group_sum(change, group, range, ET_CHANGE_CANDIDATE);
        cells[group][ET_CELL_COUNT] = group_sum(change, group, range, ET_CHANGE_TOKENS);
    }
    return et_mean_of_measure(change->options.measure, groups, (double *)cells, confidence);
}

static et_estimate find_change(const et_change *change, et_bin_range range, double confidence)
{
    if (change->options.measure)
        return mean_of_measure(change, range, confidence);
    if (change->options.unit == ET_BITS_PER_BYTE)
        return change_in_bits_per_byte(change, range, confidence);
    return change_in_perplexity(change, range, confidence);
}

static double mean_loss(const et_change *change, et_bin_range range, size_t side)
{
    return grand_total(change, range, ET_CHANGE_BASELINE + side) /
           grand_total(change, range, divisor_of(change, side));
}

static et_change_bin make_bin(const et_change *change, et_bin_range range, double confidence)
{
    et_change_bin bin = {.from = et_bin_first(&change->cells, range.first),
                         .to = et_bin_shown_last(&change->cells, range.end - 1, largest_context(change)),
                         .tokens = grand_total(change, range, ET_CHANGE_TOKENS),
                         .baseline_loss = mean_loss(change, range, 0),
                         .candidate_loss = change->options.measure ? NAN : mean_loss(change, range, 1),
                         .change = find_change(change, range, confidence)};
    bin.outcome = et_judge_change(change, bin.change, change->options.bin_limit);
    return bin;
}

static bool is_alike(double first, double second)
{
    return fabs(first - second) <= ROUNDING * fabs(first);
}

/* Counts the groups that reach a range, up to ET_LEAST_GROUPS. Those with the same losses there have the same
 * text, as under a shared prompt, and count as one. */
static size_t count_different_groups(const et_change *change, et_bin_range range)
{
    double losses[ET_LEAST_GROUPS][2];
    size_t count = 0;
    for (size_t group = 0; group < change->base.groups.count && count < ET_LEAST_GROUPS; group++) {
        bool is_new = true;
        for (size_t side = 0; side < 2; side++) {
            losses[count][side] = group_sum(change, group, range, ET_CHANGE_BASELINE + side);
            is_new &= group_sum(change, group, range, divisor_of(change, side)) > 0;
        }
        /* A measure can repeat on different text, as agreement does. */
        if (change->options.measure)
            losses[count][1] = 0;
        for (size_t i = 0; i < count; i++)
            is_new &= !is_alike(losses[i][0], losses[count][0]) || !is_alike(losses[i][1], losses[count][1]);
        count += is_new;
    }
    return count;
}

static bool has_enough_groups(const et_change *change, const division *bins, et_bin_range range)
{
    return count_different_groups(change, range) >= bins->least_groups;
}

/* Takes the bins from the longest contexts down, since that is where few documents reach. */
static void add_range(const et_change *change, division *bins, et_bin_range range)
{
    if (!grand_total(change, range, ET_CHANGE_TOKENS) && !grand_total(change, range, divisor_of(change, 0)))
        return;
    if (bins->count && !has_enough_groups(change, bins, bins->at[bins->count - 1]))
        bins->at[bins->count - 1].first = range.first;
    else
        bins->at[bins->count++] = range;
}

/* Merges a range with the next one down. */
static void join(division *bins, size_t upper)
{
    bins->at[upper].first = bins->at[upper + 1].first;
    bins->count--;
    memmove(bins->at + upper + 1, bins->at + upper + 2, (bins->count - upper - 1) * sizeof(et_bin_range));
}

/* Too few groups may reach what is left over at the short end. */
static void close_division(const et_change *change, division *bins)
{
    if (bins->count > 1 && !has_enough_groups(change, bins, bins->at[bins->count - 1]))
        join(bins, bins->count - 2);
    /* If the quarter doublings have merged into one bin, it adds nothing to the bins of whole doublings. */
    if (bins->is_quarters && bins->count == 1)
        bins->count = 0;
}

/* Any rise in loss is harm. A measure shows some for every candidate, so there only its limit tells. */
static bool shows_harm(const et_change *change, et_bin_range range)
{
    et_change_bin bin = make_bin(change, range, HARM_CONFIDENCE);
    return change->options.measure ? bin.outcome == ET_FAILED : bin.change.low > 0;
}

/* Whether a bin is undecided only for want of tokens. One that gives a sign of harm is never diluted. */
static bool is_too_thin(const et_change *change, et_bin_range range, double confidence)
{
    et_change_bin bin = make_bin(change, range, confidence);
    double tokens = change->parts.text ? bin.tokens / UNPAIRED_THINNESS : bin.tokens;
    if (tokens >= THIN_TOKENS || bin.outcome != ET_LACKS_EVIDENCE)
        return false;
    if (!isnan(bin.change.value) && !et_is_worse(change, bin.change.value, change->options.bin_limit))
        return true;
    return tokens < TINY_TOKENS && !shows_harm(change, range);
}

/* A neighbour's tokens, or infinity if there is none that may take in a thin bin. */
static double offered_tokens(const et_change *change, const division *bins, size_t index, double confidence)
{
    if (index >= bins->count)
        return INFINITY;
    et_change_bin bin = make_bin(change, bins->at[index], confidence);
    return bin.outcome == ET_PASSED || is_too_thin(change, bins->at[index], confidence) ? bin.tokens
                                                                                        : INFINITY;
}

/* Each goes to its thinner neighbour, which dilutes it least. */
static void merge_thin_bins(const et_change *change, division *bins, double confidence)
{
    for (size_t i = bins->count; i-- > 0;)
        while (is_too_thin(change, bins->at[i], confidence)) {
            double above = i ? offered_tokens(change, bins, i - 1, confidence) : INFINITY;
            double below = offered_tokens(change, bins, i + 1, confidence);
            if (isinf(above) && isinf(below))
                break;
            if (above < below)
                i--;
            join(bins, i);
        }
}

static bool list_division(et_change *change, division *bins, double confidence)
{
    if (!isnan(change->options.bin_limit))
        merge_thin_bins(change, bins, confidence);
    for (size_t i = 0; i < bins->count; i++) {
        et_change_bin bin = make_bin(change, bins->at[i], confidence);
        bin.is_quarter = bins->is_quarters;
        if (!et_push(&change->bins, bin))
            return false;
    }
    return true;
}

/* A bin must have tokens if the baseline reaches it, or if the user gave its edges. */
static bool list_empty_bins(et_change *change, size_t reached)
{
    size_t given = change->options.bins.edge_count;
    for (size_t bin = 0; bin < ET_MAX(reached, given); bin++) {
        et_bin_range range = et_parts_of_bin(&change->options.bins, bin, &change->cells);
        bool is_wanted = bin < given || grand_total(change, range, ET_CHANGE_WANTED);
        if (is_wanted && !grand_total(change, range, ET_CHANGE_TOKENS) &&
            !et_push(&change->bins, make_bin(change, range, change->options.confidence)))
            return false;
    }
    return true;
}

static int in_order(const void *first, const void *second)
{
    const et_change_bin *a = first, *b = second;
    if (a->is_quarter != b->is_quarter)
        return a->is_quarter - b->is_quarter;
    return (a->from > b->from) - (a->from < b->from);
}

/* After a start token, context 1 is one prediction in every window. A near tie there would make its agreement
 * 0 or 1 by chance, so a bin of that context alone is not judged. */
static size_t first_judged_bin(const et_change *change, size_t reached)
{
    return change->options.measure == ET_FIELD_AGREE && reached > 1 &&
           et_bin_last(&change->options.bins, 0) == 1;
}

bool et_merge_cells(et_change *change)
{
    const et_change_options *options = &change->options;
    size_t reached = et_bin_of(&options->bins, largest_context(change)) + 1;
    size_t cell_count = et_parts_of_bin(&change->options.bins, reached - 1, &change->cells).end;
    change->whole = make_bin(change, (et_bin_range){0, cell_count}, options->confidence);

    size_t least_groups = count_different_groups(change, (et_bin_range){0, cell_count});
    division bins = {.least_groups = least_groups},
             quarters = {.is_quarters = true, .least_groups = least_groups};
    for (size_t bin = reached; bin-- > first_judged_bin(change, reached);)
        add_range(change, &bins, et_parts_of_bin(&change->options.bins, bin, &change->cells));
    if (et_has_default_bins(&options->bins) && !isnan(options->bin_limit))
        for (size_t cell = cell_count; cell-- > et_level_of(FIRST_QUARTERED_CONTEXT);)
            add_range(change, &quarters, (et_bin_range){cell, cell + 1});
    close_division(change, &bins);
    close_division(change, &quarters);

    double each = et_bonferroni(options->confidence, ET_MAX(bins.count + quarters.count, 1));
    if (!list_division(change, &bins, each) || !list_division(change, &quarters, each) ||
        !list_empty_bins(change, reached))
        return false;
    if (change->bins.count)
        qsort(change->bins.at, change->bins.count, sizeof(et_change_bin), in_order);
    return true;
}
