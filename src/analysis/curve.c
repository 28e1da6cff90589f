/* Loss by context. */
#include "analysis/common/bins.h"
#include "analysis/common/runs.h"
#include "api/options.h"
#include "base/kernels.h"
#include "base/text.h"
#include "stats/within.h"

#include <stdlib.h>

/* Each bin has a sum and a count, in that order. */
enum { SUM, COUNT, SUMS_A_BIN, OCTAVES = 34 };

/* A doubling of context with fewer of the tokens than this is too noisy to be the floor. */
#define FLOOR_LEAST_SHARE 0.01

static const et_column run_columns[] = {
    {"name", "run", ET_TEXT},           {"protocol", "protocol", ET_TEXT},
    {"tokens", "tokens", ET_COUNT},     {"documents", "documents", ET_COUNT},
    {"floor", "settled loss", ET_NATS}, {"excess", "excess loss", ET_NATS}};

static const et_column bin_columns[] = {{"name", "run", ET_TEXT},
                                        {"from", "context", ET_INDEX},
                                        {"to", "to", ET_INDEX},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"documents", NULL, ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("", "nll", "loss", ET_NATS),
                                        {"nll_within", "within", ET_NATS},
                                        {"token_share", "of tokens", ET_SHARE},
                                        {"excess_share", "of excess", ET_SHARE}};

typedef struct curve {
    et_bins bins;
    et_within within;
    uint32_t open_doc;
} curve;

/* A block's sums again, by frame, for the fit that needs whole documents. */
typedef struct frame_sums {
    ET_VECTOR(struct span { uint32_t doc, first, end; }) spans;
    et_doubles values;
} frame_sums;

static void release_sums(void *state)
{
    free(((frame_sums *)state)->spans.at);
    free(((frame_sums *)state)->values.at);
}

static void begin(void *user)
{
    et_within_free(&((curve *)user)->within);
}

/* sums starts at the bin first. */
static void add_segment(const et_bins *bins, const et_segment *segment, size_t first, double *sums)
{
    const double *losses = et_losses(segment);
    size_t bin = et_bin_of(bins, segment->context);
    for (uint32_t done = 0, count; done < segment->count; done += count, bin++) {
        count = et_count_in_bin(bins, bin, segment, done);
        sums[(bin - first) * SUMS_A_BIN + SUM] += et_sum(losses + done, count);
        sums[(bin - first) * SUMS_A_BIN + COUNT] += count;
    }
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_bins *bins = &((const curve *)user)->bins;
    frame_sums *own = work->state;
    et_segments scores = frame->dumps[0].selected;
    size_t first, end, used = own->values.count;
    if (et_span_bins(bins, scores, &first, &end, error))
        return -1;
    size_t width = (end - first) * SUMS_A_BIN;
    double *sums = et_frame_sums(work, frame, first * SUMS_A_BIN, width);
    if (!sums || !et_extend(&own->values, used + width) ||
        !et_push(&own->spans, (struct span){frame->doc, (uint32_t)first, (uint32_t)end}))
        return et_fail_memory(error);
    for (size_t i = 0; i < scores.count; i++)
        add_segment(bins, &scores.at[i], first, own->values.at + used);
    et_add_into(sums, own->values.at + used, width);
    return 0;
}

static int fold(void *user, et_work *work, et_error *error)
{
    curve *self = user;
    frame_sums *own = work->state;
    const double *values = own->values.at;
    for (const struct span *span = own->spans.at; span < own->spans.at + own->spans.count; span++) {
        if (span->doc != self->open_doc)
            et_within_end_document(&self->within);
        self->open_doc = span->doc;
        if (!et_within_add(&self->within, span->first, span->end, values))
            return et_fail_memory(error);
        values += (size_t)(span->end - span->first) * SUMS_A_BIN;
    }
    own->spans.count = own->values.count = 0;
    return 0;
}

static et_estimate bin_loss(const et_scan *scan, size_t bin, double confidence)
{
    return et_ratio(et_scan_groups(scan), bin * SUMS_A_BIN + SUM, bin * SUMS_A_BIN + COUNT, confidence);
}

/* The level that loss settles at: that of the last doubling of context that is within noise of the lowest. */
static double find_floor(const curve *self, const double *means, const et_scan *scan)
{
    struct {
        double count, loss, noise;
    } octaves[OCTAVES] = {{0}};
    for (size_t bin = 0; bin < self->within.bins.count; bin++) {
        size_t octave = et_bin_of(&(et_bins){0}, et_bin_first(&self->bins, bin));
        double count = self->within.bins.at[bin].count;
        if (!count)
            continue;
        octaves[octave].count += count;
        octaves[octave].loss += count * means[bin];
        octaves[octave].noise += count * fmax(0, 2 * bin_loss(scan, bin, 0.95).se);
    }
    double lowest = INFINITY, ceiling = INFINITY, floor = NAN;
    for (size_t i = 0; i < OCTAVES; i++) {
        if (octaves[i].count < FLOOR_LEAST_SHARE * (double)et_scan_facts(scan, 0)->selected)
            continue;
        double loss = octaves[i].loss / octaves[i].count;
        if (loss < lowest) {
            lowest = loss;
            ceiling = loss + octaves[i].noise / octaves[i].count;
        }
        floor = loss <= ceiling ? loss : floor;
    }
    return floor;
}

