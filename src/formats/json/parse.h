/* Parsing a text of whole records into columns. */
#ifndef ET_FORMATS_JSON_PARSE_H
#define ET_FORMATS_JSON_PARSE_H

#include "formats/json/columns.h"

/* Readies a text for parsing. False when memory is short. */
bool et_json_pad(et_bytes *text);

/* Fills the columns from the whole records in a padded text. Every value is checked. */
int et_json_parse(et_json_columns *columns, et_bytes *text, et_error *error);

#endif
