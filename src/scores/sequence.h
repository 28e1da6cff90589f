/* The sequencer turns strips into segments: the half of meaning that depends on what came before.
 *
 * It numbers documents, counts positions, applies the dump's protocol, and judges the NaN and zeros at the
 * edges of documents and rows. It takes one dump's batches in the order of their pieces, on one thread at a
 * time, and knows nothing of who decodes them.
 */
#ifndef ET_SCORES_SEQUENCE_H
#define ET_SCORES_SEQUENCE_H

#include "scores/catalog.h"
#include "scores/file.h"
#include "scores/segment.h"

/* A batch as it reaches the sequencer. */
typedef struct et_arrival {
    const et_batch *batch;
    const et_file *file;
    size_t shard;
    uint64_t first_row; /* the rows of the shard's earlier batches */
    void *owner;        /* the caller's handle on the batch, which entries repeat */
} et_arrival;

/* A segment with its document. */
typedef struct et_entry {
    et_segment segment;
    void *owner;
    uint32_t doc;   /* in the catalog */
    uint32_t label; /* in the batch */
} et_entry;

typedef ET_VECTOR(et_entry) et_entries;

/* The cells that gave no score, and the scores that the file's counted note (et_info) applies to. */
typedef struct et_cell_counts {
    uint64_t unscored, masked, skipped, noted;
} et_cell_counts;

/* Zeroed but for the first three members. */
typedef struct et_sequencer {
    const et_dump *dump;
    et_catalog *catalog;
    bool documents_recur; /* remember where each document stopped */

    et_entries output; /* for the caller to take */
    et_cell_counts counts;
    size_t shard;          /* that the output comes from */
    int better_pos_offset; /* see ET_SEQUENCE_RESTARTS */

    bool has_doc, is_in_shard, doc_has_begun, has_unscored;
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
        et_arrival parcel;
    })
    held_zeros;
    et_entries last_window; /* held back while it may yet be refilled */
} et_sequencer;

typedef enum et_sequence_status {
    ET_SEQUENCE_FAILED = -1,
    ET_SEQUENCE_GOES_ON,
    /* The file's positions count from another base. Nothing is wrong and the error is not filled: set the
     * dump's pos_offset to better_pos_offset, and read it again with a fresh sequencer. */
    ET_SEQUENCE_RESTARTS
} et_sequence_status;

/* Appends the batch's entries to the output, but for any that later cells could still change. */
et_sequence_status et_sequence_batch(et_sequencer *sequencer, const et_arrival *arrival, et_error *error);

/* After a shard's last batch. is_last says that no shard follows, and nothing is then held back. */
int et_sequence_end_shard(et_sequencer *sequencer, const et_file *file, bool is_last, et_error *error);

/* The owner of the earliest batch from which cells are held back, or NULL. That batch and the later ones
 * must be kept, as must those of the entries in use. */
void *et_sequencer_held_owner(const et_sequencer *sequencer);

void et_sequencer_free(et_sequencer *sequencer);

#endif
