#include "analysis/report/ranks.h"

#include "analysis/common/common_parts.h"

#include <stdlib.h>

/* The columns are the tokens, and then a cell for each run: its losses and their divisor (et_divisor_of). */
enum { TOKENS, FIRST_CELL };

typedef struct ranking {
    et_ranks ranks;
    const size_t *contenders;
    et_common_parts parts;
} ranking;

static size_t cell_of(size_t run)
{
    return FIRST_CELL + run * ET_CELL;
}

/* Adding. */

static bool select_within(et_arena *arena, et_segments scores, int64_t horizon, et_segments *within)
{
    et_segment *list = et_arena_take(arena, scores.count, sizeof *list);
    if (!list)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < scores.count; i++) {
        list[count] = et_segment_within(&scores.at[i], 1, horizon);
        count += list[count].count > 0;
    }
    *within = (et_segments){list, count};
    return true;
}

/* Those of the scores that have the token and context of one of the others. */
static bool select_coinciding(et_arena *arena, et_segments scores, et_segments others,
                              et_segments *coinciding)
{
    et_pairs pairs;
    if (!et_pair_scores(arena, others, scores, &pairs))
        return false;
    et_segment *list = et_arena_take(arena, pairs.count, sizeof *list);
    if (!list)
        return false;
    for (size_t i = 0; i < pairs.count; i++)
        list[i] = pairs.at[i].b;
    *coinciding = (et_segments){list, pairs.count};
    return true;
}

/* Narrows each run's scores to those that all the runs have. */
static bool select_shared(const et_ranks *self, et_arena *arena, const et_frame *frame, et_segments *shared)
{
    size_t last = self->base.run_count - 1;
    if (!select_within(arena, frame->dumps[0].selected, self->options.horizon, &shared[0]))
        return false;
    for (size_t run = 1; run <= last; run++)
        if (!select_coinciding(arena, frame->dumps[run].selected, shared[run - 1], &shared[run]))
            return false;
    /* The last run has been narrowed by all the others. */
    uint64_t tokens = et_count_scores(shared[last]);
    for (size_t run = 0; run < last && et_count_scores(shared[run]) > tokens; run++)
        if (!select_coinciding(arena, shared[run], shared[last], &shared[run]))
            return false;
    return true;
}

static void add_scores(const et_ranks *self, size_t run, et_segments scores, double *sums)
{
    sums[TOKENS] += run ? 0 : (double)et_count_scores(scores);
    sums[cell_of(run) + ET_CELL_SUM] += et_sum_losses(scores);
    sums[cell_of(run) + ET_CELL_COUNT] += et_divisor_of(self->options.unit, scores);
}

static int add_part(const void *user, et_work *work, const et_common_part *part, et_error *error)
{
    const et_ranks *self = user;
    double *sums = et_frame_sums(work, &part->frame, 0, cell_of(self->base.run_count));
    if (!sums)
        return et_fail_memory(error);
    add_scores(self, part->run, part->frame.dumps[part->run].selected, sums);
    return 0;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const ranking *self = user;
    const et_ranks *ranks = &self->ranks;
    if (ranks->text)
        return et_add_common_parts(&self->parts, &ranks->base, work, frame, add_part, error);
    size_t count = ranks->base.run_count;
    double *sums = et_frame_sums(work, frame, 0, cell_of(count));
    et_segments *shared = et_arena_take(work->arena, count, sizeof *shared);
    if (!sums || !shared || !select_shared(ranks, work->arena, frame, shared))
        return et_fail_memory(error);
    for (size_t run = 0; run < count; run++)
        add_scores(ranks, run, shared[run], sums);
    return 0;
}

static int plan(void *user, et_error *error)
{
    (void)error;
    et_plan_common_parts(&((ranking *)user)->parts);
    return 0;
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    return et_merge_common_parts(&((ranking *)user)->parts, work, error);
}

/* Finishing. */

static double loss_of_run(const double *sums, size_t run)
{
    return sums[cell_of(run) + ET_CELL_SUM] / sums[cell_of(run) + ET_CELL_COUNT];
}

static double loss_of(const double *sums, const et_rank *model)
{
    double sum = 0;
    for (size_t seed = 0; seed < model->seeds.count; seed++)
        sum += loss_of_run(sums, model->first_run + seed);
    return sum / (double)model->seeds.count;
}

