#include "analysis/curve.h"

#include "analysis/common/measure_checks.h"
#include "analysis/common/measure_mean.h"
#include "analysis/common/percentiles.h"
#include "analysis/common/protocol.h"
#include "analysis/common/tokenizers.h"
#include "base/assert.h"
#include "stats/within.h"

#include <stdlib.h>

enum { OCTAVES = 34 };

/* A doubling of context with less of the text than this is too noisy to be the floor. */
#define FLOOR_LEAST_SHARE 0.01
#define LEAST_EXCESS 1e-9
#define TAIL 0.99

/* Documents have a cell of sums for each bin, and groups one for each slice. Slices are the quarters of the
 * default bins, or else the user's bins as they are. */
typedef struct curve_state {
    et_loss_curve curve;
    et_bins slices;
    et_within within;
    et_value_counts counts; /* only of a measure that has percentiles */
} curve_state;

static void forget_sums(curve_state *self)
{
    et_within_free(&self->within);
    free(self->counts.at);
    self->counts = (et_value_counts){0};
}

static int plan(void *user, et_error *error)
{
    (void)error;
    curve_state *self = user;
    self->slices = et_slices_of(&self->curve.options.bins);
    forget_sums(self);
    return 0;
}

static size_t bin_of_slice(const et_bins *slices, size_t slice)
{
    return slices->are_quarters ? et_octave_of_quarter(slice) : slice;
}

/* Where a frame's sums go. Each list starts at the cell of the frame's least context. */
typedef struct frame_cells {
    double *of_slices, *of_bins;
    size_t first_slice, first_bin;
} frame_cells;

/* Adds a whole octave of 32 or more scores, in nats a token, to the cells of its four quarters, and returns
 * its sum. Most scores pass through here, and a call of et_sum for each quarter would slow a whole curve by a
 * twentieth. */
ET_VECTORISED
static double add_octave(const double *values, size_t count, double *cells)
{
    const et_eight *eights = (const et_eight *)values;
    size_t length = count / 4, steps = length / 8;
    et_eight lanes[4] = {{0}};
    for (size_t step = 0; step < steps; step++)
        for (size_t quarter = 0; quarter < 4; quarter++)
            lanes[quarter] += eights[quarter * steps + step];
    double total = 0;
    for (size_t quarter = 0; quarter < 4; quarter++) {
        double sum = et_sum_eight(&lanes[quarter]);
        et_add_to_cell(cells + quarter * ET_CELL, sum, (double)length);
        total += sum;
    }
    return total;
}

static void add_segment(const curve_state *self, const et_segment *segment, frame_cells cells)
{
    const et_bins *slices = &self->slices;
    et_loss_unit unit = self->curve.options.unit;
    bool may_add_octaves = slices->are_quarters && segment->step && unit == ET_NATS_A_TOKEN;
    const double *values = et_values_of(segment, self->curve.options.measure.field);
    size_t slice = et_bin_of(slices, segment->context);
    for (uint32_t done = 0; done < segment->count;) {
        size_t bin = bin_of_slice(slices, slice);
        double *slice_cell = cells.of_slices + (slice - cells.first_slice) * ET_CELL;
        double *bin_cell = cells.of_bins + (bin - cells.first_bin) * ET_CELL;
        /* An octave has as many contexts as come before it. */
        uint32_t before = segment->context + done - 1;
        bool starts_octave = may_add_octaves && bin >= ET_WHOLE_OCTAVES && before == 1U << (bin - 1);
        if (starts_octave && before <= segment->count - done) {
            et_add_to_cell(bin_cell, add_octave(values + done, before, slice_cell), before);
            done += before;
            slice += 4;
        } else {
            uint32_t count = et_count_in_bin(slices, slice, segment, done);
            double sum = et_sum(values + done, count),
                   divisor = et_divisor_of_part(unit, segment, done, count);
            et_add_to_cell(slice_cell, sum, divisor);
            et_add_to_cell(bin_cell, sum, divisor);
            done += count;
            slice++;
        }
    }
}

/* Checks a frame's values of the measure, and keeps them for its percentiles. */
static int note_measure(const et_loss_curve *curve, et_work *work, const et_frame *frame, et_error *error)
{
    const et_measure *measure = &curve->options.measure;
    if (et_check_measure(measure, curve->base.runs[0].dump, frame, &frame->dumps[0], error))
        return -1;
    if (et_is_yes_or_no(measure->field))
        return 0;
    et_segments scores = frame->dumps[0].selected;
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++)
        if (!et_note_values(work->partial, &curve->options.bins, next, et_values_of(next, measure->field)))
            return et_fail_memory(error);
    return 0;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const curve_state *self = user;
    et_segments scores = frame->dumps[0].selected;
    size_t first, end;
    if (et_find_bin_range(&self->slices, scores, &first, &end, error))
        return -1;
    if (self->curve.options.measure.field && note_measure(&self->curve, work, frame, error))
        return -1;
    frame_cells cells = {.first_slice = first, .first_bin = bin_of_slice(&self->slices, first)};
    size_t bin_count = bin_of_slice(&self->slices, end - 1) + 1 - cells.first_bin;
    cells.of_slices = et_frame_sums(work, frame, first * ET_CELL, (end - first) * ET_CELL);
    cells.of_bins = et_document_sums(work, frame, cells.first_bin * ET_CELL, bin_count * ET_CELL);
    if (!cells.of_slices || !cells.of_bins)
        return et_fail_memory(error);
    for (size_t i = 0; i < scores.count; i++)
        add_segment(self, &scores.at[i], cells);
    return 0;
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    curve_state *self = user;
    return et_count_values(&self->counts, work->partial) ? ET_GO_ON : et_fail_memory(error);
}

