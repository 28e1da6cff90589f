/* Walking a text with simdjson, and putting its values in their columns. */
#ifndef ET_FORMATS_JSON_WALK_H
#define ET_FORMATS_JSON_WALK_H

#include "formats/json/columns.h"

/* Follows every text. simdjson leaves out an unfinished last record without a word, and these two values keep
 * any record from being the last: an unfinished one runs into them. */
#define ET_JSON_ENDING "\n0 0"

enum { ET_JSON_MOST_DEPTH = 128, ET_JSON_PREVIEWED_ITEMS = 512 };

typedef enum et_json_fault_kind {
    ET_JSON_NO_FAULT,
    ET_JSON_BAD_CHARACTER, /* somewhere in the text; simdjson does not say where */
    ET_JSON_BAD_RECORD,
    ET_JSON_BAD_VALUE,
    ET_JSON_BAD_LIST,
    ET_JSON_BAD_OBJECT,
    ET_JSON_TOO_DEEP,
    ET_JSON_REPEATED_KEY
} et_json_fault_kind;

typedef struct et_json_fault {
    et_json_fault_kind kind;
    const char *at;
    const char *key; /* that is repeated */
} et_json_fault;

/* Walks the columns' text, and puts each value that is read in its column. */
et_json_fault et_json_fill_columns(et_json_columns *columns);

#endif
