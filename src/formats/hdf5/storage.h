/* An HDF5 dataset as an et_dataset. */
#ifndef ET_FORMATS_HDF5_STORAGE_H
#define ET_FORMATS_HDF5_STORAGE_H

#include "formats/arrays/dataset.h"
#include "formats/hdf5/library.h"

enum { ET_CHUNK_CACHE_BYTES = 16 << 20 };

/* The filters that earlytok undoes itself, outside the library's lock, in the order that h5py applies them.
 */
enum { ET_STAGE_SHUFFLE, ET_STAGE_COMPRESS, ET_STAGES };

typedef struct et_hdf5_dataset {
    hid_t id;
    hid_t item_type; /* to read with: as stored, so that HDF5 converts nothing */
    int rank;        /* as stored */
    unsigned member; /* from 1, if the items are one member of records */
    bool is_chunked, has_filters;
    unsigned stage_bit[ET_STAGES]; /* of each stage in a chunk's mask of skipped filters; 0 if absent */
    bool is_lzf;
    char fill[8];
    bool fill_is_nan;
} et_hdf5_dataset;

/* Call between et_hdf5_enter and et_hdf5_leave. */
int et_hdf5_open_file(const et_input *input, hid_t *file, et_error *error);

/* The tag of a name that is not known to be a hard link, and so could lead out of the file. */
#define ET_HDF5_LINK_TAG (UINT64_C(1) << 32)

/* Opens the dataset at dataset->name. Any other tag than 0 or the one above is the number of a member of the
 * records at its parent. Call between et_hdf5_enter and et_hdf5_leave. */
int et_hdf5_describe(hid_t file, uint64_t tag, et_dataset *dataset, et_error *error);

/* For chunks with only the filters above, for any other fixed-size items, and for variable-length ones. */
extern const et_storage et_hdf5_chunks, et_hdf5_slabs, et_hdf5_varying;

/* Says why the last call to HDF5 failed. */
int et_hdf5_fail_to_read(const et_dataset *dataset, et_error *error);
int et_hdf5_fail_damaged(const et_dataset *dataset, et_error *error);
int et_hdf5_fail_unwritten(const et_dataset *dataset, uint64_t row, et_error *error);

#endif
