#include "scores/values.h"

#include "base/kernels.h"
#include "base/text.h"

#include <math.h>

/* In the file's own unit. */
#define SENTINEL_LIMIT 9999.0
/* Rounding can push a log-probability a little above 0. */
#define ROUNDING_NATS 1e-3

#define SKIP_REMEDY "score again, in float32, or drop such tokens with invalid=skip"

static et_strip_kind kind_of(double loss, double scale)
{
    double size = fabs(loss), unit = fabs(scale);
    if (isnan(loss))
        return ET_STRIP_NULL;
    if (size == ET_ORDINARY_LIMIT * unit || size >= SENTINEL_LIMIT * unit)
        return ET_STRIP_INVALID;
    return loss < -ROUNDING_NATS ? ET_STRIP_WRONG_SIGN : ET_STRIP_SCORES;
}

/* Appends the parts of a strip to the batch's strips. */
static bool split_strip(et_batch *batch, et_strip strip)
{
    bool has_unusual = strip.first < batch->unusual_end && strip.first + strip.count > batch->unusual_first;
    if (!strip.count || !has_unusual || et_is_unscored(&strip))
        return et_push(&batch->strips, strip);
    const double *loss = batch->loss.at + strip.first;
    double limit = ET_ORDINARY_LIMIT * fabs(batch->scale);
    for (uint32_t first = 0, end; first < strip.count; first = end) {
        et_strip_kind kind = kind_of(loss[first], batch->scale);
        end = first;
        if (kind == ET_STRIP_SCORES)
            end += (uint32_t)et_count_ordinary(loss + first, strip.count - first, limit);
        while (end < strip.count && kind_of(loss[end], batch->scale) == kind)
            end++;
        et_strip part = et_strip_part(strip, first, end);
        part.kind = (uint8_t)kind;
        if (!et_push(&batch->strips, part))
            return false;
    }
    return true;
}

bool et_sort_out_values(et_batch *batch)
{
    size_t whole = batch->strips.count;
    if (!batch->unusual_end || !whole)
        return true;
    for (size_t i = 0; i < whole; i++)
        if (!split_strip(batch, batch->strips.at[i]))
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
    return et_remedy(error, SKIP_REMEDY);
}

int et_refuse_null(int64_t pos, et_error *error)
{
    et_fail(error, "the score at position %lld is NaN or empty, which only a document's first may be",
            (long long)pos);
    return et_remedy(error, SKIP_REMEDY);
}
