#include "analysis/report/checkpoints.h"

/* Each loss has a cell of sums. */
enum { LOSSES = ET_LOSS_GAP, SUMS = LOSSES * ET_CELL };

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_checkpoint *self = user;
    et_segments scores = frame->dumps[0].selected;
    double *sums = et_frame_sums(work, frame, 0, SUMS);
    if (!sums)
        return et_fail_memory(error);
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++)
        for (size_t i = 0; i < LOSSES; i++) {
            et_segment part = et_segment_within(next, self->contexts[i].least, self->contexts[i].most);
            sums[i * ET_CELL + ET_CELL_SUM] += part.count ? et_sum(et_losses(&part), part.count) : 0;
            sums[i * ET_CELL + ET_CELL_COUNT] += part.count;
        }
    return 0;
}

static void find_figures(void *user, const double *sums, double *values)
{
    (void)user;
    for (size_t i = 0; i < LOSSES; i++)
        values[i] = sums[i * ET_CELL + ET_CELL_SUM] / sums[i * ET_CELL + ET_CELL_COUNT];
    values[ET_LOSS_GAP] = values[ET_EARLY_LOSS] - values[ET_LATE_LOSS];
}

static et_next_step finish(void *user, et_error *error)
{
    et_checkpoint *self = user;
    et_statistics_of_sums figures = {find_figures, NULL, ET_CHECKPOINT_FIGURES, SUMS, ET_CELL_COUNT};
    et_resampling resampling;
    if (!et_resample(&resampling, &self->base.groups, figures, self->confidence))
        return et_fail_memory(error);
    for (size_t i = 0; i < ET_CHECKPOINT_FIGURES; i++)
        self->figures[i] = et_skewed_estimate_of(&resampling, i);
    et_resampling_free(&resampling);
    return ET_GO_ON;
}

const et_checkpoint *et_add_checkpoint(et_scan *scan, size_t dump, int64_t horizon, double confidence,
                                       et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_checkpoint), .add = add, .finish = finish};
    et_checkpoint *self = et_scan_find(scan, &type, ET_ONE_DUMP(dump));
    if (self && self->contexts[ET_LATE_LOSS].most == horizon)
        return self;
    if (!(self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error)))
        return NULL;
    self->confidence = confidence;
    self->contexts[ET_WHOLE_LOSS] = (struct et_loss_contexts){1, ET_MOST_CONTEXT};
    self->contexts[ET_EARLY_LOSS] = (struct et_loss_contexts){1, ET_MAX(1, horizon / 8)};
    self->contexts[ET_LATE_LOSS] = (struct et_loss_contexts){horizon / 2 + 1, horizon};
    return self;
}
