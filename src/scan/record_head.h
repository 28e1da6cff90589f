/* The head of a record, which says where its scores lie. It is stored in one word or in two.
 *
 * Sorting a shuffled table takes time in proportion to its bytes. So a record of one score has a short head
 * if it can, which is just its three numbers side by side:
 *
 *     short   doc (20 bits), pos (24), context (18), flags (2)
 *     long    context (32), domain (16), count (8), flags (8); then doc (32), pos (32)
 */
#ifndef ET_SCAN_RECORD_HEAD_H
#define ET_SCAN_RECORD_HEAD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    ET_RECORD_IS_LONG = 1,
    ET_RECORD_STEPS = 2,    /* its context rises with pos */
    ET_RECORD_HAS_TEXT = 4, /* of any kind */
    ET_RECORD_HAS_ID = 8    /* its first text is the document's id, which is otherwise the catalog's key */
};

typedef struct et_record_head {
    uint32_t doc, pos, context;
    uint32_t domain, count;
    unsigned flags;
} et_record_head;

enum { ET_SHORT_HEAD_SIZE = 8, ET_LONG_HEAD_SIZE = 16 };

/* The bit at which each part starts in the first word. */
enum { ET_SHORT_CONTEXT = 2, ET_SHORT_POS = 20, ET_SHORT_DOC = 44 };
enum { ET_LONG_COUNT = 8, ET_LONG_DOMAIN = 16, ET_LONG_CONTEXT = 32 };

static inline uint64_t et_load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint32_t et_bits_between(uint64_t word, int first, int end)
{
    return (uint32_t)(word >> first & ((UINT64_C(1) << (end - first)) - 1));
}

/* Whether a record of one score, with no domain and no text, can have a short head. */
static inline bool et_fits_short_head(uint64_t doc, uint64_t pos, uint64_t context)
{
    return !(doc >> (64 - ET_SHORT_DOC) | pos >> (ET_SHORT_DOC - ET_SHORT_POS) |
             context >> (ET_SHORT_POS - ET_SHORT_CONTEXT));
}

static inline uint64_t et_short_head(uint64_t doc, uint64_t pos, uint64_t context, bool steps)
{
    return doc << ET_SHORT_DOC | pos << ET_SHORT_POS | context << ET_SHORT_CONTEXT |
           (steps ? ET_RECORD_STEPS : 0);
}

/* As a branch, this lets the processor run ahead through shuffled rows, instead of waiting for each record's
 * size to find the next. */
static inline bool et_has_short_head(const char *record)
{
    return __builtin_expect(!(et_load_word(record) & ET_RECORD_IS_LONG), true);
}

/* Returns the size that it took. */
static inline size_t et_put_head(char *record, et_record_head head)
{
    bool is_bare = head.count == 1 && !head.domain && !(head.flags & ET_RECORD_HAS_TEXT);
    if (is_bare && et_fits_short_head(head.doc, head.pos, head.context)) {
        uint64_t word = et_short_head(head.doc, head.pos, head.context, head.flags & ET_RECORD_STEPS);
        memcpy(record, &word, sizeof word);
        return ET_SHORT_HEAD_SIZE;
    }
    uint64_t first = (uint64_t)head.context << ET_LONG_CONTEXT | head.domain << ET_LONG_DOMAIN |
                     head.count << ET_LONG_COUNT | head.flags | ET_RECORD_IS_LONG;
    uint64_t second = (uint64_t)head.doc << 32 | head.pos;
    memcpy(record, &first, sizeof first);
    memcpy(record + sizeof first, &second, sizeof second);
    return ET_LONG_HEAD_SIZE;
}

static inline et_record_head et_get_head(const char *record)
{
    uint64_t first = et_load_word(record);
    if (et_has_short_head(record))
        return (et_record_head){.doc = et_bits_between(first, ET_SHORT_DOC, 64),
                                .pos = et_bits_between(first, ET_SHORT_POS, ET_SHORT_DOC),
                                .context = et_bits_between(first, ET_SHORT_CONTEXT, ET_SHORT_POS),
                                .count = 1,
                                .flags = et_bits_between(first, 0, ET_SHORT_CONTEXT)};
    uint64_t second = et_load_word(record + sizeof first);
    return (et_record_head){.doc = (uint32_t)(second >> 32),
                            .pos = (uint32_t)second,
                            .context = et_bits_between(first, ET_LONG_CONTEXT, 64),
                            .domain = et_bits_between(first, ET_LONG_DOMAIN, ET_LONG_CONTEXT),
                            .count = et_bits_between(first, ET_LONG_COUNT, ET_LONG_DOMAIN),
                            .flags = et_bits_between(first, 0, ET_LONG_COUNT)};
}

static inline size_t et_head_size(const char *record)
{
    return et_has_short_head(record) ? ET_SHORT_HEAD_SIZE : ET_LONG_HEAD_SIZE;
}

#endif
