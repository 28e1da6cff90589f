#include "analysis/reach/sampled.h"

#include "analysis/common/protocol.h"
#include "analysis/common/sample.h"

/* Each doubling has these columns, for the level that ends it: the sums of tokens' changes in loss and of
 * their contexts. The whole run's own losses take the last place. */
enum { CONTEXT = ET_CELL, ROW_SUMS, WHOLE_RUN = ET_SAMPLED_CURVE_SUMS / ROW_SUMS - 1, MOST_ROWS };

/* The statistics of each row. */
enum { LOSS, EXCESS, WORTH, STATISTICS };

enum { MOST_RUNS = 64 };

bool et_plan_sampled_curve(et_sampled_curve_plan *plan, const et_accumulator *model)
{
    et_sampled_curve_plan old = *plan, next = {0};
    for (size_t i = 0; i < ET_MIN(model->run_count, (size_t)MOST_RUNS); i++) {
        const et_run *run = &model->runs[i];
        if (et_protocol_of(run).is_sample) {
            next.samples |= UINT64_C(1) << i;
        } else if (run->facts.selected_largest > next.largest) {
            next.whole_run = i;
            next.largest = run->facts.selected_largest;
        }
    }
    *plan = next.samples ? next : (et_sampled_curve_plan){0};
    return plan->whole_run != old.whole_run || plan->largest != old.largest || plan->samples != old.samples;
}

static void add_row(const et_frame *frame, et_nearest whole, et_segments sample, size_t level, double *sums)
{
    for (size_t i = 0; i < sample.count; i++) {
        et_segment part = et_segment_within(&sample.at[i], et_level_first(level), et_level_last(level));
        for (int64_t pos = part.pos; pos < et_segment_end(&part); pos++) {
            if (whole.contexts[pos - frame->pos] == 0)
                continue;
            sums[ET_CELL_SUM] += et_losses(&part)[pos - part.pos] - whole.losses[pos - frame->pos];
            sums[ET_CELL_COUNT]++;
            sums[CONTEXT] += (double)et_context_at(&part, pos);
        }
    }
}

bool et_sampled_curve_add(const et_sampled_curve_plan *plan, const et_usable *usable, et_work *work,
                          size_t first)
{
    if (!plan->largest)
        return true;
    const et_frame *frame = usable->frame;
    double *sums = et_frame_sums(work, frame, first, ET_SAMPLED_CURVE_SUMS);
    et_nearest whole;
    if (!sums || !et_nearest_make(work->arena, frame, 0, &whole))
        return false;
    et_nearest_add(whole, frame, usable->runs[plan->whole_run], plan->largest / 2 + 1, plan->largest);
    double *own = sums + (size_t)WHOLE_RUN * ROW_SUMS;
    own[ET_CELL_SUM] += et_sum(whole.losses, frame->length);
    own[CONTEXT] += et_sum(whole.contexts, frame->length);
    for (size_t i = 0; i < frame->length; i++)
        own[ET_CELL_COUNT] += whole.contexts[i] > 0;
    for (size_t run = 0; run < ET_MIN(usable->run_count, (size_t)MOST_RUNS); run++)
        for (int64_t last = 1; plan->samples >> run & 1 && last <= plan->largest / 2; last *= 2)
            add_row(frame, whole, usable->runs[run], et_level_of(last), sums + et_octave_of(last) * ROW_SUMS);
    return true;
}

typedef struct rows {
    size_t count, best;
    size_t columns[MOST_ROWS]; /* the whole run's come last */
} rows;

static double mean_of(const double *sums, size_t which)
{
    return sums[which] / sums[ET_CELL_COUNT];
}

static double loss_of(const rows *self, const double *sums, size_t row)
{
    double whole = mean_of(sums + self->columns[self->count - 1], ET_CELL_SUM);
    return row + 1 == self->count ? whole : whole + mean_of(sums + self->columns[row], ET_CELL_SUM);
}

static void find_rows(void *user, const double *sums, double *values)
{
    const rows *self = user;
    for (size_t row = 0; row < self->count; row++, values += STATISTICS) {
        values[LOSS] = loss_of(self, sums, row);
        values[EXCESS] = values[LOSS] - loss_of(self, sums, self->best);
        values[WORTH] = NAN;
        if (row) {
            double ratio =
                mean_of(sums + self->columns[row], CONTEXT) / mean_of(sums + self->columns[row - 1], CONTEXT);
            values[WORTH] = (loss_of(self, sums, row - 1) - values[LOSS]) / log2(ratio);
        }
    }
}

/* Chooses the rows that have scores in enough jackknife groups. */
static rows choose_rows(const et_groups *groups, size_t first)
{
    rows chosen = {0};
    for (size_t column = first; column < first + ET_SAMPLED_CURVE_SUMS; column += ROW_SUMS)
        if (et_groups_reached(groups, column + ET_CELL_COUNT) >= ET_LEAST_GROUPS)
            chosen.columns[chosen.count++] = column;
    for (size_t row = 1; row < chosen.count; row++)
        if (loss_of(&chosen, groups->total, row) < loss_of(&chosen, groups->total, chosen.best))
            chosen.best = row;
    return chosen;
}

bool et_sampled_curve_conclude(const et_sampled_curve_plan *plan, const et_groups *groups, size_t first,
                               double confidence, et_fixed_curve *curve)
{
    rows chosen = choose_rows(groups, first);
    if (chosen.count <= curve->count)
        return true;
    size_t tokens = chosen.columns[chosen.count - 1] + ET_CELL_COUNT;
    et_estimate estimates[MOST_ROWS][STATISTICS];
    if (!et_jackknife(groups, first + ET_SAMPLED_CURVE_SUMS, tokens, find_rows, &chosen, confidence,
                      (et_estimate *)estimates, chosen.count * STATISTICS))
        return false;
    for (size_t row = 0; row < chosen.count; row++) {
        bool is_whole_run = row + 1 == chosen.count;
        int64_t to = is_whole_run ? plan->largest : INT64_C(1) << (chosen.columns[row] - first) / ROW_SUMS;
        curve->levels[row] =
            (et_fixed_level){.from = is_whole_run ? to / 2 + 1 : et_level_first(et_level_of(to)),
                             .to = to,
                             .context = mean_of(groups->total + chosen.columns[row], CONTEXT),
                             .loss = estimates[row][LOSS],
                             .excess = estimates[row][EXCESS],
                             .worth = estimates[row][WORTH]};
    }
    curve->count = chosen.count;
    curve->tokens = et_total(groups, tokens);
    curve->is_sampled = true;
    return true;
}
