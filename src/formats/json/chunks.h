/* Gathering lists into chunks, and handing those over. */
#ifndef ET_FORMATS_JSON_CHUNKS_H
#define ET_FORMATS_JSON_CHUNKS_H

#include "formats/json/items.h"
#include "formats/json/plan.h"

/* One slot's part of a list, or of the lists that have been gathered. */
typedef struct et_json_share {
    et_extent extent;
    et_json_range rows; /* in the slot's column */
} et_json_share;

typedef struct et_json_lane {
    int slot;
    et_json_slot plan;
    et_json_column *column;
    et_json_share share;
    et_json_values per_list;
    et_json_room room;
} et_json_lane;

/* It starts zeroed, and keeps its memory from piece to piece. */
typedef struct et_json_chunks {
    et_json_columns columns;
    et_json_lane lanes[ET_SLOTS]; /* for the slots that have a column, the lead's first */
    size_t lane_count;
    const et_sink *sink;

    et_integers lengths;
    ET_VECTOR(et_span) facts;
    uint64_t noted;
    const char *first_list, *last_list; /* where they are in the text */
    ET_VECTOR(uint32_t) cell_rows;

    const char *counted_to;
    uint32_t lines;
} et_json_chunks;

/* Starts on the text that the columns hold. */
void et_json_start_chunks(et_json_chunks *chunks, const et_json_slot *slots, const et_sink *sink);

/* Adds a list that starts at a place in the text, with a share for each lane. */
int et_json_add_list(et_json_chunks *chunks, const char *at, const et_json_share *shares, et_error *error);

/* Hands over what has been gathered. */
int et_json_end_chunk(et_json_chunks *chunks, et_error *error);

/* Adds the remedy for a fault in a lane. Returns -1. */
int et_json_advise(const et_json_chunks *chunks, const et_json_lane *lane, et_error *error);

/* Refuses a value, which may be missing, for not being what its column needs. near places the error. */
int et_json_refuse_value(et_json_chunks *chunks, const et_json_lane *lane, et_json_value value,
                         const char *needed, const char *near, et_error *error);

/* The line of a place in the text, from 0. It is quickest for places in order. */
uint32_t et_json_line_at(et_json_chunks *chunks, const char *at);

void et_json_chunks_free(void *memory);

#endif
