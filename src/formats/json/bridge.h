/* TEMPORARY. The JSON reader still chooses its own fields and fills batches itself, where every other format
 * offers columns and hands over chunks. This is all that it needs for that. When it no longer does, delete
 * bridge.h and bridge.c, and the two calls in scores/file.c. */
#ifndef ET_FORMATS_JSON_BRIDGE_H
#define ET_FORMATS_JSON_BRIDGE_H

#include "scores/batch.h"
#include "scores/choice.h"
#include "scores/info.h"

/* In place of the format's open and decode. */
int et_json_open_directly(const et_input *input, const et_keys *keys, et_field_set wants, size_t piece_size,
                          et_info *info, void **out, et_error *error);
int et_json_decode_directly(const void *memory, et_piece *piece, et_batch *batch, et_error *error);

/* The fields that the reader knows how to read. */
#define ET_JSON_FIELDS (ET_FIELD_BIT(ET_FIELD_POSITION_IDS + 1) - 1)

static inline bool et_names_value(const char *name, const et_keys *keys)
{
    return et_classify_name(name, keys) == ET_NAME_LEADS;
}

/* Sets chosen[field] to an index into names, or -1, fills info's has and scale, and returns the scores'
 * index.
 */
int et_choose_fields(const char *const *names, size_t count, const et_keys *keys, int chosen[ET_FIELDS],
                     et_info *info, et_error *error);

static inline bool et_batch_add_strip(et_batch *batch, et_strip strip)
{
    strip.row = batch->row;
    return et_push(&batch->strips, strip);
}

/* The batch's last cells, with their labels and any positions and contexts. */
typedef struct et_table_rows {
    size_t count;
    const uint32_t *doc, *domain;
    const int64_t *pos, *context;
} et_table_rows;

/* Appends their strips, and advances batch->row by one for each cell. */
int et_batch_add_rows(et_batch *batch, const et_table_rows *rows, et_error *error);

#endif
