/* Reading one named array, from any thread, as a flat row-major sequence, however it is stored. */
#ifndef ET_FORMATS_ARRAYS_DATASET_H
#define ET_FORMATS_ARRAYS_DATASET_H

#include "formats/arrays/storage.h"

/* Takes the shapes (), (N), (N, L), (N, 1, L) and (N, L, 1). Set item_size first. */
int et_dataset_set_shape(et_dataset *dataset, int rank, const uint64_t *sizes, et_error *error);

/* Makes 16-bit integers or opaque items bfloat16, if the request says that they are, or explains how to. */
int et_dataset_take_as_bfloat16(et_dataset *dataset, et_error *error);

/* Call once before reading. */
int et_dataset_start(et_dataset *dataset, et_error *error);

/* Adds what it costs to keep open and to seek in, once it is started. Accepts a zeroed dataset. */
void et_dataset_add_costs(const et_dataset *dataset, et_offer *offer);

/* first and count are rows if the dataset is ragged, else items. */
int et_dataset_read(const et_dataset *dataset, uint64_t first, size_t count, et_slice *slice,
                    et_workspace *work, et_error *error);

/* Accepts a zeroed dataset, and leaves one. */
void et_dataset_close(et_dataset *dataset);

static inline et_items et_slice_items(const et_slice *slice, et_extent extent)
{
    return (et_items){.at = slice->at, .type = slice->type, .extent = extent};
}

void et_slice_free(et_slice *slice);

void et_workspace_free(et_workspace *work);

#endif
