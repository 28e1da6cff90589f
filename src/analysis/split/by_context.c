#include "analysis/split/by_context.h"

#include "analysis/common/protocol.h"
#include "base/assert.h"
#include "stats/jackknife.h"

/* A rise smaller than this can come from the mix of tokens in a bin. */
#define TURN_NATS 0.25
enum { FIRST_TURN = 9 }; /* before that context, a rise is a document's stock opening coming to an end */

/* Which of a slice's sums give one side's mean loss. */
typedef struct line {
    size_t tokens, loss, divisor;
} line;

static const line paired_baseline = {ET_BIN_TOKENS, ET_BIN_LOSS, ET_BIN_DIVISOR};
static const line own_baseline = {ET_BIN_OWN_TOKENS, ET_BIN_OWN_LOSS, ET_BIN_OWN_DIVISOR};
static const line candidate = {ET_BIN_TOKENS, ET_BIN_LOSS + 1, ET_BIN_DIVISOR};

static et_bin_range slices_of(const et_splitting *self, size_t bin)
{
    return et_parts_of_bin(&self->split.options.bins, bin, &self->slices);
}

static bool is_reached(const et_splitting *self, size_t bin)
{
    const et_bins *bins = &self->split.options.bins;
    if (bins->edge_count && bin > bins->edge_count)
        return false;
    return et_slice_column(self, slices_of(self, bin).first) < self->split.base.groups.width;
}

/* One of the sums over some slices, from a row that is width columns long. */
static double sum_in(const et_splitting *self, const double *row, size_t width, et_bin_range slices,
                     size_t sum)
{
    double total = 0;
    for (size_t slice = slices.first; slice < slices.end && et_slice_column(self, slice) < width; slice++)
        total += row[et_slice_column(self, slice) + sum];
    return total;
}

static double total_of(const et_splitting *self, et_bin_range slices, size_t sum)
{
    const et_groups *groups = &self->split.base.groups;
    return sum_in(self, groups->total, groups->width, slices, sum);
}

static double mean_of(const et_splitting *self, et_bin_range slices, line side)
{
    return total_of(self, slices, side.loss) / total_of(self, slices, side.divisor);
}

static et_estimate paired_gain(const et_splitting *self, et_bin_range slices)
{
    const et_groups *groups = &self->split.base.groups;
    ET_ASSERT(groups->count <= ET_MOST_GROUPS);
    double cells[ET_MOST_GROUPS][ET_CELL];
    for (size_t group = 0; group < groups->count; group++) {
        et_doubles row = groups->rows[group];
        cells[group][ET_CELL_SUM] = sum_in(self, row.at, row.count, slices, paired_baseline.loss) -
                                    sum_in(self, row.at, row.count, slices, candidate.loss);
        cells[group][ET_CELL_COUNT] = sum_in(self, row.at, row.count, slices, candidate.divisor);
    }
    return et_ratio_by_group(groups, *cells, self->split.options.confidence);
}

/* Cuts a bin into the most points that each have tokens enough. */
static bool list_points(et_splitting *self, et_bin_range bin, size_t side)
{
    line sums = side ? candidate : own_baseline;
    for (et_bin_range part = {bin.first, bin.first + 1}; part.end <= bin.end; part.end++) {
        double own = total_of(self, part, sums.tokens);
        double rest = total_of(self, (et_bin_range){part.end, bin.end}, sums.tokens);
        if (!own || (rest > 0 && fmin(own, rest) < ET_LEAST_TOKENS_A_POINT))
            continue;
        et_loss_point point = {.from = et_bin_first(&self->slices, part.first),
                               .to = et_bin_last(&self->slices, part.end - 1),
                               .tokens = own,
                               .loss = mean_of(self, part, sums)};
        if (!et_push(&self->split.points[side], point))
            return false;
        part.first = part.end;
    }
    return true;
}

static bool list_bins(et_splitting *self)
{
    et_split *split = &self->split;
    const et_bins *bins = &split->options.bins;
    const et_run *runs = split->base.runs;
    int64_t largest =
        ET_MAX(runs[1].facts.selected_largest, split->text ? runs[0].facts.selected_largest : 0);
    line baseline = split->text ? own_baseline : paired_baseline;
    for (size_t bin = 0; is_reached(self, bin); bin++) {
        et_bin_range slices = slices_of(self, bin);
        if (!list_points(self, slices, 0) || !list_points(self, slices, 1))
            return false;
        et_gain_bin row = {.from = et_bin_first(bins, bin),
                           .to = et_bin_shown_last(bins, bin, largest),
                           .tokens = total_of(self, slices, ET_BIN_TOKENS),
                           .baseline_loss = mean_of(self, slices, baseline),
                           .candidate_loss = mean_of(self, slices, candidate),
                           .gain = split->text ? ET_NO_ESTIMATE : paired_gain(self, slices)};
        if (!row.tokens && !total_of(self, slices, baseline.divisor))
            continue;
        if (!et_push(&split->bins, row))
            return false;
    }
    return true;
}

/* From one bin to the next. */
typedef struct step {
    const et_splitting *splitting;
    line side;
    et_bin_range bins[2];
} step;

static void find_rise(void *user, const double *sums, double *rise)
{
    const step *self = user;
    size_t width = self->splitting->split.base.groups.width;
    double means[2];
    for (size_t i = 0; i < 2; i++)
        means[i] = sum_in(self->splitting, sums, width, self->bins[i], self->side.loss) /
                   sum_in(self->splitting, sums, width, self->bins[i], self->side.divisor);
    *rise = means[1] - means[0];
}

/* The first context whose bin is reliably worse than the one before by least_rise, or 0. */
static int64_t find_turn(const et_splitting *self, size_t side, double least_rise)
{
    const et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    /* A sliding run has short contexts only at its documents' openings, which are often easy. */
    if (et_is_sliding(et_protocol_of(&split->base.runs[side])))
        return 0;
    for (size_t bin = et_bin_of(&split->options.bins, FIRST_TURN - 1) + 1; is_reached(self, bin); bin++) {
        step next = {self, side ? candidate : own_baseline, {slices_of(self, bin - 1), slices_of(self, bin)}};
        et_estimate rise;
        find_rise(&next, groups->total, &rise.value);
        if (!(rise.value > least_rise))
            continue;
        if (et_jackknife(groups, groups->width, ET_SHARED, find_rise, &next, split->options.confidence, &rise,
                         1) &&
            rise.low > least_rise)
            return et_bin_first(&split->options.bins, bin);
    }
    return 0;
}

bool et_conclude_bins(et_splitting *self, double nat)
{
    for (size_t side = 0; side < 2 && self->plan.is_untested; side++)
        self->split.turns[side] = find_turn(self, side, TURN_NATS * nat);
    return list_bins(self);
}
