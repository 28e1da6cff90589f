/* Turns the lists in a piece into a batch's cells and runs. */
#ifndef ET_FORMATS_JSON_SCORES_H
#define ET_FORMATS_JSON_SCORES_H

#include "formats/json/walk.h"

/* One list's columns. Starts zeroed, and keeps its memory from one piece to the next. */
typedef struct et_json_columns {
    et_json_cells values, tokens, other;
    et_doubles numbers;
    ET_VECTOR(int64_t) pos, context;
    ET_VECTOR(uint32_t) doc, group;
    et_bytes states;
} et_json_columns;

void et_json_columns_free(et_json_columns *columns);

/* These take a walk that has all but its visit and context. lines gives each run its row. */
int et_json_add_scores(et_json_walk *walk, et_json_columns *columns, et_json_lines *lines, et_batch *batch);

/* Adds the piece's tokens to a fingerprint. It is a sum, so that a list can be taken in any pieces. */
int et_json_digest(et_json_walk *walk, et_json_columns *columns, uint64_t *digest);

/* Whether a token is an id, even if written as text. */
bool et_json_is_token_id(et_json_tree *tree, const et_json_node *token);

#endif
