#include "scan/unpack.h"

static uint16_t step_of(const et_record_head *head)
{
    return head->flags & ET_RECORD_STEPS ? 1 : 0;
}

/* Lengthens an entry by a record that continues it. One score alone fits either step of the context. */
static bool extend_entry(et_entry *entry, const et_record_head *head)
{
    et_segment *segment = &entry->segment;
    if (entry->doc != head->doc || et_segment_end(segment) != head->pos || segment->domain != head->domain)
        return false;
    uint16_t step = segment->count > 1 ? segment->step : head->context == segment->context + 1;
    if (head->context != segment->context + segment->count * step ||
        (head->count > 1 && step_of(head) != step))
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
                                  head->domain, step_of(head)},
                      .doc = head->doc,
                      .label = ET_NO_LABEL};
    if (last && last->doc == head->doc)
        entry.label = last->label;
    else if (head->flags & ET_RECORD_HAS_ID && !et_batch_add_label(batch, id, strlen(id), &entry.label))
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
    et_record_head head = et_get_head(record);
    const char *in = record + et_head_size(record) + (head.flags & ET_RECORD_HAS_TEXT ? sizeof(uint32_t) : 0);
    const char *texts = in + head.count * layout->score_size;
    if (!add_entry(entries, batch, &head, texts))
        return false;
    texts += head.flags & ET_RECORD_HAS_ID ? strlen(texts) + 1 : 0;

    memcpy(batch->loss.at + batch->loss.count, in, head.count * sizeof(double));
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

/* Appends the fields of so many records of one score, from first on in the order. */
static void unpack_columns(const et_record_layout *layout, const et_bytes *records,
                           const et_record_order *order, size_t first, size_t count, et_batch *batch)
{
    size_t offset = sizeof(double);
    ET_FOR_EACH_FIELD (field, layout) {
        et_bytes *column = &batch->carried[field];
        size_t size = et_carried_size(field);
        char *items = column->at + column->count;
        for (size_t i = 0; i < count; i++) {
            const char *record = et_sorted_record(records, order, first + i);
            et_copy_item(items + i * size, record + et_head_size(record) + offset, size);
        }
        column->count += count * size;
        offset += size;
    }
}

/* Sorted, the rows of a shuffled table mostly just go on from one another. This lengthens a segment by the
 * records from first on that do so, and returns how many there are. */
static size_t unpack_followers(et_bytes records, et_record_order order, size_t first, et_entry *entry,
                               et_batch *batch)
{
    et_segment segment = entry->segment;
    if (segment.count == 1) /* its step is not settled */
        return 0;
    uint64_t key = (uint64_t)entry->doc << 32 | (uint64_t)et_segment_end(&segment);
    uint32_t context = segment.context + segment.count * segment.step;
    double *losses = batch->loss.at + batch->loss.count;
    size_t count = 0;
    for (; first + count < order.sorted.count; count++, context += segment.step) {
        const char *record = et_sorted_record(&records, &order, first + count);
        et_record_head head = et_get_head(record);
        if (head.count != 1 || head.flags & ET_RECORD_HAS_TEXT || et_record_key(record) != key + count)
            break;
        if (head.context != context || head.domain != segment.domain)
            break;
        memcpy(&losses[count], record + et_head_size(record), sizeof(double));
    }
    entry->segment.count += (uint32_t)count;
    batch->loss.count += count;
    return count;
}

bool et_unpack_records(const et_record_layout *layout, const et_bytes *records, const et_record_order *order,
                       et_batch *batch, et_entries *entries)
{
    size_t most_scores = (records->count - order->sorted.count * ET_SHORT_HEAD_SIZE) / layout->score_size;
    et_batch_reset(batch, 1, layout->fields);
    entries->count = 0;
    if (!et_reserve(&batch->loss, most_scores))
        return false;
    ET_FOR_EACH_FIELD (field, layout)
        if (!et_reserve(&batch->carried[field], most_scores * et_carried_size(field)))
            return false;
    for (size_t next = 0; next < order->sorted.count;) {
        if (!unpack_record(layout, et_sorted_record(records, order, next++), batch, entries))
            return false;
        size_t followers = unpack_followers(*records, *order, next, &entries->at[entries->count - 1], batch);
        unpack_columns(layout, records, order, next, followers, batch);
        next += followers;
    }
    return true;
}
