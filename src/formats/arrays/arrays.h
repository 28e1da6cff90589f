/* The reader that all formats of named arrays share. A format lists its arrays and says how each is stored;
 * this finds the fields and the layout, and cuts and decodes. */
#ifndef ET_FORMATS_ARRAYS_ARRAYS_H
#define ET_FORMATS_ARRAYS_ARRAYS_H

#include "formats/arrays/dataset.h"

typedef struct et_arrays et_arrays;

typedef struct et_container {
    const char *format;
    size_t state_size; /* the state starts zeroed */
    /* Opens the file, and calls et_arrays_add for each array and et_arrays_note for each attribute. */
    int (*list)(void *state, const et_input *input, et_arrays *arrays, et_info *info, et_error *error);
    /* Fills in a dataset whose input and name are set, reading no more than a header. */
    int (*describe)(void *state, uint64_t tag, et_dataset *dataset, et_error *error);
    /* Frees what the state points to. May be NULL. */
    void (*close)(void *state);
} et_container;

/* A name is a path, with '/' between groups. The tag is passed back to describe. */
int et_arrays_add(et_arrays *arrays, const char *name, size_t length, uint64_t tag, et_error *error);

/* Offers an attribute of the file, which may be run metadata or the unit of the scores. */
int et_arrays_note(et_arrays *arrays, const char *key, const char *value, et_error *error);

/* Binary formats are read out of order, which a compressed stream does not allow. */
int et_refuse_compressed(const et_input *input, const char *format, et_error *error);

/* The parts of an et_format. */
int et_arrays_open(const et_container *container, const et_input *input, et_info *info, void **reader,
                   et_error *error);
int et_arrays_cut(void *reader, et_piece *piece, et_error *error);
int et_arrays_decode(const void *reader, et_piece *piece, et_batch *batch, et_error *error);
void et_arrays_close(void *reader);

#endif
