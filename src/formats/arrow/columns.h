/* A file's columns: the leaves of its schema, and the partitions in the names of its folders. */
#ifndef ET_FORMATS_ARROW_COLUMNS_H
#define ET_FORMATS_ARROW_COLUMNS_H

#include "formats/arrow/abi.h"
#include "formats/format.h"

#include <earlytok/arrow.h>

enum { ET_ARROW_MOST_STEPS = 8 };

typedef enum et_arrow_storage {
    ET_ARROW_UNUSABLE,
    ET_ARROW_NULLS,
    ET_ARROW_BITS,
    ET_ARROW_NUMBERS,
    ET_ARROW_DECIMALS,
    ET_ARROW_TEXT,       /* with offsets */
    ET_ARROW_FIXED_TEXT, /* of one length, as a UUID is */
    ET_ARROW_TEXT_VIEWS,
    ET_ARROW_PARTITION /* one text for the whole file */
} et_arrow_storage;

typedef struct et_arrow_type {
    et_arrow_storage storage;
    et_type type;  /* of the items that are made of it, where none is null */
    size_t width;  /* the bytes of a decimal, of an offset or of a fixed text */
    int64_t scale; /* a decimal's digits after the point */
} et_arrow_type;

/* From a struct to one of its members, or from a list to its items. */
typedef struct et_arrow_step {
    bool enters_list;
    size_t member;
    size_t offset_width; /* in bytes; 0 where every list has fixed_length items */
    int64_t fixed_length;
} et_arrow_step;

typedef struct et_arrow_column {
    char name[ET_NAME_SIZE];
    char path[ET_NAME_SIZE]; /* as JSON's are written: "steps[].logprob" */
    size_t name_start;       /* where in the path its name is */
    const void *owner;       /* is equal for the members of one struct */
    bool is_aside;           /* see et_record_rules.sets_aside */

    et_arrow_leaf leaf;
    et_arrow_step steps[ET_ARROW_MOST_STEPS]; /* from the batch, which is a struct */
    size_t step_count;
    unsigned lists; /* how many it lies in; a tensor of several axes counts as two */

    et_arrow_type values;
    bool has_dictionary;
    et_type index_type;
    et_span partition; /* `at` is NULL for null */
} et_arrow_column;

/* Starts zeroed. */
typedef struct et_arrow_columns {
    et_arrow_column *at;
    size_t count, capacity;
    char *partitions; /* the text that those point into */
} et_arrow_columns;

/* The columns must be freed even after a failure. */
int et_arrow_list_columns(const et_request *request, const struct ArrowSchema *schema,
                          et_arrow_columns *columns, et_error *error);

void et_arrow_columns_free(et_arrow_columns *columns);

/* Gives the request each pair of the schema's metadata. */
int et_arrow_offer_metadata(const et_request *request, const struct ArrowSchema *schema, et_error *error);

#endif