typedef struct output {
    et_result *result;
    et_table *bins, *runs;
    et_figure *figure;
    double confidence;
} output;

static void add_rows(const output *to, const curve *self, const double *means, const char *name,
                     const et_dump *dump, const et_scan *scan)
{
    const et_facts *facts = et_scan_facts(scan, 0);
    double tokens = (double)facts->selected, floor = find_floor(self, means, scan), excess = 0;
    for (size_t bin = 0; bin + 1 < self->within.bins.count; bin++)
        excess += self->within.bins.at[bin].count / tokens * fmax(0, means[bin] - floor);
    for (size_t bin = 0; bin < self->within.bins.count; bin++) {
        const struct et_within_bin *seen = &self->within.bins.at[bin];
        if (!seen->count)
            continue;
        et_estimate loss = bin_loss(scan, bin, to->confidence);
        int64_t first = et_bin_first(&self->bins, bin),
                last = et_bin_shown_last(&self->bins, bin, facts->selected_largest);
        double share = seen->count / tokens;
        et_add_row(to->bins, ET_T(name), ET_N(first), ET_N(last), ET_N(seen->count), ET_N(seen->documents),
                   ET_ESTIMATE_CELLS(loss), ET_N(means[bin]), ET_N(share),
                   ET_N(excess > 1e-9 ? share * fmax(0, means[bin] - floor) / excess : NAN));
        char label[64];
        et_format_into(label, sizeof label, "context %s", et_range_phrase(first, " to ", last).text);
        et_add_point(to->figure,
                     et_point_of(et_bin_centre(&self->bins, bin, facts->selected_largest), loss, label));
    }
    et_run_protocol protocol = et_protocol_of(dump, facts);
    et_add_row(to->runs, ET_T(name), ET_T(protocol.text), ET_N(tokens), ET_N(facts->documents), ET_N(floor),
               ET_N(excess));
    et_say_findings(to->result, name, dump, facts);
    et_say_intervals(to->result, et_scan_groups(scan), to->confidence);
}

static int add_run(const output *to, curve *self, et_dump *dump, const char *name, const et_options *options,
                   et_error *error)
{
    et_pass pass = {.user = self,
                    .begin = begin,
                    .reduce = reduce,
                    .fold = fold,
                    .state_size = sizeof(frame_sums),
                    .release_state = release_sums};
    et_scan *scan = et_scan_open(&dump, 1, 0, options, error);
    int status = scan ? et_scan_run(scan, &pass, error) : -1;
    if (!status) {
        double means[ET_MOST_BINS];
        et_within_end_document(&self->within);
        if (et_within_solve(&self->within, means))
            add_rows(to, self, means, name, dump, scan);
        else
            status = et_fail_memory(error);
    }
    et_within_free(&self->within);
    et_scan_close(scan);
    return status;
}

static output start_output(const et_options *options)
{
    static const et_figure_style style = {.plot = ET_LINES,
                                          .title = "Loss by context",
                                          .x_label = "Context (tokens)",
                                          .y_label = "Loss (nats)",
                                          .log_x = true};
    output to = {.result = et_result_new("curve", "Loss by context"),
                 .confidence = et_option_confidence(options)};
    to.bins = et_add_table(to.result, "bins", "Loss by context", "runs[].bins[]", bin_columns,
                           ET_LENGTH(bin_columns));
    to.runs = et_add_table(to.result, "runs", "Runs", "runs[]", run_columns, ET_LENGTH(run_columns));
    to.figure = et_add_figure(to.result, "loss", &style);
    et_say(to.result, ET_NOTE,
           "Only long documents reach late bins, so the raw loss can fall when nothing improves; 'within' "
           "has document effects removed. Excess loss is what lies above 'within' where it settles.");
    et_say(to.result, ET_METHOD,
           "A token's context is the number of input positions that the model saw. Loss within documents is "
           "the least-squares fit of loss on document and context bin, centred on the overall mean.");
    return to;
}

/* One rule for each different training length. */
static void mark_training_lengths(et_figure *figure, et_dump *const *dumps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (dumps[first]->metadata.train_length != dumps[i]->metadata.train_length)
            first++;
        if (first == i && dumps[i]->metadata.train_length)
            et_add_mark(figure, (double)dumps[i]->metadata.train_length, "training length", false);
    }
}

et_result *et_curve(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    curve self = {0};
    int status = et_options_allow(options, "bins", error) || et_bins_from_options(options, &self.bins, error);
    for (size_t i = 0; i < count && !status; i++)
        status = et_dump_require_context(dumps[i], error);
    et_name *names = status ? NULL : et_name_runs(dumps, count, 1, error);
    if (!names)
        return NULL;
    output to = start_output(options);
    mark_training_lengths(to.figure, dumps, count);
    for (size_t i = 0; i < count && !status; i++) {
        et_add_series(to.figure, names[i].text, i, false);
        status = add_run(&to, &self, dumps[i], names[i].text, options, error);
    }
    free(names);
    return et_result_finish(to.result, status, error);
}
