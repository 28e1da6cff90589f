/* Offering a container's arrays to the request, and opening the ones that it chose, a section at a time. */
#ifndef ET_FORMATS_ARRAYS_CONTENTS_H
#define ET_FORMATS_ARRAYS_CONTENTS_H

#include "formats/arrays/naming.h"
#include "formats/arrays/section.h"

typedef struct et_contents {
    et_listing listing;
    et_naming naming;
    et_structure structure; /* of every section */

    et_lead lead;
    et_choice choice;
    /* The first section's arrays, or NULL. A slot that has a column but no array holds the sections' names.
     */
    const et_listed *lengths, *arrays[ET_SLOTS];
} et_contents;

/* Also opens the first section. Both start zeroed, and must be closed even after a failure. */
int et_contents_open(et_contents *contents, const et_container *container, const et_request *request,
                     et_offer *offer, et_section *first, et_error *error);

int et_contents_open_section(const et_contents *contents, size_t index, et_section *section, et_error *error);

void et_contents_close(et_contents *contents);

#endif
