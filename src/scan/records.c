#include "scan/records.h"

#include "base/text.h"
#include "scores/loose_scores.h"

#include <math.h>
#include <stdlib.h>

et_record_layout et_layout_records(et_field_set fields)
{
    et_record_layout layout = {fields & et_carried_fields(), sizeof(double), false};
    ET_FOR_EACH_FIELD (field, &layout) {
        layout.score_size += et_carried_size(field);
        layout.has_texts |= et_fields[field].type == ET_HOLDS_TEXT;
    }
    return layout;
}

static const void *none_of(et_field field)
{
    static const double no_real = NAN;
    static const uint32_t no_whole = ET_MISSING;
    return et_fields[field].type == ET_HOLDS_REAL ? (const void *)&no_real : (const void *)&no_whole;
}

static void pack_items(const et_segment *segment, et_field field, char *out)
{
    const void *items = et_segment_column(segment, field);
    size_t size = et_carried_size(field);
    if (items) {
        memcpy(out, items, segment->count * size);
        return;
    }
    for (size_t i = 0; i < segment->count; i++)
        memcpy(out + i * size, none_of(field), size);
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

static inline et_record_head head_of(uint32_t doc, const et_segment *segment)
{
    return (et_record_head){.doc = doc,
                            .pos = (uint32_t)segment->pos,
                            .context = segment->context,
                            .domain = segment->domain,
                            .count = segment->count,
                            .flags = segment->step ? ET_RECORD_STEPS : 0};
}

ET_ALWAYS_INLINE bool pack_record(const et_record_layout *layout, uint32_t doc, const char *id,
                                  const et_segment *segment, et_bytes *records)
{
    et_record_head head = head_of(doc, segment);
    bool has_text = id || layout->has_texts;
    head.flags |= (has_text ? ET_RECORD_HAS_TEXT : 0) | (id ? ET_RECORD_HAS_ID : 0);
    uint32_t text_size;
    size_t start = records->count;
    if (!et_reserve(records,
                    start + ET_LONG_HEAD_SIZE + sizeof text_size + segment->count * layout->score_size))
        return false;
    char *out = records->at + start;
    out += et_put_head(out, head) + (has_text ? sizeof text_size : 0);
    memcpy(out, et_losses(segment), segment->count * sizeof(double));
    out += segment->count * sizeof(double);
    ET_FOR_EACH_FIELD (field, layout) {
        pack_items(segment, field, out);
        out += segment->count * et_carried_size(field);
    }
    size_t texts_start = records->count = (size_t)(out - records->at);
    if (!has_text)
        return true;
    if ((id && !append_text(records, id)) || !pack_texts(layout, segment, records))
        return false;
    text_size = (uint32_t)(records->count - texts_start);
    memcpy(records->at + start + ET_LONG_HEAD_SIZE, &text_size, sizeof text_size);
    return true;
}

enum { DIGITS_SIZE = 24 };

static inline bool is_own_key(const et_label *id, const uint64_t *keys, uint32_t doc)
{
    return id->text == ET_NO_LABEL && id->key == keys[doc];
}

/* The id to be written with a document's records, or NULL if the catalog's key says it all. */
static const char *find_id(const et_catalog *catalog, const et_batch *batch, const et_label *label,
                           uint32_t doc, char digits[DIGITS_SIZE])
{
    if (!label || is_own_key(label, catalog->docs.keys.at, doc))
        return NULL;
    if (label->text != ET_NO_LABEL)
        return batch->text.at + label->text;
    et_format_into(digits, DIGITS_SIZE, "%lld", (long long)label->key);
    return digits;
}

bool et_pack_records(const et_record_layout *layout, const et_catalog *catalog, const et_entry *entry,
                     et_bytes *records)
{
    char digits[DIGITS_SIZE];
    const et_segment *segment = &entry->segment;
    const et_label *label = entry->label == ET_NO_LABEL ? NULL : &segment->batch->labels.at[entry->label];
    const char *id = find_id(catalog, segment->batch, label, entry->doc, digits);
    for (int64_t pos = segment->pos, end; pos < et_segment_end(segment); pos = end) {
        end = ET_MIN(et_segment_end(segment), pos + ET_RECORD_LENGTH - (pos - 1) % ET_RECORD_LENGTH);
        et_segment part = et_segment_part(segment, pos, end);
        if (!pack_record(layout, entry->doc, id, &part, records))
            return false;
    }
    return records->count <= UINT32_MAX; /* as far as an order's offsets reach */
}

/* Puts a short head and a loss every so many bytes. False if some score needs a long head. */
static bool put_short_records(const uint64_t *keys, et_loose_scores scores, size_t size, char *out)
{
    const double *losses = scores.batch->loss.at + scores.cell;
    for (uint32_t i = 0; i < scores.count; i++, out += size) {
        et_loose_place place = scores.places[i];
        uint32_t doc = scores.docs[i];
        if (!et_fits_short_head(doc, place.pos, place.context) ||
            (scores.ids && !is_own_key(&scores.ids[i], keys, doc)))
            return false;
        uint64_t head = et_short_head(doc, place.pos, place.context, place.step);
        memcpy(out, &head, sizeof head);
        memcpy(out + sizeof head, &losses[i], sizeof *losses);
    }
    return true;
}

/* Records with short heads all have one size, and so can be filled a column at a time. False if the scores do
 * not suit that. There must be room. */
static bool pack_columns(const et_record_layout *layout, const et_catalog *catalog, et_loose_scores scores,
                         et_bytes *records)
{
    size_t size = et_least_record_size(layout);
    char *out = records->at + records->count;
    if (layout->has_texts || scores.domains || !put_short_records(catalog->docs.keys.at, scores, size, out))
        return false;
    records->count += scores.count * size;
    out += ET_SHORT_HEAD_SIZE + sizeof(double);
    ET_FOR_EACH_FIELD (field, layout) {
        const char *items = et_batch_column(scores.batch, field, scores.cell);
        size_t item_size = et_carried_size(field);
        for (uint32_t i = 0; i < scores.count; i++)
            et_copy_item(out + i * size, items ? items + i * item_size : none_of(field), item_size);
        out += item_size;
    }
    return true;
}

static bool pack_loose_strip(const et_record_layout *layout, const et_catalog *catalog,
                             et_loose_scores scores, et_bytes *records)
{
    if (!et_reserve(records, records->count + scores.count * et_least_record_size(layout)))
        return false;
    if (pack_columns(layout, catalog, scores, records))
        return true;
    for (uint32_t i = 0; i < scores.count; i++) {
        char digits[DIGITS_SIZE];
        et_segment segment = et_loose_segment(&scores, i);
        const char *id =
            find_id(catalog, scores.batch, scores.ids ? &scores.ids[i] : NULL, scores.docs[i], digits);
        if (!pack_record(layout, scores.docs[i], id, &segment, records))
            return false;
    }
    return true;
}

bool et_pack_loose_scores(const et_record_layout *layout, const et_catalog *catalog,
                          const et_loose_numbers *numbers, et_bytes *records)
{
    const et_batch *batch = numbers->batch;
    for (const et_strip *strip = batch->strips.at; strip < batch->strips.at + batch->strips.count; strip++)
        if (strip->flags & ET_IS_LOOSE &&
            !pack_loose_strip(layout, catalog, et_loose_scores_of(numbers, strip), records))
            return false;
    return records->count <= UINT32_MAX;
}
