#include "analysis/tokens/sums.h"

#include <stdlib.h>

/* With fewer gains than this in a frame, counting each on its own costs less than a whole histogram. */
enum { FEW_GAINS = ET_HISTOGRAM_BINS / 16 };

void et_release_gain_partial(void *partial)
{
    et_gain_partial *own = partial;
    free(own->spans.at);
    free(own->gains.at);
    free(own->codes.at);
    free(own->shapes.at);
    free(own->scratch.bytes.at);
}

bool et_find_horizon_losses(const et_gains *gains, et_arena *arena, const et_frame *frame, et_nearest *near)
{
    int64_t horizon = gains->plan.horizon;
    if (!et_nearest_make(arena, frame, 0, near))
        return false;
    for (size_t run = 0; run < gains->base.run_count; run++)
        if (gains->plan.supplies[run])
            et_nearest_add(*near, frame, frame->dumps[run].all, et_least_stand_in(horizon), horizon);
    return true;
}

/* Appends the gains of those of the candidate's scores in far that have a loss at the horizon too. */
static bool append_gains(et_work *work, const et_frame *frame, const et_segment *far, et_nearest near,
                         double weight)
{
    et_gain_partial *own = work->partial;
    uint32_t offset = (uint32_t)(far->pos - frame->pos);
    const double *contexts = near.contexts + offset;
    for (uint32_t first = 0, end = 0; first < far->count; first = end + 1) {
        for (end = first; end < far->count && contexts[end] > 0;)
            end++;
        if (end == first)
            continue;
        et_known_span span = {.frame = (uint32_t)(frame - work->frames),
                              .offset = offset + first,
                              .count = end - first,
                              .context = far->context + first * far->step,
                              .step = far->step,
                              .weight = weight};
        if (!et_push(&own->spans, span))
            return false;
        et_subtract(own->gains.at + own->gains.count, near.losses + span.offset, et_losses(far) + first,
                    span.count);
        own->gains.count += span.count;
    }
    return true;
}

/* Appends a pair's gains, one doubling of the horizon at a time, and adds them to their domain. */
static bool add_pair(const et_gain_plan *plan, et_work *work, const et_frame *frame, const et_pair *pair,
                     et_nearest near)
{
    const et_doubles *gains = &((et_gain_partial *)work->partial)->gains;
    double cell[ET_CELL] = {0};
    int64_t least = plan->horizon + 1;
    for (size_t doubling = 0; least <= et_last_context(&pair->b); doubling++) {
        int64_t most = doubling + 1 < ET_DOUBLINGS_BEYOND ? 2 * (least - 1) : ET_MOST_CONTEXT;
        et_segment far = et_segment_within(&pair->b, least, most);
        size_t first = gains->count;
        double weight = plan->weights[doubling];
        if (far.count && !append_gains(work, frame, &far, near, weight))
            return false;
        et_add_to_cell(cell, weight * et_sum(gains->at + first, gains->count - first),
                       weight * (double)(gains->count - first));
        least = most + 1;
    }
    size_t domain = pair->b.domain ? pair->b.domain : pair->a.domain;
    return !cell[ET_CELL_COUNT] || et_add_to_group(work, frame, et_gain_domain_column(domain), cell, ET_CELL);
}

/* Appends the frame's gains, and counts its tokens in sums. */
static bool find_gains(const et_gain_summing *self, et_work *work, const et_frame *frame, double *sums)
{
    et_doubles *gains = &((et_gain_partial *)work->partial)->gains;
    et_pairs pairs;
    et_nearest near;
    if (!et_reserve(gains, gains->count + frame->length) ||
        !et_pair_tokens(work->arena, frame->dumps[0].selected, frame->dumps[1].selected, &pairs) ||
        !et_find_horizon_losses(&self->gains, work->arena, frame, &near))
        return false;
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        sums[ET_GAIN_SHARED] += pair->b.count;
        sums[ET_GAIN_BEYOND] +=
            et_segment_within(&pair->b, self->gains.plan.horizon + 1, ET_MOST_CONTEXT).count;
        if (!add_pair(&self->gains.plan, work, frame, pair, near))
            return false;
    }
    return true;
}

