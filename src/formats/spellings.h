/* A table of the bytes that each token id stands for, and the way in which earlytok's own files write it.
 *
 * A token may be a part of a character. So that a file still holds plain text, such a byte, or a control
 * character, is escaped as SentencePiece does it: <0xE2>. A table is a line for each id: the id, a tab and
 * the escaped spelling.
 */
#ifndef ET_FORMATS_SPELLINGS_H
#define ET_FORMATS_SPELLINGS_H

#include "base/error.h"
#include "base/output.h"
#include "base/span.h"

enum { ET_MOST_SPELLED_IDS = 1 << 22, ET_MOST_SPELLING_BYTES = 32 << 20 };

/* Starts zeroed. Spellings end in NUL, so a NUL inside one stays escaped. */
typedef struct et_spellings {
    ET_VECTOR(uint32_t) starts; /* for each id: 1 more than the place of its spelling in text, or 0 */
    et_output text;
} et_spellings;

/* NULL if the table lacks the id. It lasts until the table next grows. */
static inline const char *et_spelling_of(const et_spellings *table, uint32_t id)
{
    uint32_t start = id < table->starts.count ? table->starts.at[id] : 0;
    return start ? table->text.bytes.at + start - 1 : NULL;
}

/* These two refuse an id that the table already spells in another way. */
int et_add_spelling(et_spellings *table, uint64_t id, et_span bytes, et_error *error);
int et_add_spelling_lines(et_spellings *table, et_span lines, et_error *error);

void et_put_spelling_lines(et_output *out, const et_spellings *table);
void et_spellings_free(et_spellings *table);

void et_put_escaped_spelling(et_output *out, const char *bytes);
void et_put_unescaped_spelling(et_output *out, et_span escaped);

#endif
