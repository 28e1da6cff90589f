/* The table of spellings that a native file may hold beside its columns. */
#ifndef ET_FORMATS_HDF5_SPELLINGS_H
#define ET_FORMATS_HDF5_SPELLINGS_H

#include "formats/format.h"
#include "formats/spellings.h"

/* Adds those of the request's file to the table, if it has any. */
int et_hdf5_read_spellings(const et_request *request, et_spellings *table, et_error *error);

#endif
