/* One named array as it is stored: what a container says of it, so that it can be read. */
#ifndef ET_FORMATS_ARRAYS_STORAGE_H
#define ET_FORMATS_ARRAYS_STORAGE_H

#include "formats/format.h"

/* The most that has to be decompressed in one go. */
#define ET_MOST_CHUNK_BYTES (UINT64_C(256) << 20)

typedef struct et_dataset et_dataset;

/* A thread's working memory for undoing compression. */
typedef struct et_workspace {
    et_bytes packed, plain;
    struct libdeflate_decompressor *inflater; /* NULL until it is needed */
} et_workspace;

/* Items that were read, in the host's byte order. Text is an array of et_span. */
typedef struct et_slice {
    const void *at;
    et_type type;
    size_t count;
    et_bytes items, text;
    et_bytes records;    /* that the items were picked from */
    et_integers lengths; /* of ragged rows */
} et_slice;

typedef struct et_rectangle {
    uint64_t row, rows, column, columns;
} et_rectangle;

typedef struct et_storage {
    /* Copies the items as they are stored into rows that are `stride` bytes apart. */
    int (*load)(const et_dataset *dataset, et_rectangle part, char *out, size_t stride, et_workspace *work,
                et_error *error);
    /* In place of load, for items of varying size. Text goes into slice->text, each item ending in NUL.
     * Ragged rows go into slice->items and slice->lengths, and first and count are then rows. */
    int (*read_varying)(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                        et_error *error);
    /* For a load that several storages share. */
    int (*read_bytes)(const et_dataset *dataset, uint64_t offset, char *out, size_t size, et_error *error);
    bool is_sequential; /* loads come one at a time, and going back is slow */
    /* About what a library behind it keeps: so much for each tile that has been read, up to a most. */
    size_t bytes_a_tile, most_bytes;
} et_storage;

typedef enum et_text_form { ET_TEXT_POINTERS, ET_TEXT_PADDED, ET_TEXT_UTF32 } et_text_form;

struct et_dataset {
    const et_request *request;
    const char *name;
    et_type type;
    et_text_form text_form;
    size_t item_size;
    bool is_swapped;
    bool is_ragged;      /* each row is a list of its own length */
    bool may_have_holes; /* the right of a row may be unwritten, because nothing there counts */

    int rank;             /* 0, 1 or 2 */
    int width_axis;       /* as stored, before axes of size 1 were dropped */
    uint64_t rows, width; /* width is 1 below rank 2 */

    /* With no storage, the items lie in order in memory, or else in the file from offset. */
    const void *memory;
    uint64_t offset;
    const et_storage *storage;
    uint64_t tile_rows, tile_width; /* the unit that storage loads most cheaply */
    void *state;
    /* Checks the stored bytes before the first is read, if that is too slow to do for every array. */
    int (*verify)(const et_dataset *dataset, et_error *error);
    void (*free_state)(void *state);
    struct et_blocks *blocks;

    /* Or else the items are one member of records: each record has `repeats` of them, from offset. */
    et_dataset *records;
    uint64_t repeats;
};

#endif
