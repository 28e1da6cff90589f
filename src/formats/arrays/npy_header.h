/* The header of a .npy array: a Python dictionary that gives its type, order and shape. */
#ifndef ET_FORMATS_ARRAYS_NPY_HEADER_H
#define ET_FORMATS_ARRAYS_NPY_HEADER_H

#include "formats/format.h"

#define ET_NPY_MAGIC "\223NUMPY"

enum {
    ET_NPY_HEAD_SIZE = 16 << 10, /* NumPy itself refuses a header of over 10,000 bytes */
    ET_NPY_MOST_RANK = 64
};

/* The items of an array, or one member of its records. */
typedef struct et_npy_member {
    char name[ET_NAME_SIZE]; /* with '/' between those of nested records */
    char order, kind;        /* as in '<f4' */
    uint64_t item_size, offset;
    int rank; /* of the small array that a member may be */
    uint64_t sizes[ET_NPY_MOST_RANK];
} et_npy_member;

typedef struct et_npy_header {
    char text[ET_NPY_HEAD_SIZE + 1];
    uint64_t size;       /* in the file */
    et_npy_member items; /* with the array's own shape; its kind is 'V' for records */
    bool is_fortran;
    size_t member_count; /* 0 unless the items are records */
} et_npy_header;

/* Parses the first bytes of an array, up to ET_NPY_HEAD_SIZE. False if they are no such header. */
bool et_npy_parse(et_npy_header *header, const char *head, size_t size);

/* Members count from 0, leaving out padding. */
void et_npy_find_member(const et_npy_header *header, size_t index, et_npy_member *member);

#endif
