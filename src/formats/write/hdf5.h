/* What the library itself may do with a writer, beyond include/earlytok/writer.h. */
#ifndef ET_FORMATS_WRITE_HDF5_H
#define ET_FORMATS_WRITE_HDF5_H

#include <earlytok/writer.h>

/* Appends to one dataset, which need not keep step with the others. */
int et_writer_extend(et_writer *writer, const et_array *array, et_error *error);

#endif
