/* Records: scores as bytes that stand on their own, so that they can be sorted and kept in a file.
 *
 * A record has the scores of up to ET_RECORD_LENGTH consecutive tokens, with every field that their batch
 * carried. Records lie one after another in a plain array of bytes, and last no longer than the process.
 */
#ifndef ET_SCAN_RECORDS_H
#define ET_SCAN_RECORDS_H

#include "scores/sequence.h"

/* Records end at multiples of this many tokens. Sorting thus turns long windows that overlap into short
 * parts that lie side by side, and a reader need hold only this many tokens of each. */
enum { ET_RECORD_LENGTH = 64 };

/* After it come the size of its texts if it has any, its losses, the items of each field, and the texts. */
typedef struct et_record_head {
    uint32_t doc, pos, context;
    unsigned count : 8;
    unsigned domain : 16;
    unsigned step : 1;
    unsigned has_id : 1;   /* its first text is the document's id, which is otherwise the catalog's key */
    unsigned has_text : 1; /* of any kind */
} et_record_head;

/* What the records of one dump hold. */
typedef struct et_record_layout {
    et_field_set fields;
    size_t score_size; /* the bytes of a loss and its items */
    bool has_texts;    /* one of the fields holds text */
} et_record_layout;

/* Takes those of the fields that a batch carries. */
et_record_layout et_layout_records(et_field_set fields);

/* Records sort by this: document, then position. */
static inline uint64_t et_record_key(const char *record)
{
    et_record_head head;
    memcpy(&head, record, sizeof head);
    return (uint64_t)head.doc << 32 | head.pos;
}

/* The size of the record that starts there, or 0 if it does not end within the available bytes. */
static inline size_t et_record_size(const et_record_layout *layout, const char *record, size_t available)
{
    et_record_head head;
    uint32_t text_size;
    if (available < sizeof head + sizeof text_size)
        return 0;
    memcpy(&head, record, sizeof head);
    /* This is what the sum below would give. As a branch, it lets the processor run ahead through shuffled
     * rows, instead of waiting for each record's size to find the next. */
    if (__builtin_expect(head.count == 1 && !head.has_text, true))
        return sizeof head + layout->score_size <= available ? sizeof head + layout->score_size : 0;
    size_t size = sizeof head + head.count * layout->score_size;
    if (head.has_text) {
        memcpy(&text_size, record + sizeof head, sizeof text_size);
        size += sizeof text_size + text_size;
    }
    return size <= available ? size : 0;
}

/* An order of some records. Starts zeroed, and can be used again. */
typedef struct et_record_order {
    /* Each item has a record's offset in its low half. The sort keeps part of a key in the other. */
    ET_VECTOR(uint64_t) sorted, spare;
} et_record_order;

/* For a walk in that order. It has the processor fetch a later record meanwhile, as they lie all over. */
static inline const char *et_sorted_record(const et_bytes *records, const et_record_order *order,
                                           size_t index)
{
    enum { AHEAD = 32 };
    if (index + AHEAD < order->sorted.count)
        __builtin_prefetch(records->at + (uint32_t)order->sorted.at[index + AHEAD]);
    return records->at + (uint32_t)order->sorted.at[index];
}

void et_record_order_free(et_record_order *order);

/* These return false when memory is short. */

/* Appends an entry's scores. A field that its batch lacks is recorded as missing. */
bool et_pack_records(const et_record_layout *layout, const et_catalog *catalog, const et_entry *entry,
                     et_bytes *records);

/* Records with the same key keep their order. */
bool et_sort_records(const et_record_layout *layout, const et_bytes *records, et_record_order *order);

/* Fills a batch with the records in that order, and lists its entries, which have no owner. */
bool et_unpack_records(const et_record_layout *layout, const et_bytes *records, const et_record_order *order,
                       et_batch *batch, et_entries *entries);

#endif
