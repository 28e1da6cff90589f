/* What is asked of a format of nested records, such as JSON, beyond what format.h asks of all.
 *
 * Such a file has no fixed form, so the format cannot find its way through it without being told what some
 * names are.
 */
#ifndef ET_FORMATS_RECORDS_H
#define ET_FORMATS_RECORDS_H

#include "formats/format.h"

/* Where a known program puts things in its responses. The paths start at the response, wherever that lies in
 * a record. A file that matches gives a chunk for each response. */
typedef struct et_pattern {
    const char *marker, *also; /* must be there too, unless NULL */
    const char *lead;
    struct {
        const char *name, *path;
    } beside[2]; /* columns to offer under these names */
    /* If not NULL, each of the lead's items is an object of variants, and this list has the key of the one to
     * take. The two lists end together. */
    const char *variant_keys;
    /* See et_chunk.facts. After a ^, the path may also start at any object around the response. */
    const char *facts[ET_FACTS];

    /* With no lead, a file that matches is refused. The marker's text may end the cause. */
    const char *cause, *remedy;
    bool quotes_marker;
} et_pattern;

/* An object of variants for which the pattern's variant_keys found none. */
typedef struct et_variants {
    size_t count;
    const double *ranks; /* NaN where a variant has none; may be NULL */
    bool has_key;        /* though it is no variant's */
    bool file_has_keys;
} et_variants;

/* A column of the first records, before it is known which leads. */
typedef struct et_member {
    const char *name;
    char path[ET_NAME_SIZE];
    unsigned axes;      /* how many lists or keyed objects it lies in, counting the file's list of records */
    const void *object; /* is equal for the members of one object */
    bool is_item;       /* its values lie directly in the last of those, and not in an object each */
    bool has_numbers, is_blank, has_columns_inside;
    bool is_keyed_by_words; /* the last of its axes is an object whose keys are not numbers */
    bool is_in_sets;        /* an object of several keys lies two or more axes further out */
} et_member;

enum { ET_MOST_RIVALS = 8 };

/* The indices of some members of one object, between which only their names decide. */
typedef struct et_rivals {
    size_t at[ET_MOST_RIVALS], count;
} et_rivals;

typedef struct et_record_rules {
    /* Names, with spaces between. */
    const char *header_attributes; /* show that a first record with no data is a header */
    const char *record_attributes; /* hold for the whole file, even if its first record of data gives them */
    const char *attribute_objects; /* hold more attributes */

    /* Single names. */
    const char *response_attribute; /* of a response, and holds for the whole file */
    const char *failure;            /* marks a record that stands in for one of data */

    const char *number_prefix; /* a string that starts so is the number that follows */
    /* Whether what lies inside a member of this name is reached only by its whole path. */
    bool (*sets_aside)(const char *name);

    const et_pattern *(*pattern)(size_t index); /* NULL after the last */
    const char *variant_value, *variant_rank;   /* paths from an object of variants */
    /* Returns an index, or -1. It may add to *noted, which is the chunk's. */
    int64_t (*choose_variant)(et_variants variants, uint64_t *noted, et_error *error);

    /* Where neither a path nor a pattern gives the lead. Finds at least one rival, or fails. */
    int (*find_rivals)(const et_request *request, const et_member *members, size_t count, et_rivals *rivals,
                       et_error *error);
} et_record_rules;

#endif
