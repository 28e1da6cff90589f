/* Calling HDF5 safely: from one thread at a time, and without letting it print. */
#ifndef ET_FORMATS_HDF5_LIBRARY_H
#define ET_FORMATS_HDF5_LIBRARY_H

#include "base/error.h"
#include "formats/native.h"

#include <hdf5.h>
#include <stdbool.h>

/* The root attributes that mark a file as earlytok's own, and as still being written. */
#define ET_UNFINISHED_ATTRIBUTE "earlytok_unfinished"
enum { ET_FORMAT_VERSION = 1 };

enum { ET_FILTER_LZF = 32000 };

/* Every call to HDF5 goes between these two. They do not nest. */
void et_hdf5_enter(void);
void et_hdf5_leave(void);

/* Whether HDF5 can undo a filter. It is taught lzf. */
bool et_hdf5_has_filter(H5Z_filter_t filter);

/* Why the last call failed. Any other call to HDF5 forgets that. */
const char *et_hdf5_reason(char *buffer, size_t size);

/* Closes an id of any kind. Accepts one that failed to open. */
void et_hdf5_release(hid_t id);

#endif
