#include "formats/write/hdf5_file.h"

#include "base/system.h"
#include "base/vector.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARE_BYTES = 256 << 10 }; /* for the index nodes and heaps that one call may add */

int et_hdf5_file_fail(const et_hdf5_file *file, et_error *error)
{
    char reason[256];
    et_error_set_cause(error, ET_ERROR_SYSTEM, "cannot write: %s", et_hdf5_reason(reason, sizeof reason));
    return et_in_file(error, file->atomic.path);
}

int et_hdf5_file_claim(et_hdf5_file *file, uint64_t size, et_error *error)
{
    hsize_t used = 0;
    if (file->id > 0 && H5Fget_filesize(file->id, &used) < 0)
        return et_hdf5_file_fail(file, error);
    uint64_t needed = used + size + SPARE_BYTES;
    if (needed <= file->claimed)
        return 0;
    if (et_reserve_room(file->atomic.fd, file->claimed, needed - file->claimed))
        return et_fail_writing(error, file->atomic.path);
    file->claimed = needed;
    return 0;
}

hid_t et_hdf5_make_type(et_type type)
{
    const hid_t natives[] = {[ET_FLOAT64] = H5T_NATIVE_DOUBLE,
                             [ET_FLOAT32] = H5T_NATIVE_FLOAT,
                             [ET_FLOAT16] = H5T_NATIVE_FLOAT,
                             [ET_BFLOAT16] = H5T_NATIVE_FLOAT,
                             [ET_INT64] = H5T_NATIVE_INT64,
                             [ET_INT32] = H5T_NATIVE_INT32,
                             [ET_INT16] = H5T_NATIVE_INT16,
                             [ET_INT8] = H5T_NATIVE_INT8,
                             [ET_UINT64] = H5T_NATIVE_UINT64,
                             [ET_UINT32] = H5T_NATIVE_UINT32,
                             [ET_UINT16] = H5T_NATIVE_UINT16,
                             [ET_UINT8] = H5T_NATIVE_UINT8,
                             [ET_STRING] = H5T_C_S1};
    hid_t made = H5Tcopy(natives[type]);
    if (type == ET_STRING) {
        H5Tset_size(made, H5T_VARIABLE);
        H5Tset_cset(made, H5T_CSET_UTF8);
    } else if (type == ET_FLOAT16) {
        H5Tset_fields(made, 15, 10, 5, 0, 10);
        H5Tset_size(made, 2);
        H5Tset_ebias(made, 15);
    }
    return made;
}

int et_hdf5_file_set(et_hdf5_file *file, const char *name, et_type type, const void *value, et_error *error)
{
    if (et_hdf5_file_claim(file, strlen(name) + (type == ET_STRING ? strlen(*(const char *const *)value) : 0),
                           error))
        return -1;
    if (H5Aexists(file->id, name) > 0)
        H5Adelete(file->id, name);
    hid_t stored = et_hdf5_make_type(type), space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(file->id, name, stored, space, H5P_DEFAULT, H5P_DEFAULT);
    int status = attribute < 0 || H5Awrite(attribute, stored, value) < 0 ? et_hdf5_file_fail(file, error) : 0;
    et_hdf5_release(attribute);
    et_hdf5_release(space);
    et_hdf5_release(stored);
    return status;
}

static int create(et_hdf5_file *file, et_error *error)
{
    if (et_hdf5_file_claim(file, 0, error))
        return -1;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    file->id = H5Fcreate(file->atomic.temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    int status = file->id < 0 ? et_hdf5_file_fail(file, error) : 0;
    et_hdf5_release(access);
    file->claimed = 0;
    if (status ||
        et_hdf5_file_set(file, ET_FORMAT_ATTRIBUTE, ET_INT64, &(int64_t){ET_FORMAT_VERSION}, error) ||
        et_hdf5_file_set(file, ET_UNFINISHED_ATTRIBUTE, ET_INT64, &(int64_t){1}, error))
        return -1;
    file->claimed = 0; /* a flush gives the spare space back */
    return H5Fflush(file->id, H5F_SCOPE_LOCAL) < 0 ? et_hdf5_file_fail(file, error) : 0;
}

int et_hdf5_file_open(et_hdf5_file *file, const char *path, et_error *error)
{
    if (et_atomic_open(&file->atomic, path, error))
        return -1;
    if (file->atomic.temporary)
        return create(file, error);
    et_fail(error, "HDF5 cannot be written to a pipe or a device");
    (void)et_in_file(error, path);
    return et_remedy(error, "give the name of a file");
}

/* The mark of an unfinished file goes only after everything else is written. */
int et_hdf5_file_seal(et_hdf5_file *file, et_error *error)
{
    hsize_t size;
    if (H5Fflush(file->id, H5F_SCOPE_LOCAL) < 0 || H5Adelete(file->id, ET_UNFINISHED_ATTRIBUTE) < 0 ||
        H5Fget_filesize(file->id, &size) < 0)
        return et_hdf5_file_fail(file, error);
    herr_t closed = H5Fclose(file->id);
    file->id = 0;
    if (closed < 0)
        return et_hdf5_file_fail(file, error);
    struct stat status;
    if (fstat(file->atomic.fd, &status) || ftruncate(file->atomic.fd, ET_MIN(status.st_size, (off_t)size)))
        return et_fail_writing(error, file->atomic.path);
    return 0;
}

void et_hdf5_file_abandon(et_hdf5_file *file)
{
    et_hdf5_release(file->id);
    et_atomic_abandon(&file->atomic);
}
