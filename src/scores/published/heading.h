/* Windows as people write them over a table's columns. */
#ifndef ET_SCORES_PUBLISHED_HEADING_H
#define ET_SCORES_PUBLISHED_HEADING_H

#include "base/span.h"

/* A positive number of tokens: 1024, 1,024, 1.024, 1024.0 or 1k. */
bool et_parse_tokens(et_span text, int64_t *tokens);

typedef struct et_heading {
    int64_t window, stride; /* the stride is 0 if it is not given */
    bool is_status;         /* the column says how those figures are known, as in a leaderboard's CSV */
} et_heading;

/* Takes 512, L=512, w512, "512 tokens" and the like, and with a stride 512/64, w512_s64 or "512 (stride 64)".
 */
bool et_parse_heading(et_span text, et_heading *heading);

#endif
