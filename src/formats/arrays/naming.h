/* How the paths of a file's arrays divide into columns and sections.
 *
 * A section is one array for each column, such as doc7/nll and doc7/token. Most files have just one.
 */
#ifndef ET_FORMATS_ARRAYS_NAMING_H
#define ET_FORMATS_ARRAYS_NAMING_H

#include "formats/arrays/listing.h"

typedef enum et_path_form {
    ET_SECTION_THEN_COLUMN, /* "doc7/nll", or plain "nll" */
    ET_COLUMN_THEN_SECTION, /* "nll/doc7" */
    ET_SECTION_ALONE        /* "doc7" */
} et_path_form;

typedef struct et_naming {
    const et_listing *listing;
    et_path_form form;
    ET_VECTOR(const et_listed *) leads; /* of each section, in natural order */
    bool has_one_section;
    et_section_kind kind; /* set by et_naming_settle */
} et_naming;

/* Finds every array that could lead, under the first form that gives any. There may be none. Afterwards
 * free(naming->leads.at) releases it, even after a failure. */
int et_naming_open(et_naming *naming, const et_listing *listing, et_error *error);

/* Whether an array is a column of the first section, or if nothing could lead, worth naming in a message. */
bool et_is_column(const et_naming *naming, const et_listed *entry);

/* The name of an array's column, which may be put in buffer. */
const char *et_column_name(const et_naming *naming, const et_listed *entry, char buffer[ET_NAME_SIZE]);

/* Whether one of the request's paths leads to the array. */
bool et_is_asked_for(const et_naming *naming, const et_listed *entry);

/* Keeps the leads that are in the same column as the chosen one, and asks what their sections are. */
int et_naming_settle(et_naming *naming, const et_listed *chosen, et_error *error);

/* The array that is to a section what `first` is to the first section. NULL, with an error, for none. */
const et_listed *et_find_in_section(const et_naming *naming, size_t section, const et_listed *first,
                                    et_error *error);

et_span et_section_name(const et_naming *naming, size_t section);

#endif