static int by_loss(const void *first, const void *second)
{
    const et_rank *a = first, *b = second;
    if (a->seeds.value != b->seeds.value)
        return a->seeds.value < b->seeds.value ? -1 : 1;
    return a->contender < b->contender ? -1 : 1;
}

static bool put_in_order(et_ranks *self, const et_groups *groups, const size_t *contenders)
{
    size_t count = self->base.run_count;
    double *losses = calloc(count, sizeof *losses);
    if (!losses || !et_reserve(&self->order, count)) {
        free(losses);
        return false;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && contenders[end] == contenders[first]; end++)
            losses[end] = loss_of_run(groups->total, end);
        self->order.at[self->order.count++] =
            (et_rank){.contender = contenders[first],
                      .first_run = first,
                      .seeds = et_mean_of_seeds(losses + first, end - first),
                      .behind = ET_NO_ESTIMATE};
    }
    free(losses);
    qsort(self->order.at, self->order.count, sizeof *self->order.at, by_loss);
    for (size_t i = 0; i < self->order.count; i++) {
        self->order.at[i].best = 1;
        self->order.at[i].worst = self->order.count;
    }
    return true;
}

/* One model, and all that come after it in the order. */
typedef struct pursuit {
    et_rank *at;
    size_t count;
} pursuit;

/* The first model's loss, and then how far each of the others is behind it. */
static void find_gaps(void *user, const double *sums, double *values)
{
    const pursuit *models = user;
    values[0] = loss_of(sums, models->at);
    for (size_t i = 1; i < models->count; i++)
        values[i] = loss_of(sums, &models->at[i]) - values[0];
}

static bool compare_with_later(et_ranks *self, const et_groups *groups, size_t place)
{
    double confidence = self->options.confidence;
    pursuit models = {self->order.at + place, self->order.count - place};
    et_statistics_of_sums gaps = {find_gaps, &models, models.count, cell_of(self->base.run_count), TOKENS};
    et_resampling resampling;
    if (!et_resample(&resampling, groups, gaps, confidence))
        return false;
    et_rank *first = models.at;
    first->loss = et_with_seeds(et_own_mean_of(&resampling, 0), first->seeds, confidence);
    for (size_t i = 1; i < models.count; i++) {
        et_rank *later = &models.at[i];
        et_estimate gap = et_with_seeds(et_skewed_estimate_of(&resampling, i), first->seeds, confidence);
        gap = et_with_seeds(gap, later->seeds, confidence);
        if (!place)
            later->behind = gap;
        first->worst -= gap.low > 0;
        later->best += gap.low > 0;
    }
    et_resampling_free(&resampling);
    return true;
}

static et_next_step finish(void *user, et_error *error)
{
    ranking *self = user;
    et_ranks *ranks = &self->ranks;
    et_next_step step = et_finish_common_parts(&self->parts, &ranks->base, error);
    if (step != ET_GO_ON)
        return step;
    const et_groups *groups = &ranks->base.groups;
    ranks->order.count = 0;
    ranks->tokens = et_total(groups, TOKENS);
    if (!ranks->tokens || self->contenders[0] == self->contenders[ranks->base.run_count - 1])
        return ET_GO_ON;
    if (!put_in_order(ranks, groups, self->contenders))
        return et_fail_memory(error);
    for (size_t place = 0; place < ranks->order.count; place++)
        if (!compare_with_later(ranks, groups, place))
            return et_fail_memory(error);
    return ET_GO_ON;
}

static void release(void *user)
{
    ranking *self = user;
    et_release_common_parts(&self->parts);
    free(self->ranks.order.at);
}

const et_ranks *et_add_ranks(et_scan *scan, et_dump_list dumps, const size_t *contenders,
                             et_rank_options options, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(ranking),
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .finish = finish,
                                             .release = release};
    ranking *self = et_scan_add(scan, &type, dumps, error);
    if (!self)
        return NULL;
    self->contenders = contenders;
    self->ranks.options = options;
    self->ranks.base.required_runs = dumps.count;
    for (size_t run = 0; run < dumps.count; run++)
        self->ranks.base.runs[run].wants = et_fields_for(options.unit);
    if (options.is_by_bytes && dumps.count > 1 &&
        et_use_common_text(&self->parts, &self->ranks.base, dumps.count, error))
        return et_scan_withdraw(&self->ranks.base, error);
    self->ranks.text = self->parts.text;
    return &self->ranks;
}
