#include "formats/hdf5/spellings.h"

#include "formats/hdf5/storage.h"

#include <stdlib.h>

static int read_lines(hid_t file, et_dataset *dataset, et_bytes *lines, et_error *error)
{
    if (H5Lexists(file, dataset->name, H5P_DEFAULT) <= 0)
        return 0;
    if (et_hdf5_describe(file, ET_HDF5_LINK_TAG, dataset, error))
        return -1;
    bool is_bytes = dataset->type == ET_UINT8 && dataset->rank == 1 && !dataset->is_ragged;
    if (!is_bytes || dataset->rows > ET_MOST_SPELLING_BYTES) {
        et_fail(error, "'%s' is not a list of bytes, of %d MiB at most", dataset->name,
                ET_MOST_SPELLING_BYTES >> 20);
        return et_remedy(error, "write the file again, or delete that dataset");
    }
    if (!et_extend(lines, dataset->rows))
        return et_fail_memory(error);
    const et_hdf5_dataset *stored = dataset->state;
    if (lines->count && H5Dread(stored->id, stored->item_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, lines->at) < 0)
        return et_hdf5_fail_to_read(dataset, error);
    return 0;
}

int et_hdf5_read_spellings(const et_request *request, et_spellings *table, et_error *error)
{
    et_dataset dataset = {.request = request, .name = ET_SPELLINGS_DATASET};
    et_bytes lines = {0};
    hid_t file;
    et_hdf5_enter();
    int status = et_hdf5_open_file(request->input, &file, error);
    if (!status)
        status = read_lines(file, &dataset, &lines, error);
    et_hdf5_release(file);
    et_hdf5_leave();
    et_dataset_close(&dataset);
    if (!status)
        status = et_add_spelling_lines(table, (et_span){lines.at, lines.count}, error);
    free(lines.at);
    return status;
}
