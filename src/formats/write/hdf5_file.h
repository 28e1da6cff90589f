/* An HDF5 file that takes its name only when it is whole, and is marked as unfinished until then.
 *
 * HDF5 cannot close a file after a write has failed, and then crashes at exit. So disk space is always
 * claimed before HDF5 needs it, and a full disk shows there. Call all of these between et_hdf5_enter and
 * et_hdf5_leave.
 */
#ifndef ET_FORMATS_WRITE_HDF5_FILE_H
#define ET_FORMATS_WRITE_HDF5_FILE_H

#include "formats/hdf5/library.h"
#include "io/atomic.h"

typedef struct et_hdf5_file {
    et_atomic_file atomic;
    hid_t id;
    uint64_t claimed; /* bytes */
} et_hdf5_file;

/* The file starts zeroed, and is abandoned in the end whatever happens. */
int et_hdf5_file_open(et_hdf5_file *file, const char *path, et_error *error);

/* Call before adding size bytes of data. */
int et_hdf5_file_claim(et_hdf5_file *file, uint64_t size, et_error *error);

/* Sets an attribute of the root to one item. */
int et_hdf5_file_set(et_hdf5_file *file, const char *name, et_type type, const void *value, et_error *error);

/* Closes the file, whose datasets must be closed, so that file->atomic can be committed. */
int et_hdf5_file_seal(et_hdf5_file *file, et_error *error);
void et_hdf5_file_abandon(et_hdf5_file *file);

/* Says why the last call to HDF5 failed. */
int et_hdf5_file_fail(const et_hdf5_file *file, et_error *error);

/* The type that items are stored as. The caller releases it. */
hid_t et_hdf5_make_type(et_type type);

#endif
