/* A chunk: some cells of a file's chosen columns, as a format hands them over.
 *
 * One column leads, and has an item for every cell. The cells lie in lists, one after another. In a table
 * the whole chunk counts as one list.
 */
#ifndef ET_FORMATS_CHUNK_H
#define ET_FORMATS_CHUNK_H

#include "base/span.h"

#include <earlytok/base.h>

/* Columns travel in numbered slots. Apart from the first, only the caller knows what a number stands for. */
enum { ET_LEAD = 0, ET_SLOTS = 32, ET_FACTS = 16 };

/* The NaN that stands for null, where a format tells that from a NaN that the file spells out. */
#define ET_NULL __builtin_nan("1")

static inline bool et_is_null(double number)
{
    uint64_t bits, null_bits;
    memcpy(&bits, &number, sizeof bits);
    memcpy(&null_bits, &(double){ET_NULL}, sizeof null_bits);
    return bits == null_bits;
}

/* How many items a column has beside the lead. These are bits, since a short column can fit several. */
typedef enum et_extent {
    ET_ABSENT = 0,
    ET_PER_FILE = 1, /* or per section, in a file that has them */
    ET_PER_LIST = 2,
    ET_PER_CELL = 4,
    ET_PER_CELL_AND_ONE = 8 /* each list, or part of one, starts with the item before its first cell's */
} et_extent;

/* One column of a chunk. Numbers are in the host's byte order at any alignment, and NaN stands for none. */
typedef struct et_items {
    const void *at; /* for ET_STRING, an array of et_span, in which `at` is NULL for none */
    et_type type;
    et_extent extent;
    /* Not 0 if the format has no types, as CSV has none: the text may then be padded with spaces, 3.0 is the
     * number 3, and this is the file's decimal mark. */
    char point;
} et_items;

typedef struct et_chunk {
    size_t list_count, cell_count;
    const int64_t *lengths; /* the cells of each list; NULL if all have the same number */

    /* A long list comes in parts, each in a chunk of its own. */
    bool continues_list; /* the first list began in an earlier chunk */
    uint64_t column;     /* how many of its cells came earlier; may be left 0 unless it is a matrix's row */
    uint64_t width;      /* of a matrix's whole rows */
    bool begins_section; /* these are the first cells of a section that stands apart */

    /* For messages: lines or rows, counted from the piece's first. Each list has the next row after `row`,
     * and in a table so has each cell, unless cell_rows says otherwise. */
    uint32_t row;
    const uint32_t *cell_rows; /* they never fall; may be NULL */

    uint64_t noted; /* how many more things the offer's counted note applies to */
    et_items slots[ET_SLOTS];
    /* Of a response: ET_FACTS texts for each list. Null is spelled out, and `at` is NULL where a key is
     * missing. */
    const et_span *facts;
} et_chunk;

static inline size_t et_list_length(const et_chunk *chunk, size_t list)
{
    if (chunk->lengths)
        return (size_t)chunk->lengths[list];
    return (uint32_t)chunk->cell_count / (uint32_t)chunk->list_count;
}

/* Which of the items belongs to a cell of the chunk. */
static inline size_t et_item_index(const et_items *items, size_t list, size_t cell)
{
    if (items->extent == ET_PER_CELL)
        return cell;
    if (items->extent == ET_PER_CELL_AND_ONE)
        return cell + list + 1;
    return items->extent == ET_PER_LIST ? list : 0;
}

static inline size_t et_item_count(const et_chunk *chunk, const et_items *items)
{
    if (items->extent == ET_PER_CELL)
        return chunk->cell_count;
    if (items->extent == ET_PER_CELL_AND_ONE)
        return chunk->cell_count + chunk->list_count;
    return items->extent == ET_PER_LIST ? chunk->list_count : items->extent == ET_PER_FILE;
}

static inline et_span et_item_text(const et_items *items, size_t index)
{
    return ((const et_span *)items->at)[index];
}

static inline bool et_is_float(et_type type)
{
    return type == ET_FLOAT64 || type == ET_FLOAT32 || type == ET_FLOAT16 || type == ET_BFLOAT16;
}

/* Reads true as 1 and false as 0, in any letter case. */
bool et_read_truth(et_span text, double *value);

/* Reads an item of any type. Text may spell a number, true or false, or one of the words for none, which give
 * NaN. Returns false for any other text. */
bool et_item_real(const et_items *items, size_t index, double *value);

/* What et_items_wholes gives for none, and for a fraction or a word. */
#define ET_NO_NUMBER INT64_MIN
#define ET_NOT_WHOLE (INT64_MIN + 1)

typedef ET_VECTOR(int64_t) et_integers;

void et_items_wholes(const et_items *items, size_t first, size_t count, int64_t *wholes);

/* Where the items that equal the one at first end, looking no further than end. */
size_t et_equal_items_end(const et_items *items, size_t first, size_t end);

#endif
