/* Which of a file's arrays hold which fields, and whether they come in parts, such as a group a document. */
#ifndef ET_FORMATS_ARRAYS_CONTENTS_H
#define ET_FORMATS_ARRAYS_CONTENTS_H

#include "formats/arrays/arrays.h"

/* Where the scores are kept among the fields, whatever their sign. */
#define ET_VALUES ET_FIELD_NLL

typedef struct et_listed {
    char *name;
    uint64_t tag;
    bool is_scalar, is_float;
    uint64_t flat_size; /* 0 unless it is known to have one dimension */
} et_listed;

/* How a path names a field and a part. */
typedef enum et_naming {
    ET_PART_THEN_FIELD, /* "doc7/nll", or plain "nll" */
    ET_FIELD_THEN_PART, /* "nll/doc7" */
    ET_PART_ALONE       /* "doc7" */
} et_naming;

typedef struct et_contents {
    const et_container *container;
    void *state;
    const et_input *input;
    ET_VECTOR(et_listed) entries;
    et_metadata metadata;
    et_unit unit; /* if the file states one */

    et_naming naming;
    ET_VECTOR(const et_listed *) parts; /* the scores of each part, in natural order */
    bool parts_are_documents, parts_have_ids;
    const et_listed *fields[ET_FIELDS]; /* of the first part */
} et_contents;

/* Takes an attribute of the file as run metadata or as the unit of its scores, or else ignores it. */
int et_contents_note(et_contents *contents, const char *key, const char *value, et_error *error);

/* Fills the rest of contents that have their entries, and info's fields, scale and metadata. */
int et_contents_choose(et_contents *contents, et_info *info, et_error *error);

/* Describes one field of one part. The dataset must be closed even after a failure. */
int et_contents_describe(const et_contents *contents, size_t part, et_field field, et_dataset *dataset,
                         et_error *error);

/* The id of the document that a part holds. It is not NUL-terminated. */
const char *et_contents_part_name(const et_contents *contents, size_t part, size_t *length);

void et_contents_free(et_contents *contents);

#endif