/* Writes the gains with 0 for each that is not positive, and returns how many are. */
ET_VECTORISED
static size_t keep_helped(const double *restrict gains, size_t count, double *restrict helped)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        helped[i] = gains[i] > 0 ? gains[i] : 0;
        found += gains[i] > 0;
    }
    return found;
}

static void add_to_subsets(const double *gains, et_known_span span, double *sums)
{
    double helped[ET_FRAME_LENGTH];
    size_t helped_count = keep_helped(gains, span.count, helped);
    sums[ET_GAIN_KNOWN] += span.count;
    et_add_to_cell(sums + et_subset_column(ET_KNOWN), span.weight * et_sum(gains, span.count),
                   span.weight * span.count);
    et_add_to_cell(sums + et_subset_column(ET_HELPED), span.weight * et_sum(helped, span.count),
                   span.weight * (double)helped_count);
}

static bool add_to_histogram(et_work *work, const et_frame *frame, const double *gains, et_known_span span,
                             bool are_few)
{
    uint16_t bins[ET_FRAME_LENGTH];
    et_find_bins(gains, span.count, bins);
    if (are_few) {
        for (size_t i = 0; i < span.count; i++)
            if (!et_add_to_group(work, frame, ET_FIRST_GAIN_BIN + bins[i], &span.weight, 1))
                return false;
        return true;
    }
    double *counts = et_frame_sums(work, frame, ET_FIRST_GAIN_BIN, ET_HISTOGRAM_BINS);
    for (size_t i = 0; counts && i < span.count; i++)
        counts[bins[i]] += span.weight;
    return counts;
}

/* Appends the shape of each of the frame's tokens, whose codes have just been appended. */
static bool append_shapes(const et_gain_summing *self, et_gain_partial *own, const et_frame *frame)
{
    size_t first = own->shapes.count;
    if (!et_extend(&own->shapes, first + frame->length))
        return false;
    et_token_shape *shapes = own->shapes.at + first;
    const et_token_text *text = &self->gains.text;
    if (text->speller.source == ET_SPELLED_BY_TABLE) {
        const uint32_t *ids = own->codes.at + first;
        const et_shapes known = self->shapes;
        for (size_t i = 0, count = frame->length; i < count; i++)
            shapes[i] = ids[i] < known.count ? known.at[ids[i]] : ET_NOTHING_KNOWN;
        return true;
    }
    const char *texts[ET_FRAME_LENGTH];
    et_spell_frame(text, frame, texts);
    for (size_t i = 0; i < frame->length; i++)
        if (texts[i] && *texts[i])
            shapes[i] = et_shape_of_token(et_token_bytes(text->notation, texts[i], &own->scratch));
    return !own->scratch.failed;
}

int et_add_gain_sums(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_gain_summing *self = user;
    et_gain_partial *own = work->partial;
    if (!self->gains.plan.horizon)
        return 0;
    size_t next_span = own->spans.count, next_gain = own->gains.count;
    double sums[ET_FIRST_SUBSET + ET_SEEN_WITHIN * ET_CELL] = {0};
    if (!find_gains(self, work, frame, sums))
        return et_fail_memory(error);
    bool are_few = own->gains.count - next_gain < FEW_GAINS;
    for (; next_span < own->spans.count; next_span++) {
        et_known_span span = own->spans.at[next_span];
        add_to_subsets(own->gains.at + next_gain, span, sums);
        if (!add_to_histogram(work, frame, own->gains.at + next_gain, span, are_few))
            return et_fail_memory(error);
        next_gain += span.count;
    }
    double *document = et_document_sums(work, frame, 0, ET_CELL);
    if (!document || !et_add_to_group(work, frame, 0, sums, ET_LENGTH(sums)))
        return et_fail_memory(error);
    et_add_into(document, sums + et_subset_column(ET_KNOWN), ET_CELL);
    if (self->gains.vocabulary && !et_append_codes(&own->codes, frame, self->gains.text.run))
        return et_fail_memory(error);
    if (self->gains.text.speller.source && !append_shapes(self, own, frame))
        return et_fail_memory(error);
    return 0;
}
