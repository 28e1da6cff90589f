#include "analysis/tokens/longppl.h"

#include "analysis/common/models.h"
#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"

#include <strings.h>

/* The accumulator's runs. In this order, each of the others is checked to be on the evaluator's text. */
enum { FIRST_RUN, EVALUATOR, SECOND_RUN = EVALUATOR + 2, MOST_RUNS };

/* The sums: those of keys for each run's loss and for the gain, and a distance for each run and each of the
 * evaluator's dumps. */
enum { LOSS, GAIN = LOSS + 2 * ET_KEY_SUMS, ELIGIBLE = GAIN + ET_KEY_SUMS };
enum { DISTANCES = ELIGIBLE + 1, SUMS = DISTANCES + 4 * ET_DISTANCE_SUMS };

et_estimate et_mean_of_keys(const et_groups *groups, size_t first, double confidence)
{
    et_estimate mean = et_ratio(groups, first + ET_CELL_SUM, first + ET_CELL_COUNT, confidence);
    if (isnan(mean.se))
        return mean;
    double keys = et_total(groups, first + ET_CELL_COUNT);
    double variance = fmax(0, et_total(groups, first + ET_KEY_SQUARES) / keys - mean.value * mean.value);
    et_estimate independent = {
        .value = mean.value, .se = sqrt(variance / (keys - 1)), .groups = (size_t)keys};
    independent = et_heavy_tailed(et_with_interval(independent, confidence), confidence);
    mean = et_heavy_tailed(mean, confidence);
    mean.low = fmin(mean.low, independent.low);
    mean.high = fmax(mean.high, independent.high);
    return mean;
}

bool et_is_evaluator(const et_dump *dump)
{
    return strcasecmp(dump->keys.metadata.model, "evaluator") == 0;
}

static et_segments scores_of(const et_longppl *self, const et_frame *frame, size_t run)
{
    return frame->dumps[run && self->options.run_count > 1 ? SECOND_RUN : FIRST_RUN].selected;
}

static size_t distance_column(size_t run, size_t side)
{
    return DISTANCES + (2 * run + side) * ET_DISTANCE_SUMS;
}

static void add_keys(const et_pair *pair, const uint8_t *marks, double *sums)
{
    const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
    const uint8_t *end = marks + pair->a.count;
    uint32_t eligible = 0;
    for (const uint8_t *mark = marks; mark < end; mark++)
        eligible += *mark != ET_INELIGIBLE;
    sums[ELIGIBLE] += eligible;
    for (const uint8_t *key = marks; (key = memchr(key, ET_KEY, (size_t)(end - key))); key++) {
        et_add_key(sums + LOSS, a[key - marks]);
        et_add_key(sums + LOSS + ET_KEY_SUMS, b[key - marks]);
        et_add_key(sums + GAIN, a[key - marks] - b[key - marks]);
    }
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_longppl *self = user;
    const uint8_t *marks = et_mark_keys(self->options.rule, work->arena, frame, EVALUATOR);
    double *sums = et_frame_sums(work, frame, 0, SUMS);
    et_pairs pairs;
    if (!marks || !sums ||
        !et_pair_tokens(work->arena, scores_of(self, frame, 0), scores_of(self, frame, 1), &pairs))
        return et_fail_memory(error);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++)
        add_keys(pair, marks + (pair->a.pos - frame->pos), sums);
    for (size_t run = 0; run < self->options.run_count; run++)
        for (size_t side = 0; side < 2; side++) {
            if (!et_pair_scores(work->arena, scores_of(self, frame, run), frame->dumps[EVALUATOR + side].all,
                                &pairs))
                return et_fail_memory(error);
            et_add_distance(sums + distance_column(run, side), pairs);
        }
    return 0;
}

static et_next_step finish(void *user, et_error *error)
{
    et_longppl *self = user;
    const et_groups *groups = &self->base.groups;
    double confidence = self->options.confidence;
    self->counts = (et_key_counts){et_total(groups, ELIGIBLE), et_total(groups, LOSS + ET_CELL_COUNT)};
    for (size_t run = 0; run < self->options.run_count; run++) {
        double distance =
            fmin(et_distance(groups, distance_column(run, 0)), et_distance(groups, distance_column(run, 1)));
        et_estimate loss = et_mean_of_keys(groups, LOSS + run * ET_KEY_SUMS, confidence);
        self->runs[run] = (et_key_loss){.source = &self->base,
                                        .keys = self->counts.keys,
                                        .loss = loss,
                                        .is_evaluator = et_is_near(distance, INFINITY)};
    }
    self->gain = ET_NO_ESTIMATE;
    if (self->options.run_count > 1)
        self->gain = et_mean_of_keys(groups, GAIN, confidence);
    return et_require_eligible(self->counts, &self->base.runs[EVALUATOR], error) ? ET_REFUSE : ET_GO_ON;
}

const et_longppl *et_add_longppl(et_scan *scan, const et_longppl_options *options, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_longppl), .add = add, .finish = finish};
    size_t dumps[MOST_RUNS] = {options->runs[0], options->evaluator[0], options->evaluator[1],
                               options->runs[1]};
    size_t count = options->run_count + 2;
    et_longppl *self = et_scan_add(scan, &type, (et_dump_list){dumps, count}, error);
    if (!self || et_require_one_score(self->base.runs, count, "LongPPL", error))
        return NULL;
    self->options = *options;
    self->base.required_runs = count;
    return et_require_same_text(&self->base, error) ? NULL : self;
}

bool et_longppl_may_go_by_bytes(const et_longppl *refused)
{
    bool has_bytes[MOST_RUNS] = {[SECOND_RUN] = true};
    for (size_t i = 0; i < refused->base.run_count; i++)
        has_bytes[i] = refused->base.runs[i].dump->info.has[ET_FIELD_BYTES];
    return et_is_on_other_text(&refused->base) && has_bytes[FIRST_RUN] && has_bytes[SECOND_RUN] &&
           (has_bytes[EVALUATOR] || has_bytes[EVALUATOR + 1]);
}
