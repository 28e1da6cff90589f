/* A batch: the scores of one piece of a file, with all the meaning that the piece alone can give them.
 *
 * Values go into cells, and strips say what consecutive cells are. Cells that no strip covers are ignored.
 * Numbering documents, counting positions, applying window= and judging NaN and zeros all depend on the
 * pieces before, and are left to the sequencer (scores/sequence.h).
 */
#ifndef ET_SCORES_BATCH_H
#define ET_SCORES_BATCH_H

#include "scores/census.h"
#include "scores/keys.h"
#include "scores/token_code.h"

#include <math.h>

#define ET_NO_LABEL UINT32_MAX

/* A strip's pos where the file does not state it. */
#define ET_POS_NEXT INT64_C(-1)

/* A window's start where the file does not state it. */
#define ET_START_BY_STRIDE UINT32_MAX     /* a stride after the document's last window */
#define ET_START_FOLLOWS (UINT32_MAX - 1) /* where the document's last window ended */

typedef enum et_strip_kind {
    ET_STRIP_SCORES,
    ET_STRIP_ZEROS,   /* that zeros=padding drops */
    ET_STRIP_NULL,    /* NaN or empty */
    ET_STRIP_INVALID, /* infinite, or a sentinel */
    ET_STRIP_WRONG_SIGN,
    /* Cells of these kinds are not looked at. */
    ET_STRIP_MASKED,  /* they take up positions */
    ET_STRIP_PADDING, /* the model did not see them; only windows have such strips */
    ET_STRIP_HIDDEN   /* by a bare mask: padding or masked at the left, as left= says, and masked elsewhere */
} et_strip_kind;

enum {
    ET_BEGINS_ROW = 1,     /* a window, or one document's part of a packed row, which counts as one */
    ET_BEGINS_LIST = 2,    /* a list, which is a document unless rows=stream */
    ET_FOLLOWS_HIDDEN = 4, /* the strip is one cell, whose input a bare mask hides */
    /* The strip before is a whole row, and this one holds more like it (scores/regular_rows.h). Its start is
     * then the distance between their starts, if the file states those. */
    ET_MORE_ROWS = 8,
    /* Each cell has a place of its own, and the labels after those of the cell before (scores/loose.h). */
    ET_IS_LOOSE = 16
};

/* A row or list with nothing in it still has a strip, of no cells, so that those after it keep their places.
 * The strips of a window cover all its cells, which is how the sequencer counts their contexts. */
static inline bool et_states_start(uint32_t start)
{
    return start != ET_START_FOLLOWS && start != ET_START_BY_STRIDE;
}

typedef struct et_strip {
    int64_t pos;           /* of the first cell, or ET_POS_NEXT */
    uint32_t context;      /* of the first cell; 0 where the file does not state it */
    uint32_t first, count; /* cells */
    uint32_t doc, domain;  /* labels, or ET_NO_LABEL */
    uint32_t start;        /* with ET_BEGINS_ROW: the position of the window's first input, or ET_START_... */
    uint32_t row;          /* the first cell's line or row in the piece, for messages */
    uint32_t leading_zeros, trailing_zeros; /* see scores/zeros.h */
    uint8_t kind, flags;
    bool step : 1;     /* each cell has one more context than the last, and not the same */
    bool row_step : 1; /* each cell has a row of its own, as in a table */
    uint8_t first_ease : 2, last_ease : 2; /* of the losses just inside its leading and trailing zeros */
} et_strip;

static inline bool et_is_unscored(const et_strip *strip)
{
    return strip->kind >= ET_STRIP_MASKED;
}

/* The cells of a strip from first up to end. Its counts of zeros are not brought up to date. */
static inline et_strip et_strip_part(et_strip strip, uint32_t first, uint32_t end)
{
    strip.pos += strip.pos >= 0 ? first : 0;
    strip.context += strip.context ? first * strip.step : 0;
    strip.first += first;
    strip.count = end - first;
    strip.row += first * strip.row_step;
    if (first)
        strip.flags = 0;
    return strip;
}

/* A document's id or a domain's name. The text "7" and the number 7 have the same key. */
typedef struct et_label {
    uint64_t key;
    uint32_t text; /* offset of a NUL-terminated name in the batch's text, or ET_NO_LABEL for a number */
} et_label;

/* Where a cell of a loose strip lies. This is final, as in a segment. */
typedef struct et_loose_place {
    uint32_t pos, context;
    bool step;
} et_loose_place;

typedef struct et_batch {
    double scale;        /* from the file's values to loss in nats */
    et_field_set fields; /* the details that are both wanted and in the file */

    et_doubles loss;
    /* Each carried field in `fields` has an item for every cell, of the type that the table of fields gives.
     * et_batch_add_values makes room for it. */
    et_bytes carried[ET_FIELDS];

    ET_VECTOR(et_strip) strips;
    ET_VECTOR(et_label) labels;
    et_bytes text;
    ET_VECTOR(et_loose_place) places; /* by cell; only those in loose strips are set */

    uint32_t row;      /* how many lines or rows the piece had, or after a failure, how many came before it */
    uint64_t masked;   /* the cells that no strip covers */
    uint64_t noted;    /* what the file's counted note (et_info) applies to */
    uint64_t replaced; /* tokens whose bytes count U+FFFD in place of a part of a character */
    /* Every cell that is 0 or not an ordinary loss lies in this range, which is empty in most batches. */
    size_t unusual_first, unusual_end;
    bool has_zeros; /* among the cells that no mask hides */
    et_zero_census zeros;
    et_far_census far;
} et_batch;

/* In the file's own unit. Losses are rarely this large, and every sentinel is. */
#define ET_ORDINARY_LIMIT 48.0

/* The same in nats. */
static inline double et_ordinary_limit(const et_batch *batch)
{
    return ET_ORDINARY_LIMIT * fabs(batch->scale);
}

/* If not, these cells are all ordinary losses above 0. */
static inline bool et_may_be_unusual(const et_batch *batch, size_t first, size_t count)
{
    return first < batch->unusual_end && first + count > batch->unusual_first;
}

/* A carried field's items from a cell on, or NULL if the batch lacks the field. */
static inline void *et_batch_column(const et_batch *batch, et_field field, size_t cell)
{
    if (!batch->carried[field].count)
        return NULL;
    return batch->carried[field].at + cell * et_carried_size(field);
}

/* Empties the batch and keeps its memory. */
void et_batch_reset(et_batch *batch, double scale, et_field_set fields);

/* The functions that return bool return false when memory is short. */

/* Appends count cells from values of any numeric type in the host's byte order, at any alignment. */
bool et_batch_add_values(et_batch *batch, const void *values, et_type type, size_t count);

/* These append a label and give its index. */
bool et_batch_add_label(et_batch *batch, const char *text, size_t length, uint32_t *label);
bool et_batch_add_number_label(et_batch *batch, int64_t number, uint32_t *label);

bool et_batch_add_text(et_batch *batch, const char *text, size_t length, uint32_t *offset);

/* Makes one of a table's last two strips, if only the end of a chunk parted them. Text comes in small chunks
 * of any length, and the analyses are quickest on long segments whose shapes recur. */
void et_batch_join_last_strips(et_batch *batch);

/* The bytes of memory that it holds. */
size_t et_batch_size(const et_batch *batch);
void et_batch_free(et_batch *batch);

#endif
