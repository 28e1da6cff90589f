/* What the library itself may do with a writer, beyond include/earlytok/writer.h. */
#ifndef ET_FORMATS_WRITE_HDF5_H
#define ET_FORMATS_WRITE_HDF5_H

#include "formats/write/target.h"

#include <earlytok/writer.h>

int et_writer_add_attribute(et_writer *writer, const et_attribute *attribute, et_error *error);

int et_writer_add_spellings(et_writer *writer, const et_spellings *table, et_error *error);

/* Appends to one dataset, which need not keep step with the others. */
int et_writer_extend(et_writer *writer, const et_array *array, et_error *error);

#endif
