/* Reads one dump: from start to end, stint by stint, or out of its spill.
 *
 * Each piece is cut (one at a time), decoded into a buffer (on many threads at once) and received (in order).
 * Receiving turns it into entries, which wait in the reader's queue. scan/pipeline.h makes the calls.
 */
#ifndef ET_SCAN_DUMP_READER_H
#define ET_SCAN_DUMP_READER_H

#include "scan/consumer.h"
#include "scan/spill.h"
#include "scan/stints.h"

typedef struct et_open_shard {
    et_file file;
    size_t number;
    uint64_t rows; /* before the next buffer to be received */
} et_open_shard;

/* A piece's batch, with what must travel beside it. Buffers are used over and over. */
typedef struct et_buffer {
    /* Set by cutting. A buffer without a piece marks the end of a shard or of the spill. */
    bool has_piece, is_last, has_failed;
    et_error error;
    et_open_shard *shard; /* NULL for a spill */
    et_cursor start;
    const et_stint *begins, *ends; /* the stint that does so in this piece, or NULL */
    double progress;               /* the share of the dump up to here */

    /* Set by decoding. */
    et_batch batch;
    et_entries entries; /* only from a spill, whose scores need no sequencer */

    /* Set by receiving. */
    struct et_dump_reader *reader;
    uint64_t first_row;
    size_t size;  /* of what it holds, which unlike its memory does not depend on its earlier uses */
    size_t users; /* the entries that point into it, and the sequencer while that may make more */

    /* The pipeline's. */
    bool is_ready;
    size_t memory;
    size_t thread;          /* that decoded it */
    struct et_buffer *next; /* in whichever list it is */
} et_buffer;

typedef struct et_buffer_list {
    et_buffer *first, *last;
    size_t count;
} et_buffer_list;

void et_append_buffer(et_buffer_list *list, et_buffer *buffer);
/* Removes the first, of which there must be one. */
et_buffer *et_pop_buffer(et_buffer_list *list);

size_t et_buffer_memory(const et_buffer *buffer);
void et_buffer_free(et_buffer *buffer);

/* Batches that outlast their read. Starts zeroed. */
typedef struct et_kept_batches {
    ET_VECTOR(et_batch *) list;
    size_t bytes;
} et_kept_batches;

void et_kept_batches_free(et_kept_batches *kept);

/* The caller sets the first group of members, and the sequencer's own first ones. The rest start zeroed. */
typedef struct et_dump_reader {
    et_dump *dump;
    et_field_set wants;
    struct et_digest *const *digests; /* optional: one for each shard, to be offered its bytes */
    size_t piece_size;
    const et_stints *stints; /* optional: these are read, in their order */
    et_spill *spill;         /* optional: it is read, and has been rewound */
    et_kept_batches *kept;   /* optional: each batch moves there instead of being used again */
    const struct et_loose_rules
        *loose_rules;       /* optional: the caller takes the sequencer's loose scores too */
    et_sequencer sequencer; /* its output is the queue */

    /* For cutting. */
    et_open_shard *shard;
    size_t next_shard, next_stint;
    uint64_t pieces_left; /* of the stint */
    double progress_before;

    /* For receiving. */
    et_buffer_list sequenced; /* those that the sequencer may still need */
    size_t held_size;         /* of the received buffers that have users */
    size_t largest_size;      /* of any buffer */
    double progress;
    bool has_ended;

    /* The pipeline's. */
    et_buffer_list ahead; /* cut, and not yet received */
    bool is_being_cut, is_all_cut;
} et_dump_reader;

/* These two record any failure in the buffer, to be reported in its turn. */
void et_cut_piece(et_dump_reader *reader, et_piece *piece, et_buffer *buffer);
void et_decode_piece(const et_dump_reader *reader, et_piece *piece, et_buffer *buffer);

/* Appends the buffer's entries to the queue. Each is a user of its owner, which is a buffer, until it is
 * released. ET_READ_RESTARTS means that the dump was amended. */
et_read_status et_receive_buffer(et_dump_reader *reader, et_buffer *buffer, et_buffer_list *unused,
                                 et_error *error);

/* Ends one use of a buffer. After the last, it joins the unused. */
static inline void et_release_buffer(et_buffer *buffer, et_buffer_list *unused)
{
    if (--buffer->users)
        return;
    buffer->reader->held_size -= buffer->size;
    et_append_buffer(unused, buffer);
}

/* The size of the buffers that are held beyond the two that any reader needs. */
static inline size_t et_backlog(const et_dump_reader *reader)
{
    return reader->held_size - ET_MIN(reader->held_size, 2 * reader->largest_size);
}

/* Closes its files and empties its queue, once no thread uses it. The sequencer's counts stay. */
void et_dump_reader_close(et_dump_reader *reader);

#endif
