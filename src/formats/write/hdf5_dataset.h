/* A dataset that grows by rows, and is written a chunk at a time.
 *
 * Integers are shuffled and deflated, which makes positions nearly free. Scores would shrink by a sixth and
 * read several times slower, so they are stored as they are.
 */
#ifndef ET_FORMATS_WRITE_HDF5_DATASET_H
#define ET_FORMATS_WRITE_HDF5_DATASET_H

#include "base/vector.h"
#include "formats/write/hdf5_file.h"

/* Where a chunk is made ready for the file. A file's datasets share it. Starts zeroed. */
typedef struct et_chunk_memory {
    et_bytes shuffled, packed, deflating;
} et_chunk_memory;

void et_chunk_memory_free(et_chunk_memory *memory);

typedef struct et_hdf5_dataset {
    et_hdf5_file *file;
    et_chunk_memory *memory;
    char *name;
    et_type type; /* as given */
    size_t columns;
    size_t item_size; /* as stored */
    size_t chunk_rows, chunk_width;
    hid_t id, stored_type; /* 0 until the first chunk is written */
    uint64_t row, column;  /* where the pending items go */
    size_t pending;        /* items */
    et_bytes items;        /* for text, the strings one after another */
} et_hdf5_dataset;

/* Takes the array's name, type and width, but not its rows. False when memory is short. Either way the
 * dataset must be freed. */
bool et_hdf5_dataset_start(et_hdf5_dataset *dataset, const et_array *array, et_hdf5_file *file,
                           et_chunk_memory *memory);

int et_hdf5_dataset_add(et_hdf5_dataset *to, const void *data, size_t rows, et_error *error);

/* Writes what is pending, after the last rows. */
int et_hdf5_dataset_flush(et_hdf5_dataset *dataset, et_error *error);

/* Only this is called between et_hdf5_enter and et_hdf5_leave. It may be called again. */
void et_hdf5_dataset_close(et_hdf5_dataset *dataset);

void et_hdf5_dataset_free(et_hdf5_dataset *dataset);

#endif
