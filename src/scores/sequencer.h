/* The state of a sequencer, which its parts share. Its functions are in scores/sequence.h. */
#ifndef ET_SCORES_SEQUENCER_H
#define ET_SCORES_SEQUENCER_H

#include "scores/catalog.h"
#include "scores/file.h"
#include "scores/segment.h"
#include "scores/zeros.h"

/* A batch as it reaches the sequencer. */
typedef struct et_arrival {
    const et_batch *batch;
    const et_file *file;
    size_t shard;
    uint64_t first_row; /* the rows of the shard's earlier batches */
    void *owner;        /* the caller's handle on the batch, which entries repeat */
} et_arrival;

/* Takes cells off the front of a strip, and counts its zeros again. */
static inline void et_take_off(const et_arrival *arrival, et_strip *strip, uint32_t count)
{
    *strip = et_strip_part(*strip, count, strip->count);
    et_count_end_zeros(arrival->batch, strip);
}

/* A segment with its document. */
typedef struct et_entry {
    et_segment segment;
    void *owner;
    uint32_t doc;   /* in the catalog */
    uint32_t label; /* in the batch */
} et_entry;

typedef ET_VECTOR(et_entry) et_entries;

/* The catalog's numbers for the cells of a batch's loose strips, which make no entries. */
typedef struct et_loose_numbers {
    const et_batch *batch; /* the caller sets it to NULL once it has taken the scores */
    ET_VECTOR(uint32_t) docs;
    ET_VECTOR(uint16_t) domains;
} et_loose_numbers;

/* The cells that gave no score, and the scores that the file's counted note (et_info) applies to. */
typedef struct et_cell_counts {
    uint64_t unscored, masked, skipped, noted;
    uint64_t replaced; /* see et_batch */
    double zero_share; /* of the scores, once the dump has ended */
} et_cell_counts;

typedef enum et_sequence_status {
    ET_SEQUENCE_FAILED = -1,
    ET_SEQUENCE_GOES_ON,
    /* The file's positions count from another base, a loss has turned out to be a sentinel, or a table's
     * padding has been found. The error is not filled: call et_sequence_amend, and read the dump again with a
     * fresh sequencer. */
    ET_SEQUENCE_RESTARTS
} et_sequence_status;

/* Where a document begins, or takes up again after another. */
typedef struct et_document_start {
    uint32_t doc;   /* in the catalog */
    uint32_t strip; /* in the batch that was being sequenced */
} et_document_start;

/* The part of the state that scores/documents.c keeps. */
typedef struct et_documents {
    bool has_one, is_in_shard, is_resumed;
    uint32_t current; /* in the catalog */
    uint64_t key;
    uint64_t id;      /* the key of its label, which it may share with other documents */
    size_t shard;     /* where its last strip was */
    uint64_t counted; /* documents without ids */
    ET_VECTOR(struct et_bookmark {
        int64_t next_pos;
        size_t shard;
    })
    bookmarks;
    uint64_t prompt, copies; /* the last response's hash, and how many in a row have had it; see et_info */
    et_index fingerprints;
    ET_VECTOR(uint32_t) occurrences; /* of each */
} et_documents;

/* The left of the current document, or in the window layout of the current row. */
typedef struct et_left_edge {
    bool is_passed;    /* a cell has come that is neither padding nor hidden by a bare mask */
    bool is_ambiguous; /* a bare mask hid cells before that, and left= does not say what they are */
} et_left_edge;

/* The tokens that pad= names, at the left of the current row. */
typedef struct et_left_pads {
    bool are_met, are_passed;
} et_left_pads;

/* The current row of the window layout. */
typedef struct et_window_row {
    int64_t start;      /* the position of its first input */
    int64_t context;    /* of its next cell */
    int64_t real_end;   /* the context after its last cell that is not padding */
    int64_t scored_end; /* likewise, after its last value */
    bool is_followed;   /* the document's next window may start where this one ends */
    bool has_scores;
    /* NaN that came after scores: padding if the row ends there, and otherwise a fault. */
    uint64_t nulls, nulls_row;
    int64_t nulls_pos;
} et_window_row;

/* Zeroed but for the first four members. */
typedef struct et_sequencer {
    const et_dump *dump;
    et_catalog *catalog;
    bool documents_recur; /* remember where each document stopped */
    bool lists_starts;    /* fill `starts` */

    /* For the caller to take. */
    et_entries output;
    et_loose_numbers loose;
    ET_VECTOR(et_document_start) starts;
    et_cell_counts counts;
    size_t shard;                 /* that the output comes from */
    int better_pos_offset;        /* see ET_SEQUENCE_RESTARTS */
    double new_sentinel;          /* likewise */
    et_text_extents text_extents; /* likewise */

    et_documents documents;
    int64_t next_pos; /* 0 before a document's first; in the window layout, where the next row starts */
    bool has_begun;   /* the document has had a cell that is not padding */
    bool has_met_first_input;
    et_left_edge left;
    et_left_pads left_pads;
    et_window_row row;
    uint64_t dropped_zeros; /* since the row's last score; they take up positions only if another follows */

    bool reads_parts; /* of a dump that an earlier sequencer has judged whole */
    et_zero_judge zeros;
    et_far_census far;

    ET_VECTOR(struct et_held_strip {
        et_strip strip;
        et_arrival arrival;
    })
    held;                   /* cells that are scores only if more follow in their row */
    et_entries last_window; /* held back while it may yet be refilled */
} et_sequencer;

#endif
