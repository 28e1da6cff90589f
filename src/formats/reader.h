/* The interface that every input format implements, and the table of formats. */
#ifndef ET_FORMATS_READER_H
#define ET_FORMATS_READER_H

#include "base/error.h"
#include "scores/batch.h"

/* One file, or the arrays of a dump in memory. It outlives its reader. */
typedef struct et_input {
    const char *path; /* for messages; standard input has been copied to a file that has no name */
    int fd;           /* a regular file, to be read with pread only; -1 for arrays */
    uint64_t size;
    struct et_digest *digest; /* if not NULL, et_read_at offers it every byte that it reads */
    const et_array *arrays;
    size_t array_count;

    const et_keys *keys;
    et_field_set wants;
    size_t piece_size; /* about how many scores a piece should hold; for text, take 8 bytes a score */
} et_input;

typedef enum et_layout { ET_LAYOUT_TABLE, ET_LAYOUT_WINDOW, ET_LAYOUT_LIST } et_layout;
typedef enum et_fingerprints { ET_NO_FINGERPRINTS, ET_FINGERPRINT_IDS, ET_FINGERPRINT_TEXT } et_fingerprints;

/* What a reader learns on opening a file. It starts zeroed. */
typedef struct et_info {
    const char *format; /* as `check` prints it: "CSV", "vLLM responses" */
    et_layout layout;
    double scale;                         /* from the file's values to loss in nats; see et_choose_fields */
    bool has[ET_FIELDS];                  /* the fields that the file states, wanted or not */
    char source[ET_FIELDS][ET_NAME_SIZE]; /* the column, dataset or path that each comes from */
    et_metadata metadata;

    int64_t width;        /* window layout: cells a row, which is the default stride */
    int64_t most_context; /* window layout: the context of a row's last cell */
    bool gives_context;   /* the runs carry context */
    bool is_response;     /* a server's response: context is pos unless window= is given; no padding */
    bool zeros_are_real;  /* they were judged before the file was written */
    bool has_token_text;  /* tokens are text, not ids */
    et_fingerprints fingerprints; /* the documents have no ids, and their labels are fingerprints */
    /* A log or binary file of one tool, whose runs carry pos (and context, if it gives that) in that tool's
     * protocol. protocol= is then not applied again. */
    et_preset preset;

    const char *row_word;       /* "line" or "row" */
    uint64_t rows_before;       /* lines before the first piece, such as a title and the header */
    const char *context_remedy; /* how to supply context, if not with window= */
    const char *note;           /* a sentence that holds for any file of this kind */
    const char *counted_note;   /* ends a sentence that starts with the number in et_batch.noted */
} et_info;

/* The part of a file that one batch is decoded from. Each thread has one, which it reuses for every reader.
 * The pipeline frees what it holds. */
typedef struct et_piece {
    uint64_t first, count; /* the reader's own units */
    et_bytes bytes;        /* what cut had to read itself */
    double progress;       /* the share of the file up to this piece's end */
    void *scratch;         /* see et_piece_scratch */
    void (*free_scratch)(void *scratch);
} et_piece;

/* The thread's scratch, zeroed at first and kept for as long as the same release function is passed. release
 * frees what the scratch points to, not the scratch. NULL when memory is short. */
void *et_piece_scratch(et_piece *piece, size_t size, void (*release)(void *scratch));

void et_piece_free(et_piece *piece);

/* The first bytes of a file, after decompression if it is gzip or zstd. */
typedef struct et_head {
    const char *bytes;
    size_t size;
    bool is_compressed;
} et_head;

/* The pipeline adds the file's name to an error, and for decode the line or row, unless a place is set. */
typedef struct et_format {
    bool (*recognises)(const et_head *head);
    /* After a failure close is still called, if *reader was set. */
    int (*open)(const et_input *input, et_info *info, void **reader, et_error *error);
    /* Marks out the next piece: 1, or 0 at the end, or -1. Calls come one at a time, so it should do little.
     * Where the pieces fall must depend on the file alone. */
    int (*cut)(void *reader, et_piece *piece, et_error *error);
    /* Fills an empty batch, on the thread that cut the piece, beside other calls of cut and decode. */
    int (*decode)(const void *reader, et_piece *piece, et_batch *batch, et_error *error);
    void (*close)(void *reader);
} et_format;

/* Picks the format by content, or explains why the file cannot serve. */
const et_format *et_find_format(const et_input *input, et_error *error);

#endif
