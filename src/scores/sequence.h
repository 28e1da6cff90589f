/* Turning runs into segments: the part of reading that depends on what came before.
 *
 * A sequencer numbers documents, counts positions, applies the dump's protocol and judges NaN and zeros.
 */
#ifndef ET_SCORES_SEQUENCE_H
#define ET_SCORES_SEQUENCE_H

#include "base/index.h"
#include "scan/pipeline.h"
#include "scan/scan.h"

/* What the sequencers of a scan share. Starts zeroed. */
typedef struct et_catalog {
    et_index docs;
    et_index label_keys;
    char *labels[ET_MOST_DOMAINS]; /* never moves, since a fold may read one while another is added */
    bool uses_fingerprints;        /* else documents without ids pair in order */
    bool must_restart;             /* a dump's pos_offset has changed */
} et_catalog;

void et_catalog_free(et_catalog *catalog);

/* A segment with its document. It counts as a user of its parcel. */
typedef struct et_entry {
    et_segment segment;
    et_parcel *parcel;
    uint32_t doc;   /* in the catalog */
    uint32_t label; /* in the batch */
} et_entry;

typedef ET_VECTOR(et_entry) et_entries;

/* Zeroed but for the first four members. */
typedef struct et_sequencer {
    et_feed *feed;
    et_catalog *catalog;
    et_facts *facts;
    bool documents_recur; /* remember where each document stopped */

    et_entries output; /* for the caller to take */
    bool has_ended;
    size_t shard; /* that the output comes from */

    et_pipeline *pipeline;
    bool has_doc, is_in_shard, doc_has_begun;
    uint64_t doc_key, lists;
    uint32_t doc;
    size_t doc_shard; /* where its last run was */
    int64_t next_pos; /* in the window layout, where the next row starts */
    int64_t row_start;
    uint32_t row_shift; /* 1 if the row's first cell is a placeholder */
    ET_VECTOR(struct et_bookmark {
        int64_t next_pos;
        size_t shard;
    })
    bookmarks;
    et_index fingerprints;
    ET_VECTOR(uint32_t) occurrences;

    uint64_t zeros, zeros_row; /* the exact zeros that the row ends in so far */
    uint64_t leading_zeros;
    bool has_only_zeros;              /* the document so far */
    uint64_t openings, zero_openings; /* documents or rows, and those that start with 0 */
    ET_VECTOR(struct et_held_run {
        et_strip run;
        et_parcel *parcel;
    })
    held_zeros;
    et_entries last_window; /* held back while it may yet be refilled */
} et_sequencer;

/* Takes the feed's next parcel and appends its entries to the output. Returns ET_FILL_BLOCK if it did. */
et_fill_status et_sequence_next(et_sequencer *sequencer, et_pipeline *pipeline, et_error *error);

/* Ends one use of a parcel. */
static inline void et_release_parcel(et_pipeline *pipeline, et_parcel *parcel)
{
    if (--parcel->users == 0)
        et_pipeline_retire(pipeline, parcel);
}

void et_sequencer_free(et_sequencer *sequencer);

#endif
