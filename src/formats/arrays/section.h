/* The open arrays of one section of a file: how the lead divides into lists, and how the others fit it. */
#ifndef ET_FORMATS_ARRAYS_SECTION_H
#define ET_FORMATS_ARRAYS_SECTION_H

#include "formats/arrays/listing.h"

/* A table counts as one long list here. */
typedef struct et_section {
    et_dataset data[ET_SLOTS];
    et_extent extents[ET_SLOTS];
    et_span name;

    et_structure structure;
    uint64_t lists;
    uint64_t width; /* of the longest list; 0 for ragged ones that were not measured */

    /* Where the lists lie end to end, another array divides them. */
    et_dataset lengths;
    bool is_divided;
    bool has_offsets; /* that array holds where each list starts, and then the end */
    int excess;       /* or else it holds their lengths plus this: 1 if it counts their inputs too */
} et_section;

/* Finds the structure of a section whose lead is described, as are its lengths if it has any. */
int et_section_divide(et_section *section, const et_lead *lead, bool stands_apart, et_error *error);

/* The et_extent bits that an array of these dimensions fits. */
unsigned et_section_fit(const et_section *section, et_dimensions array);

/* Reads how many cells some lists of a divided section have. */
int et_section_lengths(const et_section *section, uint64_t first, size_t count, et_integers *lengths,
                       et_slice *slice, et_workspace *work, et_error *error);

void et_section_close(et_section *section);

#endif
