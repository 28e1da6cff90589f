#include "analysis/common/agreement.h"

#include "base/kernels.h"

#include <math.h>

enum { SAMPLED_A_FRAME = 256, LEAST_JUDGED = 64 };

/* Two models on one text correlate at about 0.9, and a run with itself one token on at about 0.1. */
#define LEAST_CORRELATION 0.3
#define ALIKE_CORRELATION 0.7
#define STRANGE_CORRELATION 0.2
#define NOTABLE_SHARE 0.1

static void note_place(et_agreement *agreement, const et_frame *frame, int64_t pos)
{
    if (agreement->pos)
        return;
    agreement->pos = pos - ET_MIN(frame->dumps[0].shift, frame->dumps[1].shift);
    et_frame_doc_name(frame, agreement->doc, sizeof agreement->doc);
}

static void compare_tokens(et_agreement *agreement, const et_frame *frame, const et_pair *pair)
{
    const uint32_t *a = et_segment_column(&pair->a, ET_FIELD_TOKEN),
                   *b = et_segment_column(&pair->b, ET_FIELD_TOKEN);
    if (!a || !b)
        return;
    if (a[0] != ET_MISSING && memcmp(a, b, pair->a.count * sizeof *a) == 0) {
        agreement->compared += pair->a.count;
        return;
    }
    for (uint32_t i = 0; i < pair->a.count; i++) {
        if (a[i] == ET_MISSING || b[i] == ET_MISSING)
            continue;
        agreement->compared++;
        if (a[i] != b[i]) {
            agreement->mismatched++;
            note_place(agreement, frame, pair->a.pos + i);
        }
    }
}

/* Compares the frame's tokens. If there are some and they match, its losses need not be looked at. */
static bool tokens_settle_it(et_agreement *agreement, const et_frame *frame, et_segments a, et_segments b)
{
    double compared = agreement->compared, mismatched = agreement->mismatched;
    for (et_pair pair; et_take_pair(&a, &b, &pair);)
        compare_tokens(agreement, frame, &pair);
    return agreement->compared > compared && agreement->mismatched == mismatched;
}

/* Whether a mean difference is over half a standard deviation, as when a model has broken down. */
static bool is_far(double difference, double squares, double freedom)
{
    return difference * difference > 0.25 * squares / (2 * freedom);
}

static void add_sample(et_agreement *agreement, const et_frame *frame, const double *a, const double *b,
                       size_t size)
{
    double count = (double)size, a_sum = et_sum(a, size), b_sum = et_sum(b, size);
    double a_squares = et_dot(a, a, size) - a_sum * a_sum / count,
           b_squares = et_dot(b, b, size) - b_sum * b_sum / count;
    double products = et_dot(a, b, size) - a_sum * b_sum / count;
    agreement->sampled += count;
    agreement->difference += a_sum - b_sum;
    agreement->freedom += count - 1;
    agreement->a_squares += a_squares;
    agreement->b_squares += b_squares;
    agreement->products += products;
    if (size < LEAST_JUDGED || a_squares < 1e-6 || b_squares < 1e-6)
        return;
    double correlation = products / sqrt(a_squares * b_squares);
    agreement->judged++;
    agreement->alike += correlation > ALIKE_CORRELATION;
    if (correlation < STRANGE_CORRELATION &&
        !is_far((a_sum - b_sum) / count, a_squares + b_squares, count - 1)) {
        agreement->strange++;
        note_place(agreement, frame, frame->pos);
    }
}

bool et_can_compare_tokens(const et_dump *a, const et_dump *b)
{
    return a->info.has[ET_FIELD_TOKEN] && b->info.has[ET_FIELD_TOKEN] &&
           a->info.has_token_text == b->info.has_token_text;
}

void et_agree_by_tokens(et_agreeing *self)
{
    et_run *runs = self->base.runs;
    if (et_can_compare_tokens(runs[0].dump, runs[1].dump))
        runs[0].wants = runs[1].wants = ET_FIELD_BIT(ET_FIELD_TOKEN);
}

int et_plan_agreement(void *self, et_error *error)
{
    (void)error;
    ((et_agreeing *)self)->agreement = (et_agreement){0};
    return 0;
}

int et_add_agreement(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)error;
    et_agreement *agreement = work->partial;
    et_segments a = frame->dumps[0].largest, b = frame->dumps[1].largest;
    agreement->shared += (double)et_count_shared(a, b);
    if (et_agrees_by_tokens(self) && tokens_settle_it(agreement, frame, a, b))
        return 0;
    double a_losses[SAMPLED_A_FRAME], b_losses[SAMPLED_A_FRAME];
    size_t size = 0;
    for (et_pair pair; size < SAMPLED_A_FRAME && et_take_pair(&a, &b, &pair);) {
        size_t taken = ET_MIN(pair.a.count, SAMPLED_A_FRAME - size);
        memcpy(a_losses + size, et_losses(&pair.a), taken * sizeof(double));
        memcpy(b_losses + size, et_losses(&pair.b), taken * sizeof(double));
        size += taken;
    }
    if (size > 1)
        add_sample(agreement, frame, a_losses, b_losses, size);
    return 0;
}

et_next_step et_merge_agreement(void *self, et_work *work, et_error *error)
{
    (void)error;
    et_agreement *whole = &((et_agreeing *)self)->agreement, *part = work->partial;
    whole->shared += part->shared;
    whole->compared += part->compared;
    whole->mismatched += part->mismatched;
    whole->freedom += part->freedom;
    whole->a_squares += part->a_squares;
    whole->b_squares += part->b_squares;
    whole->products += part->products;
    whole->sampled += part->sampled;
    whole->difference += part->difference;
    whole->judged += part->judged;
    whole->alike += part->alike;
    whole->strange += part->strange;
    if (!whole->pos) {
        whole->pos = part->pos;
        memcpy(whole->doc, part->doc, sizeof whole->doc);
    }
    *part = (et_agreement){0};
    return ET_GO_ON;
}

double et_loss_correlation(const et_agreement *agreement)
{
    double least = 1e-9 * agreement->freedom;
    bool varies = agreement->a_squares > least && agreement->b_squares > least;
    return varies ? agreement->products / sqrt(agreement->a_squares * agreement->b_squares) : NAN;
}

static et_likeness judge_losses(const et_agreement *seen)
{
    double correlation = et_loss_correlation(seen), margin = 2.5 / sqrt(seen->freedom);
    double notable = NOTABLE_SHARE * seen->judged;
    if (seen->strange >= fmax(2, notable) && seen->alike >= fmax(1, notable))
        return ET_TEXTS_DIFFER; /* in part */
    if (correlation - margin > LEAST_CORRELATION)
        return ET_TEXTS_AGREE;
    bool has_broken = seen->alike && is_far(seen->difference / seen->sampled,
                                            seen->a_squares + seen->b_squares, seen->freedom);
    return correlation + margin < LEAST_CORRELATION && !has_broken ? ET_TEXTS_DIFFER : ET_TEXTS_UNCLEAR;
}

et_likeness et_judge_agreement(const et_agreeing *self)
{
    const et_agreement *agreement = &self->agreement;
    if (!agreement->compared)
        return judge_losses(agreement);
    if (!agreement->mismatched)
        return ET_TEXTS_AGREE;
    /* Tools spell the same token's text in different ways, so there the losses may yet show one text. */
    bool has_text = self->base.runs[0].dump->info.has_token_text;
    return has_text && judge_losses(agreement) == ET_TEXTS_AGREE ? ET_TEXTS_AGREE : ET_TEXTS_DIFFER;
}
