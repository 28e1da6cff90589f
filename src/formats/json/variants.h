/* A lead whose items are objects of variants, of which one is wanted. See et_pattern.variant_keys. */
#ifndef ET_FORMATS_JSON_VARIANTS_H
#define ET_FORMATS_JSON_VARIANTS_H

#include "formats/json/columns.h"

/* Replaces each such object with the value of the wanted variant, and makes that variant's key the row's.
 * keys is NULL if the file does not list them. */
int et_json_take_variants(et_json_columns *columns, et_json_column *lead, et_json_column *keys,
                          uint64_t *noted, et_error *error);

#endif
