/* NumPy's .npy layout, as a file or as a member of an .npz file. */
#ifndef ET_FORMATS_ARRAYS_NPY_H
#define ET_FORMATS_ARRAYS_NPY_H

#include "formats/arrays/dataset.h"

/* Only structured types, which are refused, have longer headers. */
enum { ET_NPY_HEAD_SIZE = 4096 };

/* Describes an array of total_size bytes from the first of them, up to ET_NPY_HEAD_SIZE. It sets offset to
 * the header's size, and a storage if the items are in Fortran order. */
int et_npy_describe(const char *head, size_t head_size, uint64_t total_size, et_dataset *dataset,
                    et_error *error);

/* Turns columns that start column_stride bytes apart into rows that start row_stride bytes apart. */
void et_npy_transpose(char *rows, size_t row_stride, const char *columns, size_t column_stride,
                      et_rectangle shape, size_t item_size);

#endif