static int end_document(void *self, const et_document_total *document, et_error *error)
{
    et_within *within = &((curve_state *)self)->within;
    if (!et_within_add(within, document->sums.at, document->first / ET_CELL, document->end / ET_CELL))
        return et_fail_memory(error);
    return 0;
}

static double total_divisor(const et_within *within)
{
    double total = 0;
    for (size_t bin = 0; bin < within->bins.count; bin++)
        total += within->bins.at[bin].count;
    return total;
}

static double divisor_of(const et_loss_curve *curve, et_bin_range slices)
{
    double divisor = 0;
    for (size_t slice = slices.first; slice < slices.end; slice++)
        divisor += et_grand_total(&curve->base.groups, slice * ET_CELL + ET_CELL_COUNT);
    return divisor;
}

static et_estimate mean_of(const et_loss_curve *curve, et_bin_range slices)
{
    const et_groups *groups = &curve->base.groups;
    ET_ASSERT(groups->count <= ET_MOST_GROUPS);
    double cells[ET_MOST_GROUPS * ET_CELL] = {0};
    for (size_t group = 0; group < groups->count; group++)
        for (size_t column = slices.first * ET_CELL; column < slices.end * ET_CELL; column++)
            cells[group * ET_CELL + column % ET_CELL] += et_group_sum(groups, group, column);
    if (curve->options.measure.field)
        return et_mean_of_measure(curve->options.measure.field, groups, cells, curve->options.confidence);
    et_estimate mean = et_ratio_by_group(groups, cells, curve->options.confidence);
    /* A few tokens vary so much in length that the interval of their rate can reach below any possible one.
     */
    if (curve->options.unit == ET_BITS_PER_BYTE && mean.low < 0)
        mean.low = 0;
    return mean;
}

/* Cuts a bin that has text into the most points that each have the least divisor. */
static bool list_points(curve_state *self, et_bin_range bin, et_estimate bin_mean, double least)
{
    et_loss_curve *curve = &self->curve;
    while (!divisor_of(curve, (et_bin_range){bin.end - 1, bin.end}))
        bin.end--;
    for (et_bin_range part = {bin.first, bin.first + 1}; part.end <= bin.end; part.end++) {
        et_bin_range rest = {part.end, bin.end};
        if (part.end < bin.end && fmin(divisor_of(curve, part), divisor_of(curve, rest)) < least)
            continue;
        bool is_whole_bin = part.first == bin.first && part.end == bin.end;
        while (!divisor_of(curve, (et_bin_range){part.first, part.first + 1}))
            part.first++;
        int64_t last = et_bin_last(&self->slices, part.end - 1);
        et_curve_point point = {.from = et_bin_first(&self->slices, part.first),
                                .to = ET_MIN(last, curve->base.runs[0].facts.selected_largest),
                                .mean = is_whole_bin ? bin_mean : mean_of(curve, part)};
        if (!et_push(&curve->points, point))
            return false;
        part.first = part.end;
    }
    return true;
}

static bool list_bins(curve_state *self)
{
    et_loss_curve *curve = &self->curve;
    const et_within *within = &self->within;
    const et_bins *bins = &curve->options.bins;
    const et_facts *facts = &curve->base.runs[0].facts;
    double means[ET_MOST_BINS], whole = total_divisor(within);
    double least_for_a_point = ET_LEAST_TOKENS_A_POINT * whole / (double)facts->selected;
    if (!et_within_solve(within, means))
        return false;
    curve->bins.count = curve->points.count = 0;
    for (size_t bin = 0; bin < within->bins.count; bin++) {
        double divisor = within->bins.at[bin].count;
        if (!divisor)
            continue;
        et_bin_range slices = et_parts_of_bin(&curve->options.bins, bin, &self->slices);
        et_curve_bin next = {.from = et_bin_first(bins, bin),
                             .to = et_bin_shown_last(bins, bin, facts->selected_largest),
                             .divisor = divisor,
                             .documents = (double)within->bins.at[bin].documents,
                             .mean = mean_of(curve, slices),
                             .p99 = et_percentile(&self->counts, bin, bin + 1, TAIL),
                             .within = means[bin],
                             .text_share = divisor / whole};
        if (!et_push(&curve->bins, next) || !list_points(self, slices, next.mean, least_for_a_point))
            return false;
    }
    return true;
}

