#include "analysis/curve.h"

#include "analysis/common/protocol.h"
#include "analysis/common/tokenizers.h"
#include "stats/within.h"

#include <stdlib.h>

enum { OCTAVES = 34 };

/* A doubling of context with less of the text than this is too noisy to be the floor. */
#define FLOOR_LEAST_SHARE 0.01
#define LEAST_EXCESS 1e-9

/* Groups and documents both have a cell of sums for each bin. */
typedef struct curve_state {
    et_loss_curve curve;
    et_within within;
} curve_state;

static int plan(void *self, et_error *error)
{
    (void)error;
    et_within_free(&((curve_state *)self)->within);
    return 0;
}

/* cells[0] belongs to the bin whose number is `first`. */
static void add_segment(const et_curve_options *options, const et_segment *segment, size_t first,
                        double *cells)
{
    const et_bins *bins = &options->bins;
    const double *losses = et_losses(segment);
    size_t bin = et_bin_of(bins, segment->context);
    for (uint32_t done = 0, count; done < segment->count; done += count, bin++) {
        count = et_count_in_bin(bins, bin, segment, done);
        cells[(bin - first) * ET_CELL + ET_CELL_SUM] += et_sum(losses + done, count);
        cells[(bin - first) * ET_CELL + ET_CELL_COUNT] +=
            et_divisor_of_part(options->unit, segment, done, count);
    }
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    const et_curve_options *options = &((const et_loss_curve *)self)->options;
    et_segments scores = frame->dumps[0].selected;
    size_t first, end;
    if (et_find_bin_range(&options->bins, scores, &first, &end, error))
        return -1;
    size_t width = (end - first) * ET_CELL;
    double *cells = et_document_sums(work, frame, first * ET_CELL, width);
    if (!cells)
        return et_fail_memory(error);
    for (size_t i = 0; i < scores.count; i++)
        add_segment(options, &scores.at[i], first, cells);
    return et_add_to_group(work, frame, first * ET_CELL, cells, width) ? 0 : et_fail_memory(error);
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

static bool list_bins(et_loss_curve *curve, const et_within *within)
{
    const et_bins *bins = &curve->options.bins;
    const et_facts *facts = &curve->base.runs[0].facts;
    double means[ET_MOST_BINS], whole = total_divisor(within);
    if (!et_within_solve(within, means))
        return false;
    curve->bins.count = 0;
    for (size_t bin = 0; bin < within->bins.count; bin++) {
        double divisor = within->bins.at[bin].count;
        size_t cell = bin * ET_CELL;
        et_curve_bin next = {.from = et_bin_first(bins, bin),
                             .to = et_bin_shown_last(bins, bin, facts->selected_largest),
                             .centre = et_bin_centre(bins, bin, facts->selected_largest),
                             .divisor = divisor,
                             .documents = (double)within->bins.at[bin].documents,
                             .loss = et_ratio(&curve->base.groups, cell + ET_CELL_SUM, cell + ET_CELL_COUNT,
                                              curve->options.confidence),
                             .within = means[bin],
                             .text_share = divisor / whole};
        if (divisor && !et_push(&curve->bins, next))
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
        octaves[octave].noise += bin->text_share * fmax(0, 2 * bin->loss.se);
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

static et_next_step finish(void *user, et_error *error)
{
    curve_state *self = user;
    et_loss_curve *curve = &self->curve;
    if (isnan(total_divisor(&self->within)))
        return et_refuse_missing_bytes(curve->base.runs[0].dump, error);
    if (!list_bins(curve, &self->within))
        return et_fail_memory(error);
    et_within_free(&self->within);
    curve->floor = find_floor(curve);
    curve->excess = 0;
    for (size_t i = 0; i < curve->bins.count; i++)
        curve->excess += excess_of(&curve->bins.at[i], curve->floor);
    for (size_t i = 0; i < curve->bins.count; i++) {
        et_curve_bin *bin = &curve->bins.at[i];
        bin->excess_share = curve->excess > LEAST_EXCESS ? excess_of(bin, curve->floor) / curve->excess : NAN;
    }
    return ET_GO_ON;
}

static void release(void *user)
{
    curve_state *self = user;
    et_within_free(&self->within);
    free(self->curve.bins.at);
}

static et_loss_curve *add_in_unit(et_scan *scan, size_t dump, const et_curve_options *options,
                                  et_loss_unit unit, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(curve_state),
                                             .plan = plan,
                                             .add = add,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release = release};
    et_loss_curve *curve = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (!curve)
        return NULL;
    curve->options = *options;
    curve->options.unit = unit;
    curve->in_nats = curve;
    curve->base.runs[0].wants = et_fields_for(unit);
    return et_require_context(curve->base.runs, 1, error) ? et_scan_withdraw(&curve->base, error) : curve;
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
