#include "scores/values.h"

#include "base/kernels.h"
#include "base/text.h"
#include "scores/sentinels.h"

#include <math.h>

/* In the file's own unit. */
#define SENTINEL_LIMIT 9999.0
#define WRONG_SIGN_LIMIT                                                                                     \
    100.0 /* from here on, the value is more likely a sentinel than a column of the other sign */
/* Rounding can push a log-probability a little above 0. */
#define ROUNDING_NATS 1e-3

#define SKIP_REMEDY "score again, in float32, or drop such tokens with invalid=skip"

typedef struct sorter {
    et_batch *batch;
    const et_sentinels *sentinels;
    double unit; /* in nats */
    et_strip_kind kind_of_zero;
} sorter;

static et_strip_kind kind_of(const sorter *self, double loss)
{
    if (isnan(loss))
        return ET_STRIP_NULL;
    if (loss == 0)
        return self->kind_of_zero;
    if (loss >= SENTINEL_LIMIT * self->unit || loss <= -WRONG_SIGN_LIMIT * self->unit)
        return ET_STRIP_INVALID;
    for (size_t i = 0; i < self->sentinels->count; i++)
        if (loss == self->sentinels->at[i])
            return ET_STRIP_INVALID;
    return loss < -ROUNDING_NATS ? ET_STRIP_WRONG_SIGN : ET_STRIP_SCORES;
}

/* How many of the first cells are of this kind. The unusual ones among them are noted in the batch. */
static uint32_t take_alike(const sorter *self, const double *loss, uint32_t count, et_strip_kind kind)
{
    double limit = et_ordinary_limit(self->batch);
    uint32_t cell = 0;
    while (kind == ET_STRIP_NULL && cell < count && isnan(loss[cell])) /* rows are padded with these */
        cell++;
    while (cell < count && kind_of(self, loss[cell]) == kind) {
        if (loss[cell] > 0 && loss[cell] < limit) {
            cell += (uint32_t)et_count_ordinary(loss + cell, count - cell, limit);
            continue;
        }
        self->batch->has_zeros |= loss[cell] == 0;
        if (kind == ET_STRIP_SCORES && loss[cell] >= limit)
            et_count_far_loss(&self->batch->far, loss[cell], self->unit);
        cell++;
    }
    return cell;
}

/* Appends the parts of a strip to the batch's strips. */
static bool split_strip(const sorter *self, et_strip strip)
{
    et_batch *batch = self->batch;
    bool has_unusual = et_may_be_unusual(batch, strip.first, strip.count) && !(strip.flags & ET_MORE_ROWS);
    if (!strip.count || !has_unusual || et_is_unscored(&strip))
        return et_push(&batch->strips, strip);
    const double *loss = batch->loss.at + strip.first;
    for (uint32_t first = 0, end; first < strip.count; first = end) {
        et_strip_kind kind = kind_of(self, loss[first]);
        end = first + take_alike(self, loss + first, strip.count - first, kind);
        et_strip part = et_strip_part(strip, first, end);
        part.kind = (uint8_t)kind;
        if (!et_push(&batch->strips, part))
            return false;
    }
    return true;
}

bool et_sort_out_values(et_batch *batch, const et_keys *keys, const et_sentinels *sentinels)
{
    size_t whole = batch->strips.count;
    if (!batch->unusual_end || !whole)
        return true;
    sorter self = {batch, sentinels, fabs(batch->scale),
                   keys->zeros == ET_ZEROS_PADDING ? ET_STRIP_ZEROS : ET_STRIP_SCORES};
    for (size_t i = 0; i < whole; i++)
        if (!split_strip(&self, batch->strips.at[i]))
            return false;
    batch->strips.count -= whole;
    memmove(batch->strips.at, batch->strips.at + whole, batch->strips.count * sizeof(et_strip));
    return true;
}

int et_refuse_value(const et_batch *batch, const et_strip *strip, int64_t pos, et_error *error)
{
    double value = batch->loss.at[strip->first] / batch->scale;
    char where[48] = "";
    if (!strip->row_step)
        et_format_into(where, sizeof where, " at position %lld", (long long)pos);
    if (strip->kind == ET_STRIP_WRONG_SIGN) {
        bool is_loss = batch->scale > 0;
        et_fail(error, "%g%s has the wrong sign for a %s", value, where,
                is_loss ? "loss" : "log-probability");
        return et_remedy(error, "if the values are %s, say so with the key %s",
                         is_loss ? "log-probabilities" : "losses", is_loss ? "logprob" : "nll");
    }
    et_fail(error, "the value %g%s is %s", value, where,
            isinf(value) ? "not finite" : "a sentinel, not a score");
    bool may_be_real = batch->loss.at[strip->first] > 0 && fabs(value) < SENTINEL_LIMIT;
    return et_remedy(error, SKIP_REMEDY "%s", may_be_real ? "; invalid=keep takes it if it is real" : "");
}

int et_refuse_null(int64_t pos, et_error *error)
{
    et_fail(error, "the score at position %lld is NaN or empty, which only a document's first may be",
            (long long)pos);
    return et_remedy(error, SKIP_REMEDY);
}
