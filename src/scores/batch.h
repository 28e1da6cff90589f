/* A batch: the scores that a reader decoded from one piece of a file.
 *
 * Values go into cells, and runs say which tokens consecutive cells score. Cells that no run covers (padding)
 * are ignored. A reader sees only its own piece, so it states what the file states and no more. Numbering
 * documents, counting positions, applying window= and judging NaN and zeros is done later, in order
 * (scores/sequence.h).
 */
#ifndef ET_SCORES_BATCH_H
#define ET_SCORES_BATCH_H

#include "base/vector.h"
#include "scores/keys.h"

#define ET_NO_LABEL UINT32_MAX
#define ET_TEXT_TOKEN 0x80000000U /* set in a token's code when that is a hash of its text, not an id */

/* A run's pos when the file does not state it. */
#define ET_POS_NEXT INT64_C(-1)      /* one more than the document's last */
#define ET_POS_IN_WINDOW INT64_C(-2) /* the start of the row, which is counted in strides, plus context */

enum {
    ET_BEGINS_ROW = 1,    /* the first run of a window row, even if that row has no scores (count 0) */
    ET_BEGINS_LIST = 2,   /* the first run of a list, which is a document unless rows=stream */
    ET_STRIP_NULL = 4,    /* set by et_batch_finish: the cells are NaN */
    ET_STRIP_SKIPPED = 8, /* set by et_batch_finish: the cells are invalid, and invalid=skip */
    ET_STRIP_MASKED = 16  /* the cells take up positions but are not scores; the reader counts them */
};

enum { ET_ZERO_STRETCH = 1024 };

typedef struct et_strip {
    int64_t pos;           /* of the first cell, or ET_POS_NEXT or ET_POS_IN_WINDOW */
    uint32_t context;      /* of the first cell; 0 if the file does not imply it */
    uint32_t first, count; /* cells */
    uint32_t doc, group;   /* labels, or ET_NO_LABEL */
    uint32_t row;          /* the batch's row when the run was added */
    uint8_t step;          /* 1 if each cell has one more context than the last, 0 if the same */
    uint8_t flags;
    uint8_t row_step;      /* 1 if each cell has a row of its own, as in a table */
    bool begins_with_zero; /* set by et_batch_finish */
    bool has_zero_stretch; /* likewise: ET_ZERO_STRETCH exact zeros in a row, before a cell that is not */
    uint32_t zeros;        /* set by et_batch_finish: how many of the last cells are exactly 0 */
} et_strip;

/* The cells of a run from first up to end. */
static inline et_strip et_strip_part(et_strip run, uint32_t first, uint32_t end)
{
    run.pos += run.pos >= 0 ? first : 0;
    run.context += run.context ? first * run.step : 0;
    run.first += first;
    run.count = end - first;
    run.row += first * run.row_step;
    if (first)
        run.flags &= (uint8_t) ~(ET_BEGINS_ROW | ET_BEGINS_LIST);
    return run;
}

/* A document's id or a group's name. The text "7" and the number 7 have the same key. */
typedef struct et_label {
    uint64_t key;
    uint32_t text; /* offset of a NUL-terminated name in the batch's text, or ET_NO_LABEL for a number */
} et_label;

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

    /* The line or row being decoded, from 0, which places an error; at the end, how many the piece had. */
    uint32_t row;
    uint64_t masked; /* cells that a mask, a length or padding marks as unscored */
    uint64_t noted;  /* scores that the file's counted note (et_info) applies to */
    /* Every cell that is not an ordinary loss lies in this range, which is empty in most batches. */
    size_t unusual_first, unusual_end;
} et_batch;

/* A carried field's items from a cell on, or NULL if the batch lacks the field. */
static inline void *et_batch_column(const et_batch *batch, et_field field, size_t cell)
{
    if (!batch->carried[field].count)
        return NULL;
    return batch->carried[field].at + cell * et_carried_size(field);
}

/* The functions that return bool return false when memory is short. */

/* Appends count cells from values of any numeric type in the host's byte order, at any alignment. NaN stands
 * for null or an empty field. */
bool et_batch_add_values(et_batch *batch, const void *values, et_type type, size_t count);

/* Appends a run over cells that are already there, filling in its row. */
static inline bool et_batch_add_strip(et_batch *batch, et_strip run)
{
    run.row = batch->row;
    return et_push(&batch->strips, run);
}

/* Appends a run for each stretch of table rows that continue one another, and advances batch->row by count.
 * The rows' values are the last count cells. A column is NULL where the file lacks it. A pos or context out
 * of range is an error, with batch->row at its row. */
typedef struct et_table_rows {
    size_t count;
    const uint32_t *doc, *group; /* labels */
    const int64_t *pos, *context;
} et_table_rows;
int et_batch_add_rows(et_batch *batch, const et_table_rows *rows, et_error *error);

/* These append a label and give its index. Reuse the index while the id stays the same. */
bool et_batch_add_label(et_batch *batch, const char *text, size_t length, uint32_t *label);
bool et_batch_add_number_label(et_batch *batch, int64_t number, uint32_t *label);
/* The id of a document that has none: a hash of its tokens. See et_info.fingerprints. */
bool et_batch_add_fingerprint(et_batch *batch, uint64_t hash, uint32_t *label);

bool et_batch_add_text(et_batch *batch, const char *text, size_t length, uint32_t *offset);

/* The number that text spells, if it is an id; else a hash with ET_TEXT_TOKEN set. */
uint32_t et_token_code(const char *text, size_t length);

/* For the pipeline, not for readers. */

/* Empties the batch and keeps its memory. */
void et_batch_reset(et_batch *batch, double scale, et_field_set fields);
/* Checks the values after decoding, and gives NaN and skipped cells runs of their own. */
int et_batch_finish(et_batch *batch, const et_keys *keys, et_error *error);
/* The bytes of memory that it holds. */
size_t et_batch_size(const et_batch *batch);
void et_batch_free(et_batch *batch);

#endif
