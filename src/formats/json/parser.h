/* The shim around simdjson's On-Demand parser. */
#ifndef ET_FORMATS_JSON_PARSER_H
#define ET_FORMATS_JSON_PARSER_H

#include "formats/json/columns.h"

/* Follows every text. simdjson leaves out an unfinished last record without a word, and these two values keep
 * any record from being the last: an unfinished one runs into them. */
#define ET_JSON_ENDING "\n0 0"

enum {
    ET_JSON_MOST_DEPTH = 128,
    ET_JSON_SURVEYED_ITEMS = 512,
    ET_JSON_UNESCAPE_PADDING = 64,
    ET_JSON_PADDING = ET_JSON_LONGEST_KEY + 128 /* for simdjson, and to compare a key without measuring it */
};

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

/* Decodes the string that starts after a quote, and returns the end of what it wrote, or NULL. */
char *et_json_unescape(const struct et_json_parser *parser, const char *string, char *out);

/* Accepts NULL. */
void et_json_parser_free(struct et_json_parser *parser);

/* Adds missing values until there are count. False when memory is short. */
static inline bool et_json_fill(et_json_values *values, size_t count)
{
    if (!et_reserve(values, count + 1))
        return false;
    while (values->count < count)
        values->at[values->count++] = et_json_missing;
    return true;
}

#endif
