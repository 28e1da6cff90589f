/* Writing CSV fields. */
#ifndef ET_RENDER_CSV_H
#define ET_RENDER_CSV_H

#include "render/output.h"

/* Whether a spreadsheet would run the text, once any apostrophes at its start are set aside. A number is no
 * formula. */
bool et_csv_is_formula(const char *text, size_t length);

/* Adds a field, in quotes if it needs them, and behind an apostrophe if et_csv_is_formula. A reader gets the
 * text back by dropping the first apostrophe of a field for which that holds. */
void et_put_csv_field(et_output *out, const char *text, size_t length);

#endif
