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

enum { HALF = 32, MOST_DIGIT_BITS = 9 };

void et_record_order_free(et_record_order *order)
{
    free(order->sorted.at);
    free(order->spare.at);
}

static int bit_length(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* One round of a radix sort. */
static void sort_by_digit(et_record_order *order, int shift, int bits)
{
    const uint64_t *from = order->sorted.at;
    uint64_t *to = order->spare.at, mask = (1U << bits) - 1;
    size_t count = order->spare.count = order->sorted.count;
    uint32_t next[(1 << MOST_DIGIT_BITS) + 1];
    memset(next, 0, (mask + 2) * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[(from[i] >> shift & mask) + 1]++;
    for (size_t digit = 1; digit <= mask; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[from[i] >> shift & mask]++] = from[i];
    *order = (et_record_order){.sorted = order->spare, .spare = order->sorted};
}

/* Sorts by the low pos_bits of the position, under the low doc_bits of the document. They fit half an item.
 */
static void sort_by_bits(const et_bytes *records, et_record_order *order, int doc_bits, int pos_bits)
{
    uint64_t pos_mask = (UINT64_C(1) << pos_bits) - 1;
    for (size_t i = 0; i < order->sorted.count; i++) {
        uint64_t key = et_record_key(et_sorted_record(records, order, i));
        uint64_t short_key = key >> HALF << pos_bits | (key & pos_mask);
        order->sorted.at[i] = short_key << HALF | (uint32_t)order->sorted.at[i];
    }
    int end = doc_bits + pos_bits, rounds = (end + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS;
    for (int done = 0; rounds; rounds--) {
        int bits = (end - done) / rounds;
        sort_by_digit(order, HALF + done, bits);
        done += bits;
    }
}

bool et_sort_records(const et_record_layout *layout, const et_bytes *records, et_record_order *order)
{
    size_t most = records->count / (sizeof(et_record_head) + layout->score_size), count = 0;
    if (!et_reserve(&order->sorted, most) || !et_reserve(&order->spare, most))
        return false;
    uint64_t previous = most ? et_record_key(records->at) : 0, differing = 0;
    bool is_sorted = true;
    for (const char *record = records->at, *end = most ? record + records->count : record; record < end;) {
        uint64_t key = et_record_key(record);
        is_sorted &= key >= previous;
        differing |= key ^ previous;
        previous = key;
        order->sorted.at[count++] = (uint64_t)(record - records->at);
        record += et_record_size(layout, record, SIZE_MAX);
    }
    order->sorted.count = count;
    if (is_sorted)
        return true;
    /* Only the bits in which keys differ need sorting, and they are usually few. */
    int doc_bits = bit_length(differing >> HALF), pos_bits = bit_length((uint32_t)differing);
    if (doc_bits + pos_bits <= HALF) {
        sort_by_bits(records, order, doc_bits, pos_bits);
    } else {
        sort_by_bits(records, order, 0, pos_bits);
        sort_by_bits(records, order, doc_bits, 0);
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
        if (!unpack_record(layout, et_sorted_record(records, order, i), batch, entries))
            return false;
    return true;
}
