/* One named array, read by any thread as a flat row-major sequence, however it is stored. */
#ifndef ET_FORMATS_ARRAYS_DATASET_H
#define ET_FORMATS_ARRAYS_DATASET_H

#include "formats/reader.h"

/* The most that has to be decompressed in one go. */
#define ET_MOST_CHUNK_BYTES (UINT64_C(256) << 20)

typedef ET_VECTOR(int64_t) et_integers;
typedef struct et_dataset et_dataset;

/* A thread's working memory for undoing compression. */
typedef struct et_workspace {
    et_bytes packed, plain;
    struct inflate_state *inflater; /* NULL until it is needed */
} et_workspace;

/* Items that were read, in the host's byte order. Text is an array of pointers. */
typedef struct et_slice {
    const char *at;
    et_type type;
    size_t count;
    et_bytes items, text;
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
    bool is_sequential; /* loads come one at a time, and going back is slow */
} et_storage;

typedef enum et_text_form { ET_TEXT_POINTERS, ET_TEXT_PADDED, ET_TEXT_UTF32 } et_text_form;

struct et_dataset {
    const et_input *input;
    const char *name;
    et_type type;
    et_text_form text_form;
    size_t item_size;
    bool is_swapped;
    bool is_ragged;      /* each row is a list of its own length */
    bool may_have_holes; /* the right of a row may be unwritten, because a mask or a length hides it */

    int rank;             /* 0, 1 or 2 */
    int width_axis;       /* as stored, before axes of size 1 were dropped */
    uint64_t rows, width; /* width is 1 below rank 2 */

    /* With no storage, the items lie in order in memory, or else in the file from offset. */
    const void *memory;
    uint64_t offset;
    const et_storage *storage;
    uint64_t tile_rows, tile_width; /* the unit that storage loads most cheaply */
    void *state;
    void (*free_state)(void *state);
    struct et_blocks *blocks;
};

/* Takes the shapes (), (N), (N, L), (N, 1, L) and (N, L, 1). Set item_size first. */
int et_dataset_set_shape(et_dataset *dataset, int rank, const uint64_t *sizes, et_error *error);

/* Makes 16-bit integers or opaque items bfloat16, as dtype=bfloat16 asks, or explains that key. */
int et_dataset_take_as_bfloat16(et_dataset *dataset, et_error *error);

/* Call once before reading. */
int et_dataset_start(et_dataset *dataset, et_error *error);

/* first and count are rows if the dataset is ragged, else items. */
int et_dataset_read(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                    et_workspace *work, et_error *error);

/* Accepts a zeroed dataset, and leaves one. */
void et_dataset_close(et_dataset *dataset);

static inline bool et_is_float(et_type type)
{
    return type == ET_FLOAT64 || type == ET_FLOAT32 || type == ET_FLOAT16 || type == ET_BFLOAT16;
}

static inline const char *et_slice_text(const et_slice *slice, size_t index)
{
    const char *text = ((const char *const *)(const void *)slice->at)[index];
    return text ? text : "";
}

/* Stands for NaN, a fraction or text where a whole number belongs. */
#define ET_NOT_WHOLE INT64_MIN

void et_slice_integers(const et_slice *slice, size_t first, size_t count, int64_t *out);
void et_slice_free(et_slice *slice);

void et_workspace_free(et_workspace *work);

#endif
