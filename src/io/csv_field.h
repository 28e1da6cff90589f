/* Text as a CSV field that stays text in a spreadsheet, for dumps and results alike. */
#ifndef ET_IO_CSV_FIELD_H
#define ET_IO_CSV_FIELD_H

#include "base/output.h"
#include "base/span.h"

/* Whether a spreadsheet would run the text, once any apostrophes at its start are set aside. A number is no
 * formula. */
bool et_csv_is_formula(const char *text, size_t length);

/* Adds a field, in quotes if it needs them, and behind an apostrophe if et_csv_is_formula. A reader gets the
 * text back by dropping the first apostrophe of a field for which that holds. */
void et_put_csv_field(et_output *out, const char *text, size_t length);

/* A bare 3.0 in a column of names is read as 3, which is how pandas saves that once the column has held a
 * NaN. Returns whether the text is such a number. */
bool et_csv_is_decimal_name(et_span text, int64_t *number);

/* Adds a field, behind an apostrophe too if the name would otherwise be read as such a number. */
void et_put_csv_name(et_output *out, const char *name);
/* Drops that apostrophe. */
et_span et_csv_unguard_name(et_span field);

#endif
