#include "scores/batch.h"

#include "base/error.h"
#include "base/kernels.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { CHECKED_AT_ONCE = 2048 };

void et_batch_reset(et_batch *batch, double scale, et_field_set fields)
{
    batch->scale = scale;
    batch->fields = fields;
    batch->loss.count = 0;
    for (et_field field = 0; field < ET_FIELDS; field++)
        batch->carried[field].count = 0;
    batch->strips.count = batch->labels.count = batch->text.count = batch->places.count = 0;
    batch->row = 0;
    batch->masked = batch->noted = batch->replaced = 0;
    batch->has_zeros = false;
    batch->zeros = (et_zero_census){0};
    batch->far = (et_far_census){0};
    batch->unusual_first = batch->unusual_end = 0;
}

#define BYTES(vector) ((vector).capacity * sizeof *(vector).at)

size_t et_batch_size(const et_batch *batch)
{
    size_t size = sizeof *batch + BYTES(batch->loss) + BYTES(batch->strips) + BYTES(batch->labels) +
                  BYTES(batch->text) + BYTES(batch->places);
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
    free(batch->places.at);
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
    double limit = et_ordinary_limit(batch);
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

bool et_batch_add_number_label(et_batch *batch, int64_t number, uint32_t *label)
{
    return add_label(batch, (et_label){(uint64_t)number, ET_NO_LABEL}, label);
}

bool et_batch_add_label(et_batch *batch, const char *text, size_t length, uint32_t *label)
{
    int64_t number;
    if (et_is_plain_integer(text, length, &number))
        return et_batch_add_number_label(batch, number, label);
    et_label added = {.key = et_hash_text(text, length)};
    return et_batch_add_text(batch, text, length, &added.text) && add_label(batch, added, label);
}

static bool are_one_name(const et_batch *batch, uint32_t a, uint32_t b)
{
    if (a == ET_NO_LABEL || b == ET_NO_LABEL)
        return a == b;
    return batch->labels.at[a].key == batch->labels.at[b].key;
}

/* A strip of one cell does not show how its context and row step. */
static bool is_joinable(const et_strip *strip)
{
    return strip->kind == ET_STRIP_SCORES && !strip->flags && strip->count > 1 && strip->row_step;
}

void et_batch_join_last_strips(et_batch *batch)
{
    if (batch->strips.count < 2)
        return;
    et_strip *last = &batch->strips.at[batch->strips.count - 1], *before = last - 1;
    if (!is_joinable(before) || !is_joinable(last) || last->step != before->step)
        return;
    et_strip next = et_strip_part(*before, before->count, before->count);
    if (last->first != next.first || last->row != next.row || last->pos != next.pos)
        return;
    if (last->context != next.context || last->context == 1) /* which begins a row that may be padded */
        return;
    if (!are_one_name(batch, before->doc, last->doc) || !are_one_name(batch, before->domain, last->domain))
        return;
    before->count += last->count;
    batch->strips.count--;
}
