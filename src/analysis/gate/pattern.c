#include "analysis/gate/pattern.h"

#include <math.h>

/* The most often that scores lost at random may be taken for a pattern of contexts. */
#define FALSE_ALARMS 1e-4

/* In a large run a slight unevenness is significant, so a pattern must be large too: a context lacks this
 * many times its share, or the missing tokens are this many nats harder. */
enum { LEAST_CONCENTRATION = 4, LEAST_EXCESS_LOSS = 1 };
enum { LEAST_STANDARD_ERRORS = 5 };

/* This bounds the memory. */
enum { LAST_CONTEXT = 1 << 20 };

/* The same sums are kept for all the first run's tokens, and for those that are paired. */
enum { ALL, PAIRED, SETS };

/* First come sums of losses. Then each context has the step in the number of tokens from the one before, so
 * that a segment of any length adds to just two columns. */
enum { TOKENS, LOSSES, SQUARES, LOSS_SUMS };

static size_t step_column(int64_t context, size_t set)
{
    return (size_t)(LOSS_SUMS + context) * SETS + set;
}

static bool add_segment(et_work *work, const et_frame *frame, const et_segment *segment, size_t set)
{
    /* A document that is absent altogether may be harder than most by chance. */
    if (frame->dumps[1].selected.count) {
        const double *losses = et_losses(segment);
        double sums[LOSS_SUMS] = {[TOKENS] = segment->count};
        for (uint32_t i = 0; i < segment->count; i++) {
            sums[LOSSES] += losses[i];
            sums[SQUARES] += losses[i] * losses[i];
        }
        if (!et_add_to_group(work, frame, set * LOSS_SUMS, sums, LOSS_SUMS))
            return false;
    }
    if (segment->context > LAST_CONTEXT)
        return true;
    int64_t end = ET_MIN(et_last_context(segment), (int64_t)LAST_CONTEXT) + 1;
    double up = segment->step ? 1 : segment->count, down = -up;
    return et_add_to_group(work, frame, step_column(segment->context, set), &up, 1) &&
           et_add_to_group(work, frame, step_column(end, set), &down, 1);
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)self;
    et_segments all = frame->dumps[0].selected;
    et_pairs pairs;
    if (!et_pair_tokens(work->arena, all, frame->dumps[1].selected, &pairs))
        return et_fail_memory(error);
    for (size_t i = 0; i < all.count; i++)
        if (!add_segment(work, frame, &all.at[i], ALL))
            return et_fail_memory(error);
    for (size_t i = 0; i < pairs.count; i++)
        if (!add_segment(work, frame, &pairs.at[i].a, PAIRED))
            return et_fail_memory(error);
    return 0;
}

typedef struct context_counts {
    double tokens, missing;
} context_counts;

/* Chernoff's bound on the chance that so many go missing, if each does at the usual rate. */
static double log_chance_of(context_counts counts, double usual)
{
    double rate = counts.missing / counts.tokens;
    return counts.tokens * (rate * log(usual / rate) + (1 - rate) * log((1 - usual) / (1 - rate)));
}

static void step_to(context_counts *counts, const et_groups *groups, int64_t context)
{
    double step = et_grand_total(groups, step_column(context, ALL));
    counts->tokens += step;
    counts->missing += step - et_grand_total(groups, step_column(context, PAIRED));
}

static void find_contexts(et_missing *self)
{
    const et_groups *groups = &self->base.groups;
    const et_facts *facts = &self->base.runs[0].facts;
    int64_t last = ET_MIN(facts->selected_largest, (int64_t)LAST_CONTEXT);
    double usual = 0;
    context_counts here = {0};
    for (int64_t context = 1; context <= last; context++) {
        step_to(&here, groups, context);
        usual += here.missing / (double)facts->selected;
    }
    here = (context_counts){0};
    for (int64_t context = 1; context <= last; context++) {
        step_to(&here, groups, context);
        if (here.missing < fmax(2, LEAST_CONCENTRATION * usual * here.tokens))
            continue;
        if (here.missing < here.tokens && log_chance_of(here, usual) > log(FALSE_ALARMS / (double)last))
            continue;
        if (!self->context_count++)
            self->from = context;
        self->to = context;
    }
}

/* An overflow, or a server that lists only likely tokens, loses the hardest. */
static double find_excess_loss(const et_groups *groups)
{
    double paired[LOSS_SUMS], missing[LOSS_SUMS];
    for (size_t sum = 0; sum < LOSS_SUMS; sum++) {
        paired[sum] = et_grand_total(groups, LOSS_SUMS + sum);
        missing[sum] = et_grand_total(groups, sum) - paired[sum];
    }
    if (missing[TOKENS] < 2)
        return 0;
    double mean = paired[LOSSES] / paired[TOKENS], variance = paired[SQUARES] / paired[TOKENS] - mean * mean;
    double excess = missing[LOSSES] / missing[TOKENS] - mean;
    return excess > fmax(LEAST_EXCESS_LOSS, LEAST_STANDARD_ERRORS * sqrt(variance / missing[TOKENS])) ? excess
                                                                                                      : 0;
}

static et_next_step finish(void *user, et_error *error)
{
    (void)error;
    et_missing *self = user;
    self->context_count = 0;
    find_contexts(self);
    self->excess_loss = find_excess_loss(&self->base.groups);
    return ET_GO_ON;
}

const et_missing *et_add_missing(et_scan *scan, size_t fuller, size_t lacking, et_error *error)
{
    static const et_accumulator_type type = {
        .size = sizeof(et_missing), .needs_no_groups = true, .add = add, .finish = finish};
    return et_scan_add(scan, &type, ET_TWO_DUMPS(fuller, lacking), error);
}
