/* Finding the columns that could lead, among all that the preview found. */
#ifndef ET_FORMATS_JSON_LEAD_H
#define ET_FORMATS_JSON_LEAD_H

#include "formats/json/preview.h"

/* Members of one object, between which only their names decide. */
typedef struct et_json_rivals {
    et_json_column *at[ET_MOST_RIVALS];
    size_t count;
    const et_pattern *pattern; /* may be NULL; else there is one rival */
    et_json_column *response;  /* where the pattern's paths start */
} et_json_rivals;

/* Finds at least one, or fails. */
int et_json_find_rivals(et_json_columns *columns, et_json_rivals *rivals, et_error *error);

/* Whether some value of the column is of this kind. A string that spells a number counts as one. */
bool et_json_holds(const et_json_column *column, et_json_kind kind);

#endif
