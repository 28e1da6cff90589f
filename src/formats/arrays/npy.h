/* NumPy's .npy layout, as a file or as a member of an .npz file. */
#ifndef ET_FORMATS_ARRAYS_NPY_H
#define ET_FORMATS_ARRAYS_NPY_H

#include "formats/arrays/listing.h"
#include "formats/arrays/npy_header.h"

/* An array of records is listed as a folder of its members. Their tags add a multiple of this. */
#define ET_NPY_MEMBER_TAG (UINT64_C(1) << 32)

/* Parses the first bytes of the dataset's array, up to ET_NPY_HEAD_SIZE. */
int et_npy_read_header(et_npy_header *header, const char *head, size_t size, const et_dataset *dataset,
                       et_error *error);

/* Adds an array of records to the listing. */
int et_npy_list_members(const et_npy_header *header, et_span path, uint64_t tag, et_listing *listing,
                        et_error *error);

/* Describes an array of total_size bytes. It sets offset to the header's size, and a storage if the items are
 * in Fortran order. */
int et_npy_describe(const et_npy_header *header, uint64_t total_size, et_dataset *dataset, et_error *error);

/* Once it is settled how an array of records is stored, narrows it to the member that the tag names. Does
 * nothing to other arrays. */
int et_npy_pick_member(const et_npy_header *header, uint64_t tag, et_dataset *dataset, et_error *error);

/* A storage's load, for items in Fortran order. */
int et_npy_load_fortran(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
                        et_workspace *work, et_error *error);

#endif
