#include "scores/batch.h"

#include "base/error.h"
#include "base/kernels.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the file's own unit. Losses are rarely this large, and every sentinel is. */
#define ORDINARY_LIMIT 100.0
#define SENTINEL_LIMIT 9999.0
/* Rounding can push a log-probability a little above 0. */
#define ROUNDING_NATS 1e-3

enum { CHECKED_AT_ONCE = 2048 };

void et_batch_reset(et_batch *batch, double scale, et_field_set fields)
{
    batch->scale = scale;
    batch->fields = fields;
    batch->loss.count = 0;
    for (et_field field = 0; field < ET_FIELDS; field++)
        batch->carried[field].count = 0;
    batch->strips.count = batch->labels.count = batch->text.count = 0;
    batch->row = 0;
    batch->masked = batch->noted = 0;
    batch->unusual_first = batch->unusual_end = 0;
}

#define BYTES(vector) ((vector).capacity * sizeof *(vector).at)

size_t et_batch_size(const et_batch *batch)
{
    size_t size =
        sizeof *batch + BYTES(batch->loss) + BYTES(batch->strips) + BYTES(batch->labels) + BYTES(batch->text);
    for (et_field field = 0; field < ET_FIELDS; field++)
        size += BYTES(batch->carried[field]);
    return size;
}

void et_batch_free(et_batch *batch)
{
    free(batch->loss.at);
    for (et_field field = 0; field < ET_FIELDS; field++)
        free(batch->carried[field].at);
    free(batch->strips.at);
    free(batch->labels.at);
    free(batch->text.at);
    *batch = (et_batch){0};
}

static bool resize_carried(et_batch *batch, size_t cells)
{
    for (et_field field = 0; batch->fields >> field; field++) {
        if (!et_has_field(batch->fields, field) || !et_fields[field].is_carried)
            continue;
        size_t size = cells * et_carried_size(field);
        if (!et_reserve(&batch->carried[field], size))
            return false;
        batch->carried[field].count = size;
    }
    return true;
}

bool et_batch_add_values(et_batch *batch, const void *values, et_type type, size_t count)
{
    size_t cells = batch->loss.count + count;
    if (!count)
        return true;
    if (cells > UINT32_MAX || !et_reserve(&batch->loss, cells) || !resize_carried(batch, cells))
        return false;
    double limit = ORDINARY_LIMIT * fabs(batch->scale);
    for (size_t first = batch->loss.count, size; first < cells; first += size) {
        const char *next = (const char *)values + (first - batch->loss.count) * et_type_size(type);
        size = ET_MIN(cells - first, CHECKED_AT_ONCE);
        if (et_widen(batch->loss.at + first, next, type, size, batch->scale, limit))
            continue;
        batch->unusual_first = batch->unusual_end ? ET_MIN(batch->unusual_first, first) : first;
        batch->unusual_end = ET_MAX(batch->unusual_end, first + size);
    }
    batch->loss.count = cells;
    return true;
}

/* Most stretches are one row or very many, so after a few rows these go on with a vector loop. */
enum { FEW_ROWS = 8 };

static size_t same_labels(const uint32_t *labels, size_t first, size_t end)
{
    for (size_t i = first + 1; labels && i < end; i++) {
        if (i - first == FEW_ROWS)
            return first + et_count_equal(labels + first, end - first);
        if (labels[i] != labels[first])
            return i;
    }
    return end;
}

/* Where the numbers from first stop rising by step. */
static size_t steady_numbers(const int64_t *numbers, size_t first, size_t end, uint64_t step)
{
    for (size_t i = first + 1; numbers && i < end; i++) {
        if (i - first == FEW_ROWS)
            return first + et_count_steady(numbers + first, end - first, step);
        if ((uint64_t)numbers[i] - (uint64_t)numbers[i - 1] != step)
            return i;
    }
    return end;
}

static int check_range(et_batch *batch, const char *field, int64_t first, int64_t rise, int64_t most,
                       et_error *error)
{
    if (first >= 0 && first <= most - rise)
        return 0;
    int64_t good = first < 0 || first > most ? 0 : most - first + 1;
    batch->row += (uint32_t)good;
    et_fail(error, "%s is %lld, outside the limits of 0 and %lld", field, (long long)(first + good),
            (long long)most);
    return et_remedy(error, "if that column holds something else, name the right one with %s=", field);
}

