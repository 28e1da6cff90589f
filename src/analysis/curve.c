#include "analysis/curve.h"

#include "analysis/common/protocol.h"
#include "stats/within.h"

#include <stdlib.h>

enum { OCTAVES = 34 };

/* A doubling of context with fewer of the tokens than this is too noisy to be the floor. */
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
static void add_segment(const et_bins *bins, const et_segment *segment, size_t first, double *cells)
{
    const double *losses = et_losses(segment);
    size_t bin = et_bin_of(bins, segment->context);
    for (uint32_t done = 0, count; done < segment->count; done += count, bin++) {
        count = et_count_in_bin(bins, bin, segment, done);
        cells[(bin - first) * ET_CELL + ET_CELL_SUM] += et_sum(losses + done, count);
        cells[(bin - first) * ET_CELL + ET_CELL_COUNT] += count;
    }
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    const et_bins *bins = &((const et_loss_curve *)self)->options.bins;
    et_segments scores = frame->dumps[0].selected;
    size_t first, end;
    if (et_find_bin_range(bins, scores, &first, &end, error))
        return -1;
    size_t width = (end - first) * ET_CELL;
    double *cells = et_document_sums(work, frame, first * ET_CELL, width);
    if (!cells)
        return et_fail_memory(error);
    for (size_t i = 0; i < scores.count; i++)
        add_segment(bins, &scores.at[i], first, cells);
    return et_add_to_group(work, frame, first * ET_CELL, cells, width) ? 0 : et_fail_memory(error);
}

static int end_document(void *self, const et_document_total *document, et_error *error)
{
    et_within *within = &((curve_state *)self)->within;
    if (!et_within_add(within, document->sums.at, document->first / ET_CELL, document->end / ET_CELL))
        return et_fail_memory(error);
    return 0;
}

static bool list_bins(et_loss_curve *curve, const et_within *within)
{
    const et_bins *bins = &curve->options.bins;
    const et_facts *facts = &curve->base.runs[0].facts;
    double means[ET_MOST_BINS];
    if (!et_within_solve(within, means))
        return false;
    curve->bins.count = 0;
    for (size_t bin = 0; bin < within->bins.count; bin++) {
        double tokens = within->bins.at[bin].count;
        size_t cell = bin * ET_CELL;
        et_curve_bin next = {.from = et_bin_first(bins, bin),
                             .to = et_bin_shown_last(bins, bin, facts->selected_largest),
                             .centre = et_bin_centre(bins, bin, facts->selected_largest),
                             .tokens = tokens,
                             .documents = (double)within->bins.at[bin].documents,
                             .loss = et_ratio(&curve->base.groups, cell + ET_CELL_SUM, cell + ET_CELL_COUNT,
                                              curve->options.confidence),
                             .within = means[bin],
                             .token_share = tokens / (double)facts->selected};
        if (tokens && !et_push(&curve->bins, next))
            return false;
    }
    return true;
}

/* The level that loss settles at: that of the last doubling of context that is within noise of the lowest. */
static double find_floor(const et_loss_curve *curve)
{
    struct {
        double tokens, loss, noise;
    } octaves[OCTAVES] = {{0}};
    for (size_t i = 0; i < curve->bins.count; i++) {
        const et_curve_bin *bin = &curve->bins.at[i];
        size_t octave = et_octave_of(bin->from);
        octaves[octave].tokens += bin->tokens;
        octaves[octave].loss += bin->tokens * bin->within;
        octaves[octave].noise += bin->tokens * fmax(0, 2 * bin->loss.se);
    }
    double lowest = INFINITY, ceiling = INFINITY, floor = NAN;
    for (size_t i = 0; i < OCTAVES; i++) {
        if (octaves[i].tokens < FLOOR_LEAST_SHARE * (double)curve->base.runs[0].facts.selected)
            continue;
        double loss = octaves[i].loss / octaves[i].tokens;
        if (loss < lowest) {
            lowest = loss;
            ceiling = loss + octaves[i].noise / octaves[i].tokens;
        }
        floor = loss <= ceiling ? loss : floor;
    }
    return floor;
}

static double excess_of(const et_curve_bin *bin, double floor)
{
    return bin->token_share * fmax(0, bin->within - floor);
}

static et_next_step finish(void *user, et_error *error)
{
    curve_state *self = user;
    et_loss_curve *curve = &self->curve;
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

const et_loss_curve *et_add_curve(et_scan *scan, size_t dump, const et_curve_options *options,
                                  et_error *error)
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
    return et_require_context(curve->base.runs, 1, error) ? et_scan_withdraw(&curve->base, error) : curve;
}
