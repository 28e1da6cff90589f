/* Saying what is wrong with text that is not valid JSON, and where. */
#ifndef ET_FORMATS_JSON_SYNTAX_H
#define ET_FORMATS_JSON_SYNTAX_H

#include "formats/json/walk.h"

int et_json_fail_syntax(et_json_columns *columns, et_json_fault fault, et_error *error);

/* simdjson checks a string's escapes only when it is asked for that string. */
int et_json_check_escapes(et_json_columns *columns, et_error *error);

/* Files that were joined can have a byte order mark, or DOS's end of file, at the start of a line. Turns
 * these into spaces, and returns whether there were any. */
bool et_json_blank_seams(et_bytes *text);

#endif