int et_batch_add_rows(et_batch *batch, const et_table_rows *rows, et_error *error)
{
    size_t labels_end = 0, pos_end = 0;
    for (size_t i = 0, end; i < rows->count; i = end) {
        if (i == labels_end)
            labels_end = same_labels(rows->doc, i, rows->count);
        if (i == pos_end)
            pos_end = same_labels(rows->group, i, steady_numbers(rows->pos, i, labels_end, 1));
        const int64_t *context = rows->context;
        bool step = !context || i + 1 == pos_end || context[i + 1] != context[i];
        /* Context 0 marks an unscored token, and a run that has no context. */
        end = context && context[i] == 0 ? i + 1 : steady_numbers(context, i, pos_end, step);
        int64_t rise = (int64_t)(end - i - 1);
        if ((rows->pos && check_range(batch, "pos", rows->pos[i], rise, ET_MOST_POS, error)) ||
            (context && check_range(batch, "context", context[i], step ? rise : 0, ET_MOST_CONTEXT, error)))
            return -1;
        et_strip run = {.pos = rows->pos ? rows->pos[i] : ET_POS_NEXT,
                        .context = context ? (uint32_t)context[i] : 0,
                        .first = (uint32_t)(batch->loss.count - rows->count + i),
                        .count = (uint32_t)(end - i),
                        .doc = rows->doc ? rows->doc[i] : ET_NO_LABEL,
                        .group = rows->group ? rows->group[i] : ET_NO_LABEL,
                        .step = step,
                        .row_step = 1};
        if (!et_batch_add_strip(batch, run))
            return et_fail_memory(error);
        batch->row += run.count;
    }
    return 0;
}

bool et_batch_add_text(et_batch *batch, const char *text, size_t length, uint32_t *offset)
{
    size_t size = batch->text.count + length + 1;
    if (size >= ET_NO_LABEL || !et_reserve(&batch->text, size))
        return false;
    *offset = (uint32_t)batch->text.count;
    if (length)
        memcpy(batch->text.at + *offset, text, length);
    batch->text.at[size - 1] = '\0';
    batch->text.count = size;
    return true;
}

static bool add_label(et_batch *batch, et_label added, uint32_t *label)
{
    *label = (uint32_t)batch->labels.count;
    return et_push(&batch->labels, added);
}

/* "007" and "7" are different names. */
static bool is_plain_integer(const char *text, size_t length, int64_t *number)
{
    return et_parse_integer(text, length, number) && (length == 1 || text[text[0] == '-'] != '0');
}

bool et_batch_add_number_label(et_batch *batch, int64_t number, uint32_t *label)
{
    return add_label(batch, (et_label){(uint64_t)number, ET_NO_LABEL}, label);
}

bool et_batch_add_label(et_batch *batch, const char *text, size_t length, uint32_t *label)
{
    int64_t number;
    if (is_plain_integer(text, length, &number))
        return et_batch_add_number_label(batch, number, label);
    et_label added = {.key = et_hash_text(text, length)};
    return et_batch_add_text(batch, text, length, &added.text) && add_label(batch, added, label);
}

bool et_batch_add_fingerprint(et_batch *batch, uint64_t hash, uint32_t *label)
{
    return add_label(batch, (et_label){hash, ET_NO_LABEL}, label);
}

uint32_t et_token_code(const char *text, size_t length)
{
    int64_t id;
    if (is_plain_integer(text, length, &id) && id >= 0 && id < ET_TEXT_TOKEN)
        return (uint32_t)id;
    /* A spreadsheet-safe CSV guards text with an apostrophe, and reading one cannot tell it from a token's
     * own. */
    for (; length > 1 && *text == '\''; length--)
        text++;
    return ET_TEXT_TOKEN | (uint32_t)(et_hash_text(text, length) % (ET_TEXT_TOKEN - 1));
}

typedef enum { SCORED = 0, IS_NULL = ET_STRIP_NULL, INVALID = ET_STRIP_SKIPPED, WRONG_SIGN } verdict;

