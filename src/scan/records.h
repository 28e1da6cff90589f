/* Records: scores as bytes that stand on their own, so that they can be sorted and kept in a file.
 *
 * A record has the scores of up to ET_RECORD_LENGTH consecutive tokens, with every field that their batch
 * carried. After its head come the size of its texts if it has any, its losses, the items of each field, and
 * the texts. Records lie one after another in a plain array of bytes, and last no longer than the process.
 */
#ifndef ET_SCAN_RECORDS_H
#define ET_SCAN_RECORDS_H

#include "scan/record_head.h"
#include "scores/sequence.h"

/* Records end at multiples of this many tokens. Sorting thus turns long windows that overlap into short
 * parts that lie side by side, and a reader need hold only this many tokens of each. */
enum { ET_RECORD_LENGTH = 64 };

/* What the records of one dump hold. */
typedef struct et_record_layout {
    et_field_set fields;
    size_t score_size; /* the bytes of a loss and its items */
    bool has_texts;    /* one of the fields holds text */
} et_record_layout;

/* Runs the statement that follows for each field of a layout. */
#define ET_FOR_EACH_FIELD(field, layout)                                                                     \
    for (et_field field = 0; (layout)->fields >> (field); (field)++)                                         \
        if (et_has_field((layout)->fields, field))

/* Takes those of the fields that a batch carries. */
et_record_layout et_layout_records(et_field_set fields);

/* Records sort by this: document, then position. */
static inline uint64_t et_record_key(const char *record)
{
    et_record_head head = et_get_head(record);
    return (uint64_t)head.doc << 32 | head.pos;
}

/* That of a record with a short head. */
static inline size_t et_least_record_size(const et_record_layout *layout)
{
    return ET_SHORT_HEAD_SIZE + layout->score_size;
}

/* The size of the record that starts there, or 0 if it does not end within the available bytes. */
static inline size_t et_record_size(const et_record_layout *layout, const char *record, size_t available)
{
    if (available < et_least_record_size(layout))
        return 0;
    if (et_has_short_head(record))
        return et_least_record_size(layout);
    et_record_head head = et_get_head(record);
    size_t size = ET_LONG_HEAD_SIZE + head.count * layout->score_size;
    if (size <= available && head.flags & ET_RECORD_HAS_TEXT) {
        uint32_t text_size;
        memcpy(&text_size, record + ET_LONG_HEAD_SIZE, sizeof text_size);
        size += sizeof text_size + text_size;
    }
    return size <= available ? size : 0;
}

/* Copies one item of a field. A copy of a known size needs no call. */
static inline void et_copy_item(char *to, const char *from, size_t size)
{
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, sizeof(double));
}

/* These return false when memory is short. */

/* Appends an entry's scores. A field that its batch lacks is recorded as missing. */
bool et_pack_records(const et_record_layout *layout, const et_catalog *catalog, const et_entry *entry,
                     et_bytes *records);

/* Appends a record for each score in the loose strips of a batch. */
bool et_pack_loose_scores(const et_record_layout *layout, const et_catalog *catalog,
                          const et_loose_numbers *numbers, et_bytes *records);

#endif
