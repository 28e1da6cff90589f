/* Quotes: users' own text on a page, in parts that may be shaded. Only people see them, so whatever they say
 * belongs in a table too. They are built as the rest of a result is (result/result.h). */
#ifndef ET_RESULT_QUOTE_H
#define ET_RESULT_QUOTE_H

#include "base/vector.h"
#include "result/result.h"

typedef struct et_quoted {
    const char *text;
    const char *hint; /* shown on hover; may be NULL */
    double shade;     /* from -1, for the worst, to 1 */
    bool is_marked;   /* what the caption refers to */
    bool is_margin;   /* only there so that the rest can be read */
} et_quoted;

typedef struct et_quote {
    et_result *owner;
    const char *heading, *caption; /* either may be empty */
    bool is_aside;                 /* it only explains the quote before it */
    ET_VECTOR(et_quoted) parts;
} et_quote;

/* Quotes follow the verdict. The first of some that belong together has a heading, and the others NULL. */
et_quote *et_add_quote(et_result *result, const char *heading, const char *caption);
et_quote *et_add_aside(et_result *result, const char *caption);
void et_add_quoted(et_quote *quote, et_quoted part);

#endif