static verdict judge(double loss, double scale)
{
    double size = fabs(loss), unit = fabs(scale);
    if (isnan(loss))
        return IS_NULL;
    if (size == ORDINARY_LIMIT * unit || size >= SENTINEL_LIMIT * unit)
        return INVALID;
    return loss < -ROUNDING_NATS ? WRONG_SIGN : SCORED;
}

static int refuse_value(et_batch *batch, const et_strip *run, uint32_t cell, et_error *error)
{
    double loss = batch->loss.at[run->first + cell], value = loss / batch->scale;
    char item[32] = "";
    if (!run->row_step)
        et_format_into(item, sizeof item, " (score %u)", cell + 1);
    batch->row = run->row + cell * run->row_step;
    if (judge(loss, batch->scale) == WRONG_SIGN) {
        bool is_loss = batch->scale > 0;
        et_fail(error, "%g%s has the wrong sign for a %s", value, item, is_loss ? "loss" : "log-probability");
        return et_remedy(error, "if the values are %s, say so with the key %s",
                         is_loss ? "log-probabilities" : "losses", is_loss ? "logprob" : "nll");
    }
    if (isinf(value))
        et_fail(error, "the value %g%s is not finite", value, item);
    else
        et_fail(error, "the value %g%s is a sentinel, not a score", value, item);
    return et_remedy(error, "score again, in float32, or drop such tokens with invalid=skip");
}

/* Appends the parts of run to the batch's runs. */
static int split_run(et_batch *batch, et_strip run, const et_keys *keys, et_error *error)
{
    const double *loss = batch->loss.at + run.first;
    double limit = ORDINARY_LIMIT * fabs(batch->scale);
    uint32_t first = 0;
    if (run.flags & ET_STRIP_MASKED || run.first >= batch->unusual_end ||
        run.first + run.count <= batch->unusual_first)
        return et_push(&batch->strips, run) ? 0 : et_fail_memory(error);
    do {
        verdict kind = run.count ? judge(loss[first], batch->scale) : SCORED;
        if (kind == WRONG_SIGN || (kind == INVALID && keys->invalid != ET_INVALID_SKIP))
            return refuse_value(batch, &run, first, error);
        uint32_t end = first;
        if (kind == SCORED)
            end += (uint32_t)et_count_ordinary(loss + first, run.count - first, limit);
        while (end < run.count && judge(loss[end], batch->scale) == kind)
            end++;
        et_strip part = et_strip_part(run, first, end);
        part.flags |= (uint8_t)kind;
        if (!et_push(&batch->strips, part))
            return et_fail_memory(error);
        first = end;
    } while (first < run.count);
    return 0;
}

/* Any such stretch covers one of the cells that are looked at. */
static bool has_zero_stretch(const double *loss, size_t count)
{
    for (size_t cell = ET_ZERO_STRETCH - 1; cell < count; cell += ET_ZERO_STRETCH) {
        size_t first = cell, end = cell;
        while (end < count && end - cell < ET_ZERO_STRETCH && loss[end] == 0)
            end++;
        while (end > cell && first && loss[first - 1] == 0)
            first--;
        if (end - first >= ET_ZERO_STRETCH)
            return true;
    }
    return false;
}

int et_batch_finish(et_batch *batch, const et_keys *keys, et_error *error)
{
    size_t whole = batch->strips.count;
    if (batch->unusual_end && whole) {
        for (size_t i = 0; i < whole; i++)
            if (split_run(batch, batch->strips.at[i], keys, error))
                return -1;
        batch->strips.count -= whole;
        memmove(batch->strips.at, batch->strips.at + whole, batch->strips.count * sizeof(et_strip));
    }
    for (size_t i = 0; i < batch->strips.count; i++) {
        et_strip *run = &batch->strips.at[i];
        run->zeros = 0;
        while (run->zeros < run->count && batch->loss.at[run->first + run->count - run->zeros - 1] == 0)
            run->zeros++;
        run->has_zero_stretch = run->count > ET_ZERO_STRETCH &&
                                has_zero_stretch(batch->loss.at + run->first, run->count - run->zeros);
        run->begins_with_zero = run->count && batch->loss.at[run->first] == 0;
    }
    return 0;
}
