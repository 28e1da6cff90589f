/* The shim over simdjson.
 *
 * It uses the library's first stage, which finds every token and checks UTF-8. Neither of the second stages
 * will do: DOM rejects Python's NaN and Infinity, and On-Demand does not check the values that it skips.
 */
#ifndef ET_FORMATS_JSON_INDEX_H
#define ET_FORMATS_JSON_INDEX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes past the end of a text that simdjson may touch. */
enum { ET_JSON_PADDING = 64 };

typedef struct et_json_engine et_json_engine;

/* Starts zeroed. One thread uses it at a time. */
typedef struct et_json_index {
    const uint32_t *at; /* where each bracket, comma, colon, string and word starts */
    size_t count;
    et_json_engine *engine;
} et_json_index;

typedef enum et_json_indexed {
    ET_JSON_INDEXED,
    ET_JSON_OPEN_STRING, /* the text ends inside a string */
    ET_JSON_BAD_TEXT,    /* invalid UTF-8, or a control character in a string */
    ET_JSON_NO_MEMORY
} et_json_indexed;

et_json_indexed et_json_index_text(et_json_index *index, const char *text, size_t size);

/* Decodes the string that starts after an opening quote in indexed text, and returns where it ends in out,
 * which needs padding too. NULL if the string holds half of a surrogate pair. */
char *et_json_unescape(const et_json_index *index, const char *string, char *out);

void et_json_index_free(et_json_index *index);

#ifdef __cplusplus
}
#endif

#endif