/* The level that loss settles at: that of the last doubling of context that is within noise of the lowest. */
static double find_floor(const et_loss_curve *curve)
{
    struct {
        double share, loss, noise;
    } octaves[OCTAVES] = {{0}};
    for (size_t i = 0; i < curve->bins.count; i++) {
        const et_curve_bin *bin = &curve->bins.at[i];
        size_t octave = et_octave_of(bin->from);
        octaves[octave].share += bin->text_share;
        octaves[octave].loss += bin->text_share * bin->within;
        octaves[octave].noise += bin->text_share * fmax(0, 2 * bin->mean.se);
    }
    double lowest = INFINITY, ceiling = INFINITY, floor = NAN;
    for (size_t i = 0; i < OCTAVES; i++) {
        if (octaves[i].share < FLOOR_LEAST_SHARE)
            continue;
        double loss = octaves[i].loss / octaves[i].share;
        if (loss < lowest) {
            lowest = loss;
            ceiling = loss + octaves[i].noise / octaves[i].share;
        }
        floor = loss <= ceiling ? loss : floor;
    }
    return floor;
}

static double excess_of(const et_curve_bin *bin, double floor)
{
    return bin->text_share * fmax(0, bin->within - floor);
}

static void find_excess(et_loss_curve *curve)
{
    curve->floor = find_floor(curve);
    curve->excess = 0;
    for (size_t i = 0; i < curve->bins.count; i++)
        curve->excess += excess_of(&curve->bins.at[i], curve->floor);
    for (size_t i = 0; i < curve->bins.count; i++) {
        et_curve_bin *bin = &curve->bins.at[i];
        bin->excess_share = curve->excess > LEAST_EXCESS ? excess_of(bin, curve->floor) / curve->excess : NAN;
    }
}

static int sum_up_measure(curve_state *self, et_error *error)
{
    et_loss_curve *curve = &self->curve;
    const et_run *run = curve->base.runs;
    /* Only their losses tell one run's repeats from two runs in one dump. */
    if (run->dump->keys.stand_in && run->facts.repeated) {
        et_fail(error, "%llu values repeat the token and context of another, in a dump that has no losses",
                (unsigned long long)run->facts.repeated);
        et_remedy(error, "keep one of each, or save the losses too");
        return et_in_file(error, run->dump->path);
    }
    size_t bin_count = et_bin_of(&curve->options.bins, run->facts.selected_largest) + 1;
    curve->mean = mean_of(
        curve, (et_bin_range){0, et_parts_of_bin(&curve->options.bins, bin_count - 1, &self->slices).end});
    curve->p99 = et_percentile(&self->counts, 0, bin_count, TAIL);
    return et_check_mean_measure(&curve->options.measure, run->dump, curve->mean.value, error);
}

static et_next_step finish(void *user, et_error *error)
{
    curve_state *self = user;
    et_loss_curve *curve = &self->curve;
    if (isnan(total_divisor(&self->within)))
        return et_refuse_missing_bytes(curve->base.runs[0].dump, error);
    if (!list_bins(self))
        return et_fail_memory(error);
    if (!curve->options.measure.field)
        find_excess(curve);
    else if (sum_up_measure(self, error))
        return ET_REFUSE;
    forget_sums(self);
    return ET_GO_ON;
}

static void release_partial(void *partial)
{
    free(((et_pending_values *)partial)->at);
}

static void release(void *user)
{
    curve_state *self = user;
    forget_sums(self);
    free(self->curve.bins.at);
    free(self->curve.points.at);
}

static int set_up(et_loss_curve *curve, et_error *error)
{
    et_run *run = curve->base.runs;
    const et_measure *measure = &curve->options.measure;
    if (measure->field && !run->dump->info.has[measure->field])
        return et_refuse_missing_measure(run->dump, measure, error);
    run->wants = measure->field ? ET_FIELD_BIT(measure->field) : et_fields_for(curve->options.unit);
    return et_require_context(run, 1, error);
}

static et_loss_curve *add_in_unit(et_scan *scan, size_t dump, const et_curve_options *options,
                                  et_loss_unit unit, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(curve_state),
                                             .partial_size = sizeof(et_pending_values),
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release_partial = release_partial,
                                             .release = release};
    et_loss_curve *curve = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (!curve)
        return NULL;
    curve->options = *options;
    curve->options.unit = unit;
    curve->in_nats = curve;
    return set_up(curve, error) ? et_scan_withdraw(&curve->base, error) : curve;
}

const et_loss_curve *et_add_curve(et_scan *scan, size_t dump, const et_curve_options *options,
                                  et_error *error)
{
    const et_loss_curve *in_nats = add_in_unit(scan, dump, options, ET_NATS_A_TOKEN, error);
    if (!in_nats || options->unit == ET_NATS_A_TOKEN)
        return in_nats;
    /* The two share a pass, so both are done when either is. */
    et_loss_curve *curve = add_in_unit(scan, dump, options, options->unit, error);
    if (curve)
        curve->in_nats = in_nats;
    return curve;
}
