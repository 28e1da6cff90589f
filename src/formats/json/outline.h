/* The outline of values too large to parse whole: where their items lie, in parts of a manageable size.
 *
 * One pass in fixed memory checks the text and makes the outline. slice.h then cuts pieces out of it.
 */
#ifndef ET_FORMATS_JSON_OUTLINE_H
#define ET_FORMATS_JSON_OUTLINE_H

#include "formats/json/syntax.h"
#include "io/source.h"

typedef struct et_json_large et_json_large;

/* Consecutive small items with the commas between them, or one large item. An object's include their keys. */
typedef struct et_json_part {
    uint64_t offset, end;
    uint64_t first, count; /* items */
    uint64_t line, end_line;
    et_json_large *large; /* NULL for small items */
} et_json_part;

struct et_json_large {
    char opener;     /* a bracket or a quote; NUL for the stream of records */
    bool is_partial; /* a list at the top level, of which this stretch holds only some items */
    uint64_t offset, end, count;
    uint64_t line; /* that a container opens on */
    ET_VECTOR(et_json_part) parts;
};

typedef struct et_json_outline et_json_outline;

/* For pieces of about piece_size bytes. NULL when memory is short. */
et_json_outline *et_json_outline_new(const et_input *input, et_source *source, size_t piece_size);

/* Outlines the next stretch of the source, which is offset bytes into the text: whole records, or whole items
 * of a list at the top level, until there are about size bytes. The result lasts until the next call. */
const et_json_large *et_json_outline_next(et_json_outline *outline, uint64_t offset, size_t size,
                                          et_error *error);

/* Whether the last stretch ended inside a list, so that the next must be outlined too. */
bool et_json_outline_is_open(const et_json_outline *outline);

/* The line feeds in all stretches so far, up to the fault after an error. Parts count lines in this way. */
uint64_t et_json_outline_lines(const et_json_outline *outline);

/* Copies bytes of the last stretch. */
int et_json_outline_read(const et_json_outline *outline, char *bytes, uint64_t offset, size_t size,
                         et_error *error);

/* Accepts NULL. */
void et_json_outline_free(et_json_outline *outline);

#endif
