/* Which of a file's arrays hold which fields, and whether they come in parts, such as a group a document. */
#ifndef ET_READ_ARRAYS_CATALOG_H
#define ET_READ_ARRAYS_CATALOG_H

#include "read/arrays/arrays.h"

/* Where the scores are kept among the fields, whatever their sign. */
#define ET_VALUES ET_FIELD_NLL

typedef struct et_entry {
    char *name;
    uint64_t tag;
    bool is_scalar, is_float;
} et_entry;

/* How a path names a field and a part. */
typedef enum et_naming {
    ET_PART_THEN_FIELD, /* "doc7/nll", or plain "nll" */
    ET_FIELD_THEN_PART, /* "nll/doc7" */
    ET_PART_ALONE       /* "doc7" */
} et_naming;

typedef struct et_catalog {
    const et_container *container;
    void *state;
    const et_input *input;
    ET_VECTOR(et_entry) entries;

    et_naming naming;
    ET_VECTOR(const et_entry *) parts; /* the scores of each part, in natural order */
    bool parts_are_documents;
    const et_entry *fields[ET_FIELDS]; /* of the first part */
} et_catalog;

/* Fills the rest of a catalog that has its entries, and info's fields and scale. */
int et_catalog_choose(et_catalog *catalog, et_info *info, et_error *error);

/* Describes one field of one part. The dataset must be closed even after a failure. */
int et_catalog_describe(const et_catalog *catalog, size_t part, et_field field, et_dataset *dataset,
                        et_error *error);

/* The id of the document that a part holds. It is not NUL-terminated. */
const char *et_catalog_part_name(const et_catalog *catalog, size_t part, size_t *length);

void et_catalog_free(et_catalog *catalog);

#endif
