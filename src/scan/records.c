#include "scan/records.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* Runs the statement that follows for each field of a layout. */
#define ET_FOR_EACH_FIELD(field, layout)                                                                     \
    for (et_field field = 0; (layout)->fields >> (field); (field)++)                                         \
        if (et_has_field((layout)->fields, field))

et_record_layout et_layout_records(et_field_set fields)
{
    et_record_layout layout = {fields & et_carried_fields(), sizeof(double), false};
    ET_FOR_EACH_FIELD (field, &layout) {
        layout.score_size += et_carried_size(field);
        layout.has_texts |= et_fields[field].type == ET_HOLDS_TEXT;
    }
    return layout;
}

/* Shuffled rows make records of one score, and a copy of a known size needs no call. */
static inline void copy_losses(void *to, const void *from, size_t count)
{
    if (count == 1)
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, count * sizeof(double));
}

/* Packing */

static void pack_items(const et_segment *segment, et_field field, char *out)
{
    const void *items = et_segment_column(segment, field);
    size_t size = et_carried_size(field);
    if (items) {
        memcpy(out, items, segment->count * size);
        return;
    }
    const void *none = et_fields[field].type == ET_HOLDS_REAL ? (const void *)&(double){NAN}
                                                              : (const void *)&(uint32_t){ET_MISSING};
    for (size_t i = 0; i < segment->count; i++)
        memcpy(out + i * size, none, size);
}

static bool append_text(et_bytes *records, const char *text)
{
    size_t size = strlen(text) + 1;
    if (!et_reserve(records, records->count + size))
        return false;
    memcpy(records->at + records->count, text, size);
    records->count += size;
    return true;
}

/* The packed items of a field of text say only which scores have one. The texts follow in their order. */
static bool pack_texts(const et_record_layout *layout, const et_segment *segment, et_bytes *records)
{
    ET_FOR_EACH_FIELD (field, layout) {
        const uint32_t *offsets = et_segment_column(segment, field);
        if (!offsets || et_fields[field].type != ET_HOLDS_TEXT)
            continue;
        for (size_t i = 0; i < segment->count; i++)
            if (offsets[i] != ET_MISSING && !append_text(records, segment->batch->text.at + offsets[i]))
                return false;
    }
    return true;
}

static inline bool pack_record(const et_record_layout *layout, uint32_t doc, const char *id,
                               const et_segment *segment, et_bytes *records)
{
    et_record_head head = {.doc = doc,
                           .pos = (uint32_t)segment->pos,
                           .context = segment->context,
                           .count = segment->count,
                           .domain = segment->domain,
                           .step = segment->step,
                           .has_id = id != NULL,
                           .has_text = id || layout->has_texts};
    size_t start = records->count, head_size = sizeof head + (head.has_text ? sizeof(uint32_t) : 0);
    size_t texts_start = start + head_size + segment->count * layout->score_size;
    if (!et_reserve(records, texts_start))
        return false;
    records->count = texts_start;
    memcpy(records->at + start, &head, sizeof head);
    char *out = records->at + start + head_size;
    copy_losses(out, et_losses(segment), segment->count);
    out += segment->count * sizeof(double);
    ET_FOR_EACH_FIELD (field, layout) {
        pack_items(segment, field, out);
        out += segment->count * et_carried_size(field);
    }
    if (!head.has_text)
        return true;
    if ((id && !append_text(records, id)) || !pack_texts(layout, segment, records))
        return false;
    uint32_t text_size = (uint32_t)(records->count - texts_start);
    memcpy(records->at + start + sizeof head, &text_size, sizeof text_size);
    return true;
}

enum { DIGITS_SIZE = 24 };

/* The id of an entry's document, or NULL if the catalog's key says it all. */
static const char *find_id(const et_catalog *catalog, const et_entry *entry, char digits[DIGITS_SIZE])
{
    if (entry->label == ET_NO_LABEL)
        return NULL;
    const et_batch *batch = entry->segment.batch;
    const et_label *label = &batch->labels.at[entry->label];
    if (label->text != ET_NO_LABEL)
        return batch->text.at + label->text;
    if (label->key == catalog->docs.keys.at[entry->doc])
        return NULL;
    et_format_into(digits, DIGITS_SIZE, "%lld", (long long)label->key);
    return digits;
}

bool et_pack_records(const et_record_layout *layout, const et_catalog *catalog, const et_entry *entry,
                     et_bytes *records)
{
    char digits[DIGITS_SIZE];
    const char *id = find_id(catalog, entry, digits);
    const et_segment *segment = &entry->segment;
    for (int64_t pos = segment->pos, end; pos < et_segment_end(segment); pos = end) {
        end = ET_MIN(et_segment_end(segment), pos + ET_RECORD_LENGTH - (pos - 1) % ET_RECORD_LENGTH);
        et_segment part = et_segment_part(segment, pos, end);
        if (!pack_record(layout, entry->doc, id, &part, records))
            return false;
    }
    return records->count <= UINT32_MAX; /* as far as an order's offsets reach */
}

/* Sorting */

typedef struct et_record_index record_index;

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

