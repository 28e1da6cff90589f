#include "scores/carried.h"

#include "base/kernels.h"
#include "base/system.h"

#include <math.h>

/* One field of some cells. */
typedef struct transfer {
    et_cells *cells;
    et_batch *batch;
    et_field field;
    const et_items *items; /* NULL if the chunk lacks the field */
    et_cell_range range;
    size_t item; /* of the range's first cell */
    void *out;
} transfer;

#define NARROW(stored_type)                                                                                  \
    for (size_t i = 0; i < count; i++) {                                                                     \
        stored_type stored;                                                                                  \
        memcpy(&stored, bytes + i * sizeof stored, sizeof stored);                                           \
        out[i] = stored < ET_TEXT_TOKEN ? (uint32_t)stored : ET_MISSING;                                     \
    }

/* Numbers out of range, such as a label of -100, stand for none. As unsigned, negative ones are large. */
ET_VECTORISED
static void narrow(uint32_t *restrict out, const char *restrict bytes, size_t size, size_t count)
{
    if (size == sizeof(uint32_t)) {
        NARROW(uint32_t)
    } else {
        NARROW(uint64_t)
    }
}

/* wholes is filled only if the items are not integers of 32 or 64 bits. */
static void carry_wholes(const transfer *part, int64_t wholes[ET_RANGE_CELLS])
{
    const et_items *items = part->items;
    size_t size = et_type_size(items->type);
    if (items->type != ET_STRING && !et_is_float(items->type) && size >= sizeof(uint32_t)) {
        narrow(part->out, (const char *)items->at + part->item * size, size, part->range.count);
        return;
    }
    et_items_wholes(items, part->item, part->range.count, wholes);
    narrow(part->out, (const char *)wholes, sizeof *wholes, part->range.count);
}

/* What a cell holds does not matter if it is not a score. */
static int refuse_if_scored(const transfer *part, size_t i, const char *expected, et_error *error)
{
    size_t cell = part->range.first + i;
    if (!et_cell_is_scored(part->cells, cell))
        return 0;
    return et_refuse_item(part->cells, part->field, part->range.list, cell, expected, error);
}

/* A token that is part of a character decodes as U+FFFD, whose three bytes are then counted for it. */
static void count_replaced(const transfer *part)
{
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    const et_items *tokens = et_field_items(part->cells, ET_FIELD_TOKEN);
    const uint32_t *bytes = part->out;
    for (size_t i = 0; tokens && tokens->type == ET_STRING && i < part->range.count; i++) {
        size_t cell = part->range.first + i;
        et_span text = et_item_text(tokens, et_item_index(tokens, part->range.list, cell));
        if (text.length >= sizeof replacement && bytes[i] == text.length &&
            et_cell_is_scored(part->cells, cell))
            part->batch->replaced +=
                et_find_bytes(text.at, text.length, replacement, sizeof replacement) != NULL;
    }
}

static int carry_counts(const transfer *part, et_error *error)
{
    int64_t wholes[ET_RANGE_CELLS];
    carry_wholes(part, wholes);
    if (part->field == ET_FIELD_BYTES)
        count_replaced(part);
    for (size_t i = 0; part->items->type == ET_STRING && i < part->range.count; i++)
        if (wholes[i] == ET_NOT_WHOLE && refuse_if_scored(part, i, "a whole number", error))
            return -1;
    return 0;
}

static int carry_reals(const transfer *part, et_error *error)
{
    const et_items *items = part->items;
    double *out = part->out;
    if (items->type != ET_STRING) {
        et_widen(out, (const char *)items->at + part->item * et_type_size(items->type), items->type,
                 part->range.count, 1, INFINITY);
        return 0;
    }
    for (size_t i = 0; i < part->range.count; i++)
        if (!et_item_real(items, part->item + i, &out[i]) && refuse_if_scored(part, i, "a number", error))
            return -1;
    return 0;
}

/* Among ids, 7.0 is 7 and NA is none. Among tokens that are text, each is itself. */
static void carry_tokens(const transfer *part)
{
    uint32_t *out = part->out;
    bool are_text = part->items->type == ET_STRING && part->cells->info->has_token_text;
    int64_t ids[ET_RANGE_CELLS];
    if (!are_text)
        carry_wholes(part, ids);
    for (size_t i = 0; part->items->type == ET_STRING && i < part->range.count; i++) {
        et_span text = et_item_text(part->items, part->item + i);
        if (are_text || ids[i] == ET_NOT_WHOLE || ids[i] >= ET_TEXT_TOKEN)
            out[i] = text.length ? et_token_code(text.at, text.length) : ET_MISSING;
    }
}

static int carry_texts(const transfer *part, et_error *error)
{
    uint32_t *out = part->out;
    for (size_t i = 0; i < part->range.count; i++) {
        out[i] = ET_MISSING;
        if (part->items->type != ET_STRING)
            continue;
        et_span text = et_item_text(part->items, part->item + i);
        if (text.at && !et_batch_add_text(part->batch, text.at, text.length, &out[i]))
            return et_fail_memory(error);
    }
    return 0;
}

static int carry_range(const transfer *part, et_error *error)
{
    et_field_type type = et_fields[part->field].type;
    if (!part->items && type == ET_HOLDS_REAL)
        et_fill(part->out, NAN, part->range.count);
    else if (!part->items)
        memset(part->out, 0xff, part->range.count * sizeof(uint32_t)); /* ET_MISSING */
    else if (type == ET_HOLDS_TOKEN)
        carry_tokens(part);
    else if (type == ET_HOLDS_TEXT)
        return carry_texts(part, error);
    else
        return type == ET_HOLDS_REAL ? carry_reals(part, error) : carry_counts(part, error);
    return 0;
}

static et_field slot_of(const et_cells *cells, et_field field)
{
    if (field == cells->info->rules.leading_measure)
        return ET_FIELD_NLL;
    return field == ET_FIELD_TOKEN_TEXT ? ET_FIELD_TOKEN : field;
}

int et_carry_fields(et_cells *cells, et_batch *batch, et_error *error)
{
    size_t first_cell = batch->loss.count - cells->chunk->cell_count;
    for (et_field field = 0; batch->fields >> field; field++) {
        if (!et_has_field(batch->fields, field) || !et_fields[field].is_carried)
            continue;
        const et_items *items = et_field_items(cells, slot_of(cells, field));
        for (transfer part = {cells, batch, field, .items = items};
             et_next_range(cells->chunk, &part.range);) {
            part.item = items ? et_item_index(items, part.range.list, part.range.first) : 0;
            part.out = et_batch_column(batch, field, first_cell + part.range.first);
            if (carry_range(&part, error))
                return -1;
        }
    }
    return 0;
}