void et_record_order_free(et_record_order *order)
{
    free(order->sorted.at);
    free(order->spare.at);
}

/* One round of a radix sort. */
static void sort_by_digit(et_record_order *order, size_t word, int shift)
{
    const record_index *from = order->sorted.at;
    size_t count = order->sorted.count;
    uint32_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key[word] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        order->spare.at[next[(from[i].key[word] >> shift) % DIGITS]++] = from[i];
    order->spare.count = count;
    *order = (et_record_order){.sorted = order->spare, .spare = order->sorted};
}

bool et_sort_records(const et_record_layout *layout, const et_bytes *records, et_record_order *order)
{
    uint64_t previous = 0, differing = 0;
    bool is_sorted = true;
    order->sorted.count = 0;
    for (size_t offset = 0; offset < records->count;) {
        uint64_t key = et_record_key(records->at + offset);
        if (!et_push(&order->sorted, (record_index){{(uint32_t)key, key >> 32}, (uint32_t)offset}))
            return false;
        is_sorted &= key >= previous;
        differing |= offset ? key ^ previous : 0;
        previous = key;
        offset += et_record_size(layout, records->at + offset, SIZE_MAX);
    }
    if (is_sorted)
        return true;
    if (!et_reserve(&order->spare, order->sorted.count))
        return false;
    /* Only the bits in which keys differ need sorting, and they are usually few. */
    for (size_t word = 0; word < 2; word++)
        for (uint32_t bits = (uint32_t)(differing >> 32 * word); bits;) {
            int shift = __builtin_ctz(bits);
            sort_by_digit(order, word, shift);
            bits &= ~((uint32_t)(DIGITS - 1) << shift);
        }
    return true;
}

/* Unpacking */

/* Lengthens an entry by a record that continues it. One score alone fits either step of the context. */
static bool extend_entry(et_entry *entry, const et_record_head *head)
{
    et_segment *segment = &entry->segment;
    if (entry->doc != head->doc || et_segment_end(segment) != head->pos || segment->domain != head->domain)
        return false;
    uint16_t step = segment->count > 1 ? segment->step : head->context == segment->context + 1;
    if (head->context != segment->context + segment->count * step || (head->count > 1 && head->step != step))
        return false;
    segment->step = step;
    segment->count += head->count;
    return true;
}

static bool add_entry(et_entries *entries, et_batch *batch, const et_record_head *head, const char *id)
{
    et_entry *last = entries->count ? &entries->at[entries->count - 1] : NULL;
    if (last && extend_entry(last, head))
        return true;
    et_entry entry = {.segment = {head->pos, batch, (uint32_t)batch->loss.count, head->count, head->context,
                                  head->domain, head->step},
                      .doc = head->doc,
                      .label = ET_NO_LABEL};
    if (last && last->doc == head->doc)
        entry.label = last->label;
    else if (head->has_id && !et_batch_add_label(batch, id, strlen(id), &entry.label))
        return false;
    return et_push(entries, entry);
}

/* Gives the scores that have a text their own copy of it, and moves texts on. */
static bool unpack_texts(et_batch *batch, uint32_t *offsets, size_t count, const char **texts)
{
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] == ET_MISSING)
            continue;
        size_t length = strlen(*texts);
        if (!et_batch_add_text(batch, *texts, length, &offsets[i]))
            return false;
        *texts += length + 1;
    }
    return true;
}

static bool unpack_record(const et_record_layout *layout, const char *record, et_batch *batch,
                          et_entries *entries)
{
    et_record_head head;
    memcpy(&head, record, sizeof head);
    const char *in = record + sizeof head + (head.has_text ? sizeof(uint32_t) : 0);
    const char *texts = in + head.count * layout->score_size;
    if (!add_entry(entries, batch, &head, texts))
        return false;
    texts += head.has_id ? strlen(texts) + 1 : 0;

    copy_losses(batch->loss.at + batch->loss.count, in, head.count);
    batch->loss.count += head.count;
    in += head.count * sizeof(double);
    ET_FOR_EACH_FIELD (field, layout) {
        et_bytes *column = &batch->carried[field];
        size_t size = head.count * et_carried_size(field);
        void *items = memcpy(column->at + column->count, in, size);
        column->count += size;
        in += size;
        if (et_fields[field].type == ET_HOLDS_TEXT && !unpack_texts(batch, items, head.count, &texts))
            return false;
    }
    return true;
}

bool et_unpack_records(const et_record_layout *layout, const et_bytes *records, const et_record_order *order,
                       et_batch *batch, et_entries *entries)
{
    size_t most_scores = (records->count - order->sorted.count * sizeof(et_record_head)) / layout->score_size;
    et_batch_reset(batch, 1, layout->fields);
    entries->count = 0;
    if (!et_reserve(&batch->loss, most_scores))
        return false;
    ET_FOR_EACH_FIELD (field, layout)
        if (!et_reserve(&batch->carried[field], most_scores * et_carried_size(field)))
            return false;
    for (size_t i = 0; i < order->sorted.count; i++)
        if (!unpack_record(layout, records->at + order->sorted.at[i].offset, batch, entries))
            return false;
    return true;
}
